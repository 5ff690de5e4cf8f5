import type { DocumentRow, Sequenced } from '../../rows/rows.ts';
import type { Contents, Head, Patch, Segment, StoredDocument } from './head.ts';

export const HEADS_PREFIX = 'heads/';
export const DATA_PREFIX = 'data/';

export const headKey = (name: string): string => HEADS_PREFIX + name;
export const dataPrefix = (name: string): string => `${DATA_PREFIX}${name}/`;

/** A root stack as of one version of its head. What is outside the head is read when it is first asked for. */
export interface Root {
  /** The root's id as it appears in keys. */
  readonly name: string;
  readonly version: number;
  readonly head: Head;
  contents(): Promise<Contents>;
  segment(segment: Segment): Promise<Patch>;
  documentRow(document: StoredDocument): Promise<Sequenced<DocumentRow>>;
}
