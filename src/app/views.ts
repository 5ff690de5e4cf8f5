import type { Exact } from '../provider/resource-type.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import type { Hook, ParameterDefinition, Template } from '../template/model/model.ts';
import type { Span } from '../template/value/value.ts';

// What readers are shown, under Heat's field names. Times are ISO 8601 in UTC, to the second; `_ms` ones are epoch
// milliseconds. An `Exact` becomes plain JSON under `JSON.stringify`, and keeps its number forms under `jsonText`.

/** The root cause of a failed operation. */
export interface FailureView {
  /** Resource names from this stack down; empty if no resource is at fault. */
  readonly path: readonly string[];
  readonly message: string;
  readonly span?: Span;
  /** The text of the line that `span` is on. */
  readonly line?: string;
  /** The resource as lines of YAML, if its file is JSON, in which that line says nothing to a reader. */
  readonly block?: readonly string[];
}

/** An operation on a root stack: a row of its history. */
export interface OperationView {
  readonly id: string;
  /** The stack's revision once the operation had begun. */
  readonly revision: number;
  /** `create`, `update`, `delete`, `rollback`, `scale` and so on. */
  readonly operation: string;
  /** Null for scaling, which a signal starts. */
  readonly user: string | null;
  readonly time: string;
  readonly end_time: string | null;
  readonly result: 'running' | 'complete' | 'failed' | 'cancelled' | 'superseded';
  readonly reason: string | null;
  /** Who cancelled or superseded it, and with which operation. */
  readonly ended_by?: { readonly user: string | null; readonly operation: string };
  /** How many resources its plan showed for each action, such as `create`. */
  readonly counts: Readonly<Record<string, number>>;
  readonly message: string | null;
}

/** What a root stack was given at one revision. Hidden values are masked. */
export interface RevisionSource {
  readonly revision: number;
  readonly template: { readonly name: string; readonly text: string };
  /** Nested templates and other files, by name. */
  readonly files: Readonly<Record<string, string>>;
  /** All its environments and parameters, merged. */
  readonly environment: Exact;
}

export interface FileDifference {
  /** A file's name, or `(environment)`. */
  readonly file: string;
  /** A unified diff. */
  readonly patch: string;
}

export interface StackView {
  readonly id: string;
  readonly stack_name: string;
  readonly description: string;
  /** Action and status: `CREATE_COMPLETE`. */
  readonly stack_status: string;
  readonly stack_status_reason: string;
  readonly creation_time: string;
  readonly updated_time: string | null;
  readonly deletion_time: string | null;
  readonly stack_owner: string;
  readonly project: string;
  /** The parent stack's id. */
  readonly parent: string | null;
  readonly root_stack_id: string;
  readonly tags: readonly string[];
  readonly timeout_mins: number | null;
  readonly disable_rollback: boolean;
  /** Why an operation that is in progress cannot go on until `continue` brings new credentials. */
  readonly parked?: string;
  /** In a list: why the stack's record cannot be read. Only its name, ids, status, times and tags are then known. */
  readonly damage?: string;
  readonly failure?: FailureView;
  /** Of a root stack. It is raised by whatever could change a plan. */
  readonly revision?: number;
  /** The operation that a root stack has not finished. */
  readonly running?: OperationView;
  /** The last operation that a user asked for. `stack_status` is its result, or that of its rollback. */
  readonly operation_id?: string;
  /** The whole stack is protected. */
  readonly protected?: boolean;
  /** The paths of the changes that an update with targets has left for later. */
  readonly pending?: readonly string[];
}

export interface OutputView {
  readonly output_key: string;
  readonly description: string;
  readonly output_value: Exact;
  readonly output_error?: string;
}

export interface TemplateFacts {
  /** Typed as declared, hidden ones masked, without the pseudo parameters. */
  readonly parameters: Readonly<Record<string, Exact>>;
  readonly parameter_types: Readonly<Record<string, ParameterDefinition['type']>>;
  readonly template_format: Template['format'];
}

export interface StackDetail extends StackView, TemplateFacts {
  /** Absent if not asked for, and once deletion has begun. */
  readonly outputs?: readonly OutputView[];
}

export interface WaitView {
  /** Follows "waiting for". */
  readonly what: string;
  /** The cloud's last answer. */
  readonly detail?: string;
  readonly attempts: number;
  readonly since_ms: number;
}

export interface ResourceInfo {
  readonly resource_name: string;
  readonly logical_resource_id: string;
  /** Empty until there is an object. */
  readonly physical_resource_id: string;
  readonly resource_type: string;
  /** `INIT_COMPLETE` until it is started. */
  readonly resource_status: string;
  readonly resource_status_reason: string;
  readonly creation_time: string;
  readonly updated_time: string;
  readonly required_by: readonly string[];
  readonly depends_on: readonly string[];
  readonly description: string;
  readonly stack_id: string;
  readonly stack_name: string;
  /** The name of the resource that its stack stands for, if that is nested. */
  readonly parent_resource?: string;
  /** Resource names from the root stack down. */
  readonly path: readonly string[];
  readonly nested_stack?: { readonly id: string; readonly name: string };
  /** When its last action began and ended. */
  readonly started_ms?: number;
  readonly finished_ms?: number;
  readonly waiting?: WaitView;
  /** It cannot be deleted, replaced or wiped. */
  readonly protected?: boolean;
  /** Hooks that it is paused on. */
  readonly hooks?: readonly Hook[];
  readonly span?: Span;
}

export interface ResourceDetail extends ResourceInfo {
  /** Secrets masked. */
  readonly properties: JsonObject;
  /** All but `show`, and those asked for. Secret ones are masked unless asked for by name. */
  readonly attributes: Readonly<Record<string, Exact>>;
  /** Why an attribute could not be read; it is then absent above. */
  readonly attribute_errors: Readonly<Record<string, string>>;
}

export interface EventView {
  readonly id: string;
  readonly sequence: number;
  readonly event_time: string;
  readonly time_ms: number;
  readonly stack_id: string;
  readonly stack_name: string;
  /** The stack's name, for an event of the stack itself. */
  readonly resource_name: string;
  readonly logical_resource_id: string;
  /** Resource names from the root stack down to the resource, or to the nested stack whose own event this is. */
  readonly path: readonly string[];
  /** It is about a stack, not one of its resources. */
  readonly of_stack: boolean;
  readonly physical_resource_id: string | null;
  readonly resource_type: string;
  readonly resource_status: string;
  readonly resource_status_reason: string;
  readonly resource_properties?: JsonObject;
}

export interface WhyView {
  readonly stack: StackView;
  /** Whether a live worker is running the operation. If not, `continue` carries it on. */
  readonly running: boolean;
  readonly seconds_left?: number;
  /** Each unfinished resource: started ones with their wait, others with what blocks them. */
  readonly resources: readonly {
    readonly path: readonly string[];
    readonly resource_type: string;
    readonly resource_status: string;
    readonly started_ms?: number;
    readonly waiting?: WaitView;
    readonly blocked_by: readonly string[];
  }[];
}

export interface SnapshotView {
  readonly id: string;
  readonly name: string | null;
  /** `IN_PROGRESS`, `COMPLETE` or `FAILED`. */
  readonly status: string;
  readonly status_reason: string | null;
  readonly creation_time: string;
  /** The stack as `export` gave it at the time, less private data. */
  readonly data: Json;
}
