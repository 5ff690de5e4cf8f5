import { canonicalAddress, formatBlock, parseBlock } from '../../runtime/ip.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { badRequest, type Caller, forbidden, type HttpError } from '../kit/index.ts';

/** The value as it is stored, or `undefined` if it is not acceptable. */
export type Convert = (value: Json) => Json | undefined;

/** One attribute of a kind of object. Null is accepted only where it is the default, or `nullable` says so. */
export interface Attribute {
  readonly as: Convert;
  readonly default?: Json;
  readonly required?: boolean;
  readonly nullable?: boolean;
  /** The attribute can be updated. */
  readonly put?: boolean;
  /** Only an administrator may set it: ever, or after creation. */
  readonly admin?: true | 'update';
}

export type Attributes = Readonly<Record<string, Attribute>>;

export const invalidInput = (reason: string): HttpError =>
  badRequest(`Invalid input for operation: ${reason}.`, 'InvalidInput');

export const badRequestFor = (resource: string, reason: string): HttpError =>
  badRequest(`Bad ${resource} request: ${reason}.`, 'BadRequest');

export const notAuthorized = (rule: string): HttpError =>
  forbidden(`rule:${rule} is disallowed by policy`, 'PolicyNotAuthorized');

export const text: Convert = (value) => (typeof value === 'string' && value.length <= 255 ? value : undefined);
export const lowerText: Convert = (value) => (typeof value === 'string' ? value.toLowerCase() : undefined);
export const map: Convert = (value) => (isJsonObject(value) ? value : undefined);
export const integer: Convert = (value) => (/^-?\d+$/.test(String(value)) ? Number(value) : undefined);

export const boolean: Convert = (value) =>
  /^(true|false|0|1)$/i.test(String(value)) ? /true|1/i.test(String(value)) : undefined;

export const ip: Convert = (value) =>
  typeof value === 'string' && !value.includes('/') && parseBlock(value) ? canonicalAddress(value) : undefined;

/** A CIDR that is stored as written, including its host bits. */
export const prefix: Convert = (value) => (typeof value === 'string' && parseBlock(value) ? value : undefined);

export const cidr: Convert = (value) => {
  const block = typeof value === 'string' && value.includes('/') ? parseBlock(value) : undefined;
  return block && formatBlock(block);
};

export const mac: Convert = (value) =>
  typeof value === 'string' && /^(..:){5}..$/.test(canonicalAddress(value)) ? value : undefined;

export const oneOf =
  (...allowed: Json[]): Convert =>
  (value) =>
    allowed.find((each) => String(each) === String(value));

/** A list without duplicates. */
export const listOf =
  (item: Convert): Convert =>
  (value) => {
    if (!Array.isArray(value)) return undefined;
    const items = value.map(item);
    const distinct = new Set(items.map((each) => JSON.stringify(each))).size === items.length;
    return distinct && !items.includes(undefined) ? (items as Json[]) : undefined;
  };

/** An object with only these keys, and with all of `required`. */
export const shape =
  (fields: Readonly<Record<string, Convert>>, required = Object.keys(fields)): Convert =>
  (value) => {
    if (!isJsonObject(value) || !required.every((key) => Object.hasOwn(value, key))) return undefined;
    const entries = Object.entries(value).map(([key, member = null]) => [
      key,
      Object.hasOwn(fields, key) ? fields[key]?.(member) : undefined,
    ]);
    return entries.some(([, member]) => member === undefined) ? undefined : Object.fromEntries(entries);
  };

export const routeList: Convert = listOf(shape({ destination: prefix, nexthop: ip }));
export const fixedIpList: Convert = (value) => {
  const items = Array.isArray(value) ? value.map(shape({ subnet_id: text, ip_address: ip }, [])) : [undefined];
  return items.includes(undefined) ? undefined : (items as Json[]);
};

export const optionalText: Attribute = { as: text, default: '', put: true };
export const reference: Attribute = { as: text, default: null, put: true };
export const adminState: Attribute = { as: boolean, default: true, put: true };
export const sharedFlag: Attribute = { as: boolean, default: false, put: true, admin: true };
export const named: Attributes = { name: optionalText, description: optionalText };

export function converted(name: string, convert: Convert, value: Json | undefined): Json {
  const result = value === undefined ? undefined : convert(value);
  if (result === undefined)
    throw badRequest(`Invalid input for ${name}. Reason: ${JSON.stringify(value)} is not valid.`);
  return result;
}

/** Checks a request's body as Neutron's API layer does, and for a create fills in the defaults. */
export function checkBody(
  attributes: Attributes,
  body: JsonObject,
  { verb, resource, caller }: { verb: 'create' | 'update'; resource: string; caller: Caller },
): JsonObject {
  const unknown = Object.keys(body).filter((name) => !Object.hasOwn(attributes, name));
  if (unknown.length > 0) throw badRequest(`Unrecognized attribute(s) '${unknown.join(', ')}'`);
  const checked: Record<string, Json> = {};
  for (const [name, attribute] of Object.entries(attributes)) {
    const given = body[name];
    if (given === undefined) {
      if (verb === 'update') continue;
      if (attribute.required) throw badRequest(`Failed to parse request. Required attribute '${name}' not specified`);
      if (attribute.default !== undefined) checked[name] = attribute.default;
      continue;
    }
    if (verb === 'update' && !attribute.put) throw badRequest(`Cannot update read-only attribute ${name}`);
    const acceptsNull = attribute.nullable || attribute.default === null;
    const value = given === null && acceptsNull ? null : converted(name, attribute.as, given);
    const restricted = verb === 'update' ? attribute.admin : attribute.admin === true && value !== attribute.default;
    if (restricted && !caller.admin) throw notAuthorized(`${verb}_${resource}:${name}`);
    checked[name] = value;
  }
  return checked;
}
