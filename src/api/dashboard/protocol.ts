import type { Drift, Plan, PlannedChange } from '../../app/model.ts';
import type { EventView, ResourceInfo, StackView, WhyView } from '../../app/views.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { ParameterDefinition, ParameterGroup } from '../../template/model/model.ts';

// What the page and its routes send each other. `web/` imports nothing else of the server.

export type { Diagnostic, Drift, EventView, Json, PlannedChange, ResourceInfo, StackView };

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

export interface Excerpt {
  readonly file: string;
  readonly firstLine: number;
  readonly lines: readonly string[];
}

export interface ResourceReport {
  readonly properties: JsonObject;
  readonly excerpt?: Excerpt;
}

export interface DraftFile {
  readonly name: string;
  readonly role: 'template' | 'environment' | 'file';
  /** Absent: as the stack has it. A stack's environments may hold secrets, so they stay on the server. */
  readonly text?: string;
}

export interface Draft {
  /** The id of the stack to update. */
  readonly stack?: string;
  readonly files: readonly DraftFile[];
  /** What was typed. `null` drops the value that the stack has. */
  readonly parameters: Readonly<Record<string, string | null>>;
}

export interface StoredDraft {
  readonly stack: StackView;
  readonly files: readonly DraftFile[];
}

export interface FormField extends Omit<ParameterDefinition, 'default'> {
  /** What applies as the draft stands. Never a secret. */
  readonly value?: string;
  readonly origin: 'given' | 'environment' | 'default' | 'missing';
}

export interface Form {
  readonly fields: readonly FormField[];
  readonly groups: readonly ParameterGroup[];
}

export interface CheckedDraft {
  /** Absent if the template cannot be read. */
  readonly form?: Form;
  readonly diagnostics: readonly Diagnostic[];
}

export type PlanRequest =
  | (Draft & {
      readonly kind: 'change';
      readonly name: string;
      readonly timeout?: number;
      readonly rollback: boolean;
    })
  | { readonly kind: 'delete' | 'rollback' | 'repair'; readonly stack: string };

export interface PlanSummary extends Plan {
  readonly action: 'create' | 'update' | 'delete' | 'continue';
  /** How many of the changes may destroy an object or its data. */
  readonly destructive: number;
  /** Sent back with the intent, it approves this plan and no other. */
  readonly digest: string;
}

export type PlanResponse =
  | { readonly kind: 'faulty'; readonly diagnostics: readonly Diagnostic[] }
  | { readonly kind: 'planned'; readonly offer: PlanSummary }
  | { readonly kind: 'started'; readonly stack: StackView };

export type Action = 'cancel' | 'cancel-and-roll-back' | 'continue' | 'suspend' | 'resume';
