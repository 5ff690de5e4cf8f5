import type { Scope } from './records.ts';

export interface StackQuery {
  readonly scope?: Partial<Scope>;
  /** Each list matches any of its values. */
  readonly ids?: readonly string[];
  readonly names?: readonly string[];
  readonly actions?: readonly string[];
  readonly statuses?: readonly string[];
  readonly userNames?: readonly string[];
  readonly parentIds?: readonly string[];
  readonly rootId?: string;
  readonly includeNested?: boolean;
  readonly includeDeleted?: boolean;
  /** Returns a damaged record with `damage` set, instead of throwing `DamagedRecordError`. */
  readonly includeDamaged?: boolean;
  readonly tags?: Partial<Record<'all' | 'any' | 'notAll' | 'notAny', readonly string[]>>;
  /** Default: `createdAt`, descending. Ties are broken by order of creation. */
  readonly sort?: readonly ('name' | 'status' | 'createdAt' | 'updatedAt')[];
  readonly direction?: 'asc' | 'desc';
  /** The id of the last stack of the previous page. */
  readonly marker?: string;
  readonly limit?: number;
}

export interface InstanceQuery {
  readonly rootId?: string;
  readonly stackIds?: readonly string[];
  readonly name?: string;
  readonly physicalId?: string;
  /** Matches any of these. */
  readonly physicalIds?: readonly string[];
  readonly statuses?: readonly string[];
  readonly limit?: number;
}

export interface EventQuery {
  readonly rootId: string;
  /** Default: the root and every stack below it. */
  readonly stackIds?: readonly string[];
  readonly ids?: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly resourceTypes?: readonly string[];
  readonly actions?: readonly string[];
  readonly statuses?: readonly string[];
  readonly afterSequence?: number;
  /** Default: by sequence, ascending. */
  readonly sort?: 'sequence' | 'resourceType';
  readonly direction?: 'asc' | 'desc';
  /** The id of the last event of the previous page. */
  readonly marker?: string;
  readonly limit?: number;
}

/** Results come oldest first. */
export interface DocumentQuery {
  readonly kind: string;
  readonly projectId?: string;
  readonly rootId?: string;
  readonly key?: string;
  /** Leaves out a damaged record, instead of throwing `DamagedRecordError`. */
  readonly skipDamaged?: boolean;
  readonly marker?: string;
  readonly limit?: number;
}
