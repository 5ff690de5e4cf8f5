import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { DamagedRecordError } from '../../contracts/errors.ts';
import type { Bucket } from './bucket.ts';

/** Objects are gzipped JSON. Gzip's checksum is what detects one that is damaged or cut short. */
export const encodeObject = (value: unknown): Buffer => gzipSync(JSON.stringify(value), { level: 1 });

export function decodeObject<T>(bucket: Bucket, key: string, body: Buffer | undefined): T {
  if (!body) throw new DamagedRecordError(`The object ${bucket.name}/${key} is missing.`);
  try {
    return JSON.parse(gunzipSync(body).toString());
  } catch (cause) {
    throw new DamagedRecordError(`The object ${bucket.name}/${key} is damaged.`, { cause });
  }
}

/** A row as JSON can hold it: with its encrypted body in base64. */
export type Packed<Row> = Omit<Row, 'body'> & { readonly body: string };

export const pack = <Row extends { body: Buffer }>(row: Row): Packed<Row> => ({
  ...row,
  body: row.body.toString('base64'),
});

export const unpack = <Row extends { body: string }>(row: Row): Omit<Row, 'body'> & { body: Buffer } => ({
  ...row,
  body: Buffer.from(row.body, 'base64'),
});

export const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 40);

/** Makes any text safe as one part of an object's key. A UUID stays as it is, and so does a result of this function. */
export const keyPart = (text: string): string => (/^[\w-]{1,64}$/.test(text) ? text : digest(text));

export const lastPart = (key: string): string => key.slice(key.lastIndexOf('/') + 1);
