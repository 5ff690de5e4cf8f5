import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { Span } from '../../template/value/value.ts';

/** `forget` drops a resource from the stack and leaves its object in the cloud. */
export type PlannedAction = 'create' | 'update' | 'replace' | 'delete' | 'forget' | 'keep';

/** Secrets are masked, and what is not known yet reads `(known later)`. An unset side is absent. */
export interface Difference {
  readonly property: string;
  readonly before?: Json;
  readonly after?: Json;
  /** The new value is not known yet, so it may turn out the same. */
  readonly unknown: boolean;
  readonly forcesReplacement: boolean;
}

export interface PlannedChange {
  /** Resource names from the root stack down. */
  readonly path: readonly string[];
  readonly type: string;
  readonly action: PlannedAction;
  readonly certainty: 'will' | 'may';
  /** It is a nested stack or a group, and its members' changes follow it. */
  readonly nested: boolean;
  /** Its members depend on a value that is not known yet. */
  readonly membersUnknown?: boolean;
  readonly physicalId?: string;
  readonly differences: readonly Difference[];
  /** Why it is replaced. */
  readonly cause?: string;
  /** What it replaces or deletes never became ready, so nothing is lost with it. */
  readonly unfinished?: boolean;
  /** The old object has to go before the new one can be made. */
  readonly deleteFirst?: boolean;
  readonly dataLoss?: string;
  readonly downtime?: string;
  /** What a rollback could not restore. */
  readonly irreversible?: string;
  /** Why the change is not allowed, and would fail. */
  readonly refusal?: string;
  /** Names in the same stack. */
  readonly dependsOn: readonly string[];
  /** As in `Difference`. */
  readonly properties: JsonObject;
  readonly span?: Span;
}

export interface Plan {
  readonly changes: readonly PlannedChange[];
  /** Likely mistakes in the template, and quotas that will not suffice. */
  readonly warnings: readonly Diagnostic[];
  /** Remarks on things that may well be intended, such as an unquoted `1.10`. */
  readonly notes?: readonly Diagnostic[];
}

/** Whether a change may destroy an object or its data, and so needs approval. */
export const isDestructive = ({ action, dataLoss, membersUnknown, unfinished }: PlannedChange): boolean =>
  action === 'delete' || action === 'replace'
    ? !unfinished
    : dataLoss !== undefined || (action === 'update' && !!membersUnknown);

/** A resource whose live object is not as the stack left it. */
export interface Drift {
  readonly path: readonly string[];
  readonly type: string;
  readonly physicalId: string;
  readonly kind: 'deleted' | 'changed';
  readonly differences: readonly { readonly property: string; readonly expected: Json; readonly actual: Json }[];
}
