import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { Span } from '../../template/value/value.ts';
import type { Move } from '../state/reorganisation.ts';
import type { DiffEntry } from './value-diff.ts';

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
  /** The parts that differ, for showing. Unlike `before` and `after` it has exact numbers, and names in place of ids. */
  readonly diff: readonly DiffEntry[];
}

/** An existing object gets out of the way of a change, for the downtime that its `PlannedChange` gives. */
export interface PlannedStepAside {
  /** The path of the resource that it makes way for. */
  readonly for: readonly string[];
  /** `release`: it gives something up and keeps its id. `delete`: it is deleted before that change is made. */
  readonly how: 'release' | 'delete';
  readonly certainty: 'will' | 'may';
  /** Whether a rollback brings this very object back. */
  readonly reversible: boolean;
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
  /**
   * Changes to the rest of its definition, such as `deletion_policy`, `metadata` or `external_id`. Most of these touch
   * no object, so the action may be `keep`.
   */
  readonly definitionChanges?: readonly Difference[];
  /** The path that it had before this plan, after `STACK:` if that was in another stack. */
  readonly movedFrom?: string;
  /** The id of the existing object that the stack takes in. `differences` then start from the live values. */
  readonly importId?: string;
  /** Of an imported object: the properties that the cloud does not show, which are taken to be as the template says. */
  readonly notCompared?: readonly string[];
  /** Of an adopted object: how it differs from the template. The adoption leaves that as it is. */
  readonly drift?: Drift['differences'];
  /** Why it is replaced. */
  readonly cause?: string;
  /** What it replaces or deletes never became ready, so nothing is lost with it. */
  readonly unfinished?: boolean;
  /** The old object has to go before the new one can be made. */
  readonly deleteFirst?: boolean;
  readonly stepAside?: PlannedStepAside;
  readonly dataLoss?: string;
  readonly downtime?: string;
  /** What a rollback could not restore. */
  readonly irreversible?: string;
  /** Why the change is not allowed, and would fail. */
  readonly refusal?: string;
  /** The refusal holds for the whole plan, which cannot be applied even in part. */
  readonly refusesPlan?: boolean;
  /** Names in the same stack. */
  readonly dependsOn: readonly string[];
  /** As in `Difference`. */
  readonly properties: JsonObject;
  /** As exact JSON text, those of `properties` in which an integer is too big for a JavaScript number. */
  readonly exactProperties?: Readonly<Record<string, string>>;
  readonly span?: Span;
}

/** A move that would keep an object which the plan deletes and creates again. */
export interface SuggestedMove extends Move {
  /** The two resources are alike, and neither has another match. */
  readonly certain: boolean;
}

export interface Plan {
  readonly changes: readonly PlannedChange[];
  /** Changes to a stack that exists: `parameters.NAME`, `outputs.NAME`, `description`, `tags` and other settings. */
  readonly stackChanges?: readonly Difference[];
  readonly suggestedMoves?: readonly SuggestedMove[];
  /** The paths of the changes that the plan's targets leave for later. */
  readonly pending?: readonly string[];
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

/** Whether a resource's object or its definition changes. */
export const isChanged = ({ action, definitionChanges, movedFrom, importId }: PlannedChange): boolean =>
  action !== 'keep' || (definitionChanges ?? movedFrom ?? importId) !== undefined;

/** Whether a change is known not to be allowed. */
export const isRefused = ({ refusal, refusesPlan, certainty }: PlannedChange): boolean =>
  refusal !== undefined && (refusesPlan === true || certainty === 'will');

/** Whether applying a proposal would change anything at all, in the cloud or only in the stack's own record. */
export const changesAnything = ({ action, plan }: { readonly action: string; readonly plan: Plan }): boolean =>
  action !== 'update' || plan.changes.some(isChanged) || (plan.stackChanges ?? []).length > 0;

/** How a resource's live object compares with what the stack last gave it. */
export interface Drift {
  readonly path: readonly string[];
  readonly type: string;
  readonly physicalId: string;
  /** `none` appears only in a list of all resources. */
  readonly kind: 'deleted' | 'changed' | 'none';
  readonly differences: readonly {
    readonly property: string;
    readonly expected: Json;
    readonly actual: Json;
    readonly diff: readonly DiffEntry[];
  }[];
  /** The stack only refers to the object, so nothing but its existence is compared, and a repair cannot bring it back. */
  readonly external?: boolean;
  /** The properties that the template sets and that the cloud does not show. */
  readonly notCompared?: readonly string[];
  /** What is worth knowing but is not drift: a stopped server, or why nothing could be compared. */
  readonly notes?: readonly string[];
}

export const isDrifted = ({ kind }: Drift): boolean => kind !== 'none';
