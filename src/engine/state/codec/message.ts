import * as v from 'valibot';
import type { JsonObject } from '../../../runtime/json.ts';
import type { InboxMessage } from '../../../store/contracts/store.ts';
import type { Message } from '../messages.ts';
import { codec, hook, json, jsonObject, optionalFlag, optionalNumber, optionalText, texts } from './codec.ts';
import { decodeOperation, encodeOperation, storedOperation } from './operation.ts';

const settings = v.object({
  credential: v.optional(jsonObject),
  tags: v.optional(texts),
  timeoutMinutes: optionalNumber,
  rollbackOnFailure: optionalFlag,
});
const documents = v.array(v.object({ kind: v.string(), id: v.string(), body: jsonObject }));
const instanceId = v.string();

const messageCodec = codec(
  'request',
  v.variant('kind', [
    v.object({ kind: v.literal('operate'), operation: storedOperation, settings, documents }),
    v.object({ kind: v.literal('continue'), settings }),
    v.object({ kind: v.literal('cancel'), operationId: v.string(), rollback: v.boolean(), settings }),
    v.object({ kind: v.literal('signal'), instanceId, id: v.string(), payload: json }),
    v.object({ kind: v.literal('note'), instanceId, text: v.string() }),
    v.object({ kind: v.literal('clear-hook'), instanceId, hook }),
    v.object({ kind: v.literal('mark'), instanceId, unhealthy: v.boolean(), reason: optionalText }),
  ]),
);

export function encodeMessage(message: Message): JsonObject {
  return messageCodec.encode(
    message.kind === 'operate' ? { ...message, operation: encodeOperation(message.operation) } : message,
  );
}

/** Throws `RecordError` for a command or a verb that this version does not know. */
export function decodeMessage({ id, body }: InboxMessage): Message {
  const stored = messageCodec.decode(body, id);
  return stored.kind === 'operate' ? { ...stored, operation: decodeOperation(stored.operation) } : stored;
}
