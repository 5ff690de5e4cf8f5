import type { Checked } from '../diagnostics/diagnostic.ts';
import type { DeletionPolicy, Facade, ResourceView } from '../functions/views.ts';
import type { SourceFile } from '../parse/source-text.ts';
import type { Constraint } from '../schema/schema.ts';
import type { MapValue, Span, Value } from '../value/value.ts';

export type { DeletionPolicy, Facade, ResourceView, SourceFile };

/** Everything that a user gives to describe a root stack. */
export interface StackSource {
  readonly template: SourceFile;
  /** In order; later ones win. */
  readonly environments: readonly SourceFile[];
  /** Texts for `get_file` and nested templates, by name. */
  readonly files: ReadonlyMap<string, string>;
  /**
   * Says what a name written in a file refers to: `links.get(file).get(written)` is a key of `files`. Without an entry
   * the name is the key itself, which is how Heat's clients send them.
   */
  readonly links?: ReadonlyMap<string, ReadonlyMap<string, string>>;
  readonly parameters: ReadonlyMap<string, Value>;
}

/** Starts the names of the files that a server's operator adds to every source, and sets them apart from a tenant's. */
export const OPERATOR_PREFIX = 'global-environment:';

export type Files = Pick<StackSource, 'files' | 'links'>;

export interface ParameterDefinition {
  readonly name: string;
  /** HOT's name for the type, also in a CloudFormation template. */
  readonly type: 'string' | 'number' | 'boolean' | 'json' | 'comma_delimited_list';
  readonly label?: string;
  readonly description?: string;
  readonly default?: Value;
  readonly hidden: boolean;
  readonly immutable: boolean;
  readonly tags: readonly string[];
  readonly constraints: readonly Constraint[];
  readonly span?: Span;
}

export interface ParameterGroup {
  readonly label?: string;
  readonly description?: string;
  readonly parameters: readonly string[];
}

/** A template whose shape has been checked; its functions are not evaluated yet. */
export interface Template {
  readonly file: string;
  readonly document: MapValue;
  readonly format: 'hot' | 'cfn';
  /** The date, whichever alias was written. */
  readonly version: string;
  readonly description?: string;
  readonly parameters: ReadonlyMap<string, ParameterDefinition>;
  readonly parameterGroups: readonly ParameterGroup[];
  readonly outputNames: readonly string[];
}

export type Hook = 'pre-create' | 'post-create' | 'pre-update' | 'post-update' | 'pre-delete' | 'post-delete';
export type RestrictedAction = 'update' | 'replace' | 'delete';

/** What a type name means once the registry has been applied. */
export type Implementation =
  | { readonly kind: 'type'; readonly name: string }
  /** `file` is a key of `files`. */
  | { readonly kind: 'template'; readonly file: string };

export interface ResourceDefinition {
  readonly name: string;
  /** The type's name as the template wrote it. */
  readonly type: string;
  readonly implementation: Implementation;
  readonly description?: string;
  /** Expressions, to be given to `evaluate`. */
  readonly properties: Value;
  readonly metadata: Value;
  readonly updatePolicy: Value;
  readonly deletionPolicy: DeletionPolicy;
  readonly externalId?: string;
  /** Resources of this stack named by `depends_on` or by a function, each once. */
  readonly dependsOn: readonly string[];
  readonly hooks: readonly Hook[];
  readonly restrictedActions: readonly RestrictedAction[];
  /** The resource's condition depends on a value that is not known yet, so the resource may not exist. */
  readonly uncertain?: true;
  /** The position of the resource's name. */
  readonly span?: Span;
  readonly typeSpan?: Span;
}

export interface OutputDefinition {
  readonly name: string;
  readonly description?: string;
  /** An expression; null where a condition switches the output off. */
  readonly value: Value;
  readonly span?: Span;
}

/** The values of the pseudo parameters; unknown while only validating. */
export interface StackIdentity {
  readonly id: Value;
  readonly name: Value;
  readonly projectId: Value;
  readonly region: Value;
}

/** A template with its parameters and environment applied and its conditions decided. */
export interface BoundStack {
  readonly template: Template;
  /** Typed and checked, defaults filled in, hidden ones marked secret. Pseudo parameters are not included. */
  readonly parameters: ReadonlyMap<string, Value>;
  /** In the template's order, less those that a condition switches off. */
  readonly resources: ReadonlyMap<string, ResourceDefinition>;
  readonly outputs: ReadonlyMap<string, OutputDefinition>;
  /** Throws `TemplateError`. Unknown and secret marks pass through every function. */
  evaluate(expression: Value, view: ResourceView): Value;
  /** Like `evaluate`, but a call that fails is reported and gives an unknown, so the rest can still be checked. */
  tryEvaluate(expression: Value, view: ResourceView): Checked<Value>;
  /** The work done so far by binding and by the stack's functions, counted in values. */
  work(): number;
}
