import type { Drift, Plan, PlannedChange } from '../../app/model.ts';
import type { Excerpt } from '../../app/queries/excerpt.ts';
import type { EventView, FileDifference, OperationView, ResourceInfo, StackView, WhyView } from '../../app/views.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { ParameterDefinition, ParameterGroup } from '../../template/model/model.ts';

// What the page and its routes send each other. `web/` imports nothing else of the server.

export type {
  Diagnostic,
  Drift,
  EventView,
  Excerpt,
  FileDifference,
  Json,
  OperationView,
  PlannedChange,
  ResourceInfo,
  StackView,
};

export interface SignInMethod {
  readonly auth: 'personal' | 'keystone';
}

export interface Session {
  readonly user: string;
  readonly project: string;
  readonly region?: string;
  readonly mayChange: boolean;
}

/** How a collection differs from the last frame of the same stream; in the first, it is all there. */
export interface Delta<T> {
  readonly changed: readonly (readonly [key: string, item: T])[];
  readonly removed: readonly string[];
}

export interface ListFrame {
  readonly stacks: Delta<StackView>;
}

export interface StackFrame {
  readonly stack: StackView;
  /** The server's time, which the browser's need not agree with. */
  readonly now_ms: number;
  /** When the latest operation began. */
  readonly began_ms?: number;
  /** Only while an operation is in progress. */
  readonly operation?: Pick<WhyView, 'running' | 'seconds_left'>;
  /** By the JSON text of their paths. */
  readonly resources: Delta<ResourceInfo>;
  /** New ones, oldest first; in the first frame, the latest page. */
  readonly events: readonly EventView[];
}

/** A value as text, since a browser would round large numbers in JSON. */
export interface NamedValue {
  readonly name: string;
  readonly text: string;
  readonly description?: string;
  readonly secret?: boolean;
  readonly error?: string;
}

export interface StackValues {
  readonly parameters: readonly NamedValue[];
  readonly outputs: readonly NamedValue[];
}

export interface Step {
  readonly status: string;
  readonly reason: string;
  readonly started_ms: number;
  readonly finished_ms?: number;
}

/** For each resource that has several steps: the JSON text of its path, and its steps in order. */
export type RepeatedSteps = readonly (readonly [key: string, steps: readonly Step[]])[];

export interface ResourceReport {
  readonly properties: JsonObject;
  readonly excerpt?: Excerpt;
}

export interface DraftFile {
  readonly name: string;
  /** An inactive environment is offered to the user and not applied. A `file` is a nested template or a script. */
  readonly role: 'template' | 'environment' | 'inactive-environment' | 'file';
  /** In the environments that a stack has, hidden values read `******`. */
  readonly text: string;
}

/** What a field of the form holds. `null` drops the value that the stack has. */
export type TypedValue = string | readonly string[] | null;

export interface Draft {
  /** The id of the stack to update. */
  readonly stack?: string;
  readonly files: readonly DraftFile[];
  readonly parameters: Readonly<Record<string, TypedValue>>;
  /** The version of the stack's source that the draft began from. */
  readonly version?: string;
}

export interface StoredDraft {
  readonly stack: StackView;
  readonly files: readonly DraftFile[];
  readonly version: string;
}

export interface PickedFile {
  /** It has a slash only if the file was picked as part of a folder. */
  readonly path: string;
  readonly size: number;
  /** Sent only once the server has asked for it, so that the rest of a folder never leaves the browser. */
  readonly base64?: string;
}

export type AddedFiles =
  | { readonly kind: 'need'; readonly paths: readonly string[] }
  | { readonly kind: 'added'; readonly files: readonly DraftFile[]; readonly messages: readonly string[] };

export interface TypeHint {
  readonly type: string;
  readonly doc: string;
}

export interface PropertyHints {
  readonly [name: string]: TypeHint & { readonly required?: boolean; readonly fields?: PropertyHints };
}

export interface FormField extends Omit<ParameterDefinition, 'default'> {
  /** What applies if nothing is typed. Never a secret. */
  readonly value?: string | readonly string[];
  readonly origin: 'stack' | 'environment' | 'default' | 'missing';
}

export interface Form {
  readonly fields: readonly FormField[];
  readonly groups: readonly ParameterGroup[];
}

export interface CheckedDraft {
  /** Absent if the template cannot be read. */
  readonly form?: Form;
  readonly diagnostics: readonly Diagnostic[];
  /** The names of files that nothing refers to, and that will not be stored. */
  readonly unused?: readonly string[];
  /** The version of the stack's source now. */
  readonly version?: string;
}

export type PlanRequest =
  | (Draft & {
      readonly kind: 'change';
      readonly name: string;
      readonly timeout?: number;
      readonly rollback: boolean;
      /** New paths by old path. */
      readonly moves?: Readonly<Record<string, string>>;
    })
  | { readonly kind: 'delete' | 'repair'; readonly stack: string }
  | { readonly kind: 'rollback'; readonly stack: string; readonly to?: number };

export interface PlanSummary extends Plan {
  readonly action: 'create' | 'update' | 'delete' | 'continue';
  /** How many of the changes may destroy an object or its data. */
  readonly destructive: number;
  /** The running operation whose place this one would take. */
  readonly supersedes?: OperationView;
  /** Posted to `apply`, it starts this plan and no other. It is encrypted, and absent if a change is not allowed. */
  readonly approval?: { readonly stack: string; readonly saved: string };
  /** The stack's source has changed since the draft was begun, so the plan may undo that change. */
  readonly isDraftStale?: boolean;
}

export type PlanResponse =
  | { readonly kind: 'invalid'; readonly diagnostics: readonly Diagnostic[] }
  | { readonly kind: 'planned'; readonly plan: PlanSummary };

export type ApplyResponse =
  { readonly kind: 'stale'; readonly reason: string } | { readonly kind: 'started'; readonly stack: StackView };

export type Action = 'cancel' | 'cancel-and-roll-back' | 'continue' | 'suspend' | 'resume';
