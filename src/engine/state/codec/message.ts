import * as v from 'valibot';
import type { JsonObject } from '../../../runtime/json.ts';
import type { InboxMessage } from '../../../store/contracts/store.ts';
import { decodeValue, encodeValue } from '../../../template/value/plain.ts';
import type { MapValue } from '../../../template/value/value.ts';
import type { Message } from '../messages.ts';
import { codec, hook, json, jsonObject, optionalFlag, optionalNumber, optionalText, texts } from './codec.ts';
import { decodeOperation, encodeOperation, storedOperation } from './operation.ts';
import { offer } from './reorganisation.ts';

const settings = v.object({
  credential: v.optional(jsonObject),
  tags: v.optional(texts),
  timeoutMinutes: optionalNumber,
  rollbackOnFailure: optionalFlag,
});
const documents = v.array(v.object({ kind: v.string(), id: v.string(), body: jsonObject }));
const instanceId = v.string();
const approval = v.object({
  stackId: v.string(),
  revision: v.number(),
  running: v.optional(v.object({ operationId: v.string(), created: texts })),
  scalingDue: optionalFlag,
  tainted: texts,
});

const messageCodec = codec(
  'request',
  v.variant('kind', [
    v.object({
      kind: v.literal('operate'),
      operation: storedOperation,
      settings,
      documents,
      approval: v.optional(approval),
      observations: v.optional(v.array(v.object({ instanceId, actual: v.optional(json) }))),
    }),
    v.object({ kind: v.literal('continue'), operationId: optionalText, settings }),
    v.object({
      kind: v.literal('cancel'),
      operationId: v.string(),
      rollback: v.boolean(),
      finishSteps: optionalFlag,
      settings,
      user: optionalText,
    }),
    v.object({
      kind: v.literal('protect'),
      paths: v.array(texts),
      isProtected: v.boolean(),
      user: optionalText,
      message: optionalText,
    }),
    v.object({ kind: v.literal('offer'), offer, revision: v.number() }),
    v.object({ kind: v.literal('settle') }),
    v.object({ kind: v.literal('signal'), instanceId, id: v.string(), payload: json }),
    v.object({ kind: v.literal('note'), instanceId, text: v.string() }),
    v.object({ kind: v.literal('clear-hook'), instanceId, hook }),
    v.object({ kind: v.literal('mark'), instanceId, unhealthy: v.boolean(), reason: optionalText, user: optionalText }),
  ]),
);

export function encodeMessage(message: Message): JsonObject {
  if (message.kind !== 'operate') return messageCodec.encode(message);
  const observations = message.observations?.map(({ instanceId, actual }) => ({
    instanceId,
    actual: actual && encodeValue(actual),
  }));
  return messageCodec.encode({ ...message, operation: encodeOperation(message.operation), observations });
}

/** Throws `RecordError` for a command or a verb that this version does not know. */
export function decodeMessage({ id, body }: InboxMessage): Message {
  const stored = messageCodec.decode(body, id);
  if (stored.kind !== 'operate') return stored;
  const observations = stored.observations?.map(({ instanceId, actual }) => ({
    instanceId,
    actual: actual === undefined ? undefined : (decodeValue(actual) as MapValue),
  }));
  return { ...stored, operation: decodeOperation(stored.operation), observations };
}
