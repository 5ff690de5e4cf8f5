import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { badRequest, type CloudState, type HttpError, notFound } from '../kit/index.ts';
import { idIn, type Owner, type Stored, store, TABLES } from './tables.ts';

export const BINARY = 'application/octet-stream';

export const invalid = (schema: string, reason: string): HttpError =>
  badRequest(`Provided object does not match schema '${schema}': ${reason}`);

/** `payload` is already decoded. */
export function storeSecret(cloud: CloudState, owner: Owner, about: JsonObject, payload?: string): Stored {
  const { name, algorithm = null, bit_length = null, mode = null, secret_type = 'opaque' } = about;
  const expiration = about.expiration ? new Date(inUtc(String(about.expiration))).toISOString().slice(0, 19) : null;
  const content_types = payload === undefined ? undefined : { default: about.payload_content_type ?? BINARY };
  const shown = { algorithm, bit_length, mode, secret_type, expiration, content_types };
  return store(cloud, 'secret', owner, { name: name ? String(name) : null, shown, payload });
}

const inUtc = (time: string): number => Date.parse(/T[\d:.]+$/.test(time) ? `${time}Z` : time);

export function checkExpiration(cloud: CloudState, { expiration }: JsonObject): void {
  if (expiration && !(inUtc(String(expiration)) > cloud.now()))
    throw invalid('Secret', "'expiration' must be a date after the current time");
}

export function createSecret(cloud: CloudState, owner: Owner, input: JsonObject): Stored {
  const { payload, payload_content_type: type, payload_content_encoding: encoding } = input;
  checkExpiration(cloud, input);
  if (payload === undefined) {
    if (type) throw invalid('Secret', "payload must be provided when 'payload_content_type' is specified");
    return storeSecret(cloud, owner, input);
  }
  if (String(payload).trim() === '') throw invalid('Secret', "If 'payload' specified, must be non empty");
  if (!type) throw invalid('Secret', "If 'payload' is supplied, 'payload_content_type' must also be supplied.");
  if ((type === BINARY) !== (encoding === 'base64'))
    throw invalid('Secret', `payload_content_encoding does not suit ${type}`);
  return storeSecret(cloud, owner, input, Buffer.from(String(payload), encoding ? 'base64' : 'utf8').toString());
}

const SLOTS: Readonly<Record<string, { needed: readonly string[]; optional: readonly string[] }>> = {
  rsa: { needed: ['public_key', 'private_key'], optional: ['private_key_passphrase'] },
  certificate: { needed: ['certificate'], optional: ['private_key', 'private_key_passphrase', 'intermediates'] },
};

export function createContainer(cloud: CloudState, owner: Owner, { name, type, secret_refs }: JsonObject): Stored {
  const references = (Array.isArray(secret_refs) ? secret_refs : []).filter(isJsonObject);
  const holds = references.map((each) => ({ name: (each.name ?? null) as string | null, id: idIn(each.secret_ref) }));
  const [names, slots] = [holds.map((each) => String(each.name)), SLOTS[String(type)]];
  if (!slots && type !== 'generic') throw invalid('Container', `'${type}' is not one of generic, rsa, certificate`);
  if (new Set(names).size < names.length) throw invalid('Container', 'Duplicate reference names are not allowed');
  if (new Set(holds.map(({ id }) => id)).size < holds.length)
    throw invalid('Container', 'Duplicate secret ids are not allowed');
  if (slots && !slots.needed.every((slot) => names.includes(slot)))
    throw invalid('Container', `The minimum required reference names are ${slots.needed.join(' and ')}`);
  if (slots && !names.every((slot) => [...slots.needed, ...slots.optional].includes(slot)))
    throw invalid('Container', `that reference name is not allowed for the ${type} type`);
  const lost = holds.find(({ id }) => TABLES.secret(cloud).get(id)?.project_id !== owner.project_id);
  if (lost) throw notFound(`Secret provided for '${lost.name}' doesn't exist.`);
  return store(cloud, 'container', owner, { name: name ? String(name) : null, shown: { type, consumers: [] }, holds });
}
