import type { Store } from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import type { Rows, Sequenced, TableName } from './rows.ts';

export type RowBatch = { [Name in TableName]: { table: Name; rows: readonly Sequenced<Rows[Name]>[] } }[TableName];
export type RowVisitor = (batch: RowBatch) => Promise<void> | void;
/** Is told of damage below the level of rows: to the database file, or to an object in the bucket. */
export type OnDamage = (problem: string) => void;
/** Returns a body encrypted with another key, or undefined to leave the body as it is. */
export type Reencrypt = (body: Buffer) => Buffer | undefined;

/** The name of the secret that holds the signing key. */
export const SIGNING_SECRET = 'signing';

/** One place that keeps a state. It deals in encrypted rows, so copying, checking and key rotation are written once. */
export interface Backend {
  /** The location without any password, for messages. */
  readonly name: string;
  /** The encrypted signing key, or undefined if the state is new. */
  readSecret(): Promise<Buffer | undefined>;
  /** Makes a new state ready for use. Returns false, having done nothing, if another process did so first. */
  initialize(secret: Buffer): Promise<boolean>;
  /** Closing the store closes the back end. */
  openStore(cipher: RecordCipher, signingKey: Uint8Array): Store;
  /** Visits every row, each stack as of one instant. */
  readAll(visit: RowVisitor, onDamage: OnDamage): Promise<void>;
  /** Writes every row that `source` visits, or none. Refuses a state that holds stacks or documents. */
  fill(source: (write: RowVisitor) => Promise<void>): Promise<void>;
  /** Safe while workers are running. */
  reencryptAll(reencrypt: Reencrypt, onDamage: OnDamage): Promise<void>;
  close(): Promise<void>;
}
