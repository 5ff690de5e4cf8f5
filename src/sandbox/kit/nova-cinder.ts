import { isJsonObject, type Json } from '../../runtime/json.ts';
import { badRequest, type CloudState, type HttpError, type Request, type Row, type Table } from './index.ts';

// What Nova's and Cinder's APIs have in common.

export type TextMap = Readonly<Record<string, string>>;

const LONGEST_TEXT = 255;

export const invalidField = (field: string, reason: string): HttpError =>
  badRequest(`Invalid input for field/attribute ${field}. ${reason}`);

export function checkedMetadata(value: Json | undefined, field = 'metadata'): TextMap {
  if (value === undefined || value === null) return {};
  if (!isJsonObject(value)) throw invalidField(field, "It is not of type 'object'");
  for (const [key, text] of Object.entries(value)) {
    if (typeof text !== 'string') throw invalidField(key, `Value: ${text}. It is not of type 'string'`);
    if (key === '' || key.length > LONGEST_TEXT || [...text].length > LONGEST_TEXT)
      throw invalidField(key, 'It is too long');
  }
  return value as TextMap;
}

export const withoutKeys = (map: TextMap, ...keys: readonly string[]): TextMap =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

export const selfLinks = ({ root }: Request, path: string): object[] => [{ rel: 'self', href: root + path }];

/** The records of the caller's project, newest first. An administrator gets every project's with `all_tenants`. */
export function projectRows<T extends Row>(
  { cloud, caller, query }: Request,
  table: (cloud: CloudState) => Table<T>,
): T[] {
  const everybody = caller.admin && query.has('all_tenants');
  return (everybody ? table(cloud).all() : table(cloud).where('project_id', caller.projectId)).reverse();
}
