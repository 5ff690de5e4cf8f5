import type { DocumentRow, EventRow, InstanceRow, LeaseRow, Sequenced, StackRow } from '../../rows/rows.ts';
import type { Packed } from '../bucket/encoding.ts';

export type StoredStack = Packed<Sequenced<StackRow>>;
/** A large body is kept in an object of its own, which `object` names. `body` is then empty. */
export type StoredDocument = Packed<Sequenced<DocumentRow>> & { readonly object?: string };

/** The kinds of record that a root stack has, besides its own row and its events. */
interface Tables {
  /** Nested stacks, by id. */
  stacks: StoredStack;
  instances: Packed<Sequenced<InstanceRow>>;
  /** By `documentKey`. */
  documents: StoredDocument;
  /** By the digest of the reserved key. */
  reservations: true;
  /** For each term under which the root is in the index, the version of the head that added the term. */
  index: number;
}

export type Contents = { readonly [Name in keyof Tables]: ReadonlyMap<string, Tables[Name]> };

/** Records that were written, and as null those that were removed. */
export type Patch = { readonly [Name in keyof Tables]?: readonly (readonly [string, Tables[Name] | null])[] };

/** A patch in an object of its own, which never changes. */
export interface Segment {
  readonly key: string;
  readonly size: number;
}

/** The ids of the inbox messages that have been handled: all up to `through`, and those in `also`. */
export interface Acknowledged {
  readonly through: number;
  readonly also: readonly number[];
}

/**
 * The one object of a root stack that changes. It holds the lease together with the records, so a commit and its
 * fencing are a single conditional write. The records are `segments` and then `tail`, applied in order.
 */
export interface Head {
  readonly lease: Omit<LeaseRow, 'root_id'>;
  readonly stack?: StoredStack;
  readonly segments: readonly Segment[];
  readonly tail: Patch;
  /** The highest sequence of any record. */
  readonly lastSequence: number;
  /** The newest events. Those up to the sequence `archivedThrough` are in the event archive. */
  readonly events: readonly Sequenced<EventRow>[];
  readonly archivedThrough: number;
  readonly lastEvent: number;
  readonly acknowledged: Acknowledged;
  /** Set on an emptied head until purging has deleted the root's other objects. */
  readonly isPurged?: true;
}

export const EMPTY_HEAD: Head = {
  lease: { epoch: 0, holder: null, expires_at: 0 },
  segments: [],
  tail: {},
  lastSequence: 0,
  events: [],
  archivedThrough: 0,
  lastEvent: 0,
  acknowledged: { through: 0, also: [] },
};

export const documentKey = ({ kind, id }: { kind: string; id: string }): string => JSON.stringify([kind, id]);

const TABLE_NAMES = ['stacks', 'instances', 'documents', 'reservations', 'index'] as const;

function mergeTable(patches: readonly Patch[], name: keyof Tables, keepRemovals: boolean): Map<string, unknown> {
  const merged = new Map<string, unknown>();
  for (const patch of patches) {
    for (const [key, record] of patch[name] ?? []) {
      if (record === null && !keepRemovals) merged.delete(key);
      else merged.set(key, record);
    }
  }
  return merged;
}

/** One patch with the effect of all. Removals are needed only if the result is applied after other patches. */
export function mergePatches(patches: readonly Patch[], keepRemovals: boolean): Patch {
  return Object.fromEntries(TABLE_NAMES.map((name) => [name, [...mergeTable(patches, name, keepRemovals)]]));
}

export function contentsOf(patches: readonly Patch[]): Contents {
  const tables = TABLE_NAMES.map((name): [string, unknown] => [name, mergeTable(patches, name, false)]);
  return Object.fromEntries(tables) as Contents;
}

export const isAcknowledged = ({ through, also }: Acknowledged, id: number): boolean =>
  id <= through || also.includes(id);

export function acknowledge(before: Acknowledged, ids: readonly number[]): Acknowledged {
  const also = new Set([...before.also, ...ids]);
  let { through } = before;
  while (also.has(through + 1)) through++;
  return { through, also: [...also].filter((id) => id > through) };
}
