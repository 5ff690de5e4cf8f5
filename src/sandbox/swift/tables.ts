import { type CloudState, defineTable, type HttpError, notFound, type Row } from '../kit/index.ts';

export type Headers = Readonly<Record<string, string>>;

interface Entry extends Row {
  readonly project_id: string;
  readonly name: string;
  /** Seconds, to five places. */
  readonly timestamp: string;
  readonly headers: Headers;
}

/** A container's id is `PROJECT/NAME`. */
export type Container = Entry;

/** An object's id is `PROJECT/CONTAINER/NAME`. */
export interface StoredObject extends Entry {
  readonly container: string;
  readonly text: string;
}

export const missing = (): HttpError => notFound('The resource could not be found.');

export const accounts = defineTable<Row & { readonly headers: Headers }>('swift.account', { internal: true });
export const containers = defineTable<Container>('swift.container', { missing });
export const objects = defineTable<StoredObject>('swift.object', { missing });

export const accountHeaders = (cloud: CloudState, project: string): Headers =>
  accounts(cloud).get(project)?.headers ?? {};

export const bytesIn = (stored: readonly StoredObject[]): number =>
  stored.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);

/** Now, or just after `previous` if the clock has not moved on. */
export const timestampAfter = (cloud: CloudState, previous = '0'): string =>
  Math.max(cloud.now() / 1000, Number(previous) + 1e-5).toFixed(5);
