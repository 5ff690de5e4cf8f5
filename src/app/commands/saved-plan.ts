import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as v from 'valibot';
import {
  type ContinueCommand,
  codec,
  decodeMessage,
  encodeMessage,
  json,
  jsonObject,
  type OperateCommand,
  optionalText,
  type Plan,
} from '../../engine/index.ts';
import { Exact } from '../../provider/resource-type.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import type { Scope } from '../../store/contracts/records.ts';
import { decodeValue, encodeValue } from '../../template/value/plain.ts';
import { Refusal } from '../errors.ts';
import type { Session } from '../session.ts';
import type { Proposal } from '../stacks.ts';
import type { TemplateFacts } from '../views.ts';

/** A decision that is ready to be applied: all that `apply` needs, as data, so that it can also be saved in a file. */
export interface PreparedChange extends TemplateFacts {
  readonly scope: Scope;
  readonly stack: Proposal['stack'];
  readonly action: Proposal['action'];
  readonly verb: string;
  readonly description?: string;
  readonly plan: Plan;
  readonly command: OperateCommand | ContinueCommand;
}

// A saved plan is this line, and then base64 of a nonce, an authentication tag and the encrypted, compressed JSON.
// It is text so that it survives being handled as text, such as a change of line ends.
const HEADER = 'Brazier saved plan';
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export const isSavedPlan = (text: string): boolean => text.startsWith(HEADER);

const planCodec = codec(
  'saved plan',
  v.object({
    scope: v.object({ cloud: v.string(), region: v.string(), projectId: v.string() }),
    stack: v.object({ id: v.string(), name: v.string(), revision: v.number() }),
    action: v.picklist(['create', 'update', 'delete', 'continue']),
    verb: v.string(),
    description: optionalText,
    /** These two are only shown, so they are stored as they are shown. */
    plan: v.custom<Plan>(isJsonObject),
    facts: v.custom<Omit<TemplateFacts, 'parameters'>>(isJsonObject),
    parameters: v.record(v.string(), json),
    command: jsonObject,
  }),
);

/** The key is derived from the state's signing key, so a plan opens only on its own state, also after a key rotation. */
async function planKey({ store }: Session): Promise<Buffer> {
  return Buffer.from(hkdfSync('sha256', await store.signingKey(), '', HEADER, 32));
}

export async function sealPlan(session: Session, change: PreparedChange): Promise<string> {
  const { parameters, parameter_types, template_format, command, ...rest } = change;
  const body = planCodec.encode({
    ...rest,
    facts: { parameter_types, template_format },
    parameters: Object.fromEntries(Object.entries(parameters).map(([name, { value }]) => [name, encodeValue(value)])),
    command: encodeMessage(command),
  });
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, await planKey(session), nonce);
  const encrypted = Buffer.concat([cipher.update(gzipSync(JSON.stringify(body))), cipher.final()]);
  const lines = Buffer.concat([nonce, cipher.getAuthTag(), encrypted])
    .toString('base64')
    .replace(/.{1,76}/g, '$&\n');
  return `${HEADER}\n${lines}`;
}

function decrypt(key: Buffer, text: string): JsonObject {
  const encoded = text.replace(/\s/g, '');
  const sealed = Buffer.from(encoded, 'base64');
  // Decoding skips what is not base64, which would let an altered file pass.
  if (sealed.toString('base64') !== encoded) throw new Error('not base64');
  const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
  decipher.setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
  const compressed = Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
  return JSON.parse(gunzipSync(compressed).toString());
}

export async function unsealPlan(session: Session, text: string): Promise<PreparedChange> {
  if (!isSavedPlan(text)) throw new Refusal('invalid', 'This is not a saved plan. Make one with "plan -o FILE".');
  const key = await planKey(session);
  let body: JsonObject;
  try {
    body = decrypt(key, text.slice(HEADER.length));
  } catch {
    throw new Refusal('invalid', 'The saved plan cannot be decrypted: it is damaged, or was made with another state.');
  }
  const { facts, parameters, command, ...rest } = planCodec.decode(body, 'file');
  return {
    ...rest,
    ...facts,
    parameters: Object.fromEntries(
      Object.entries(parameters).map(([name, value]) => [name, new Exact(decodeValue(value))]),
    ),
    command: decodeMessage({ id: 0, body: command }) as PreparedChange['command'],
  };
}
