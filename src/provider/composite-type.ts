import type { Json, JsonObject } from '../runtime/json.ts';
import type { Template } from '../template/model/model.ts';
import type { ListValue, MapValue, Value } from '../template/value/value.ts';
import type { Context } from './context.ts';
import type { Props, PropsOf } from './schema-builders.ts';
import type { AttributeSchema, Draft, Problem, TypeSchema } from './type-schema.ts';

/** A child stack, as data. */
export interface ChildDefinition {
  /** A key of the root's files, the text of a template, or a generated template, which may hold unknown values. */
  readonly template: { readonly file: string } | { readonly text: string } | { readonly document: MapValue };
  readonly parameters?: ReadonlyMap<string, Value>;
  /** In a batch of a rolling update: the members that a later batch updates. They are neither checked nor changed now. */
  readonly held?: readonly string[];
}

/** A resource of the child stack as it is now. */
export interface Member {
  readonly name: string;
  /** The member's entry in the child's stored template. */
  readonly definition: Value;
  readonly id: string | undefined;
  /** What `get_resource` gives. */
  readonly reference: string | undefined;
  readonly failed: boolean;
  /** Absent if its create has not started. */
  readonly createdAt?: number;
}

/** Another resource of the stack, as `expand` sees it. */
export interface ExpandPeer {
  /** The registered type's name. */
  readonly type: string;
  /** As template values, which keep the "not known yet" and "secret" marks. */
  readonly properties: MapValue;
  readonly metadata: Value;
  readonly memo: JsonObject;
}

export interface ExpandContext {
  readonly name: string;
  /** The template that holds this resource. */
  readonly parent: Template;
  /** Checked against the type's `updatePolicy`. */
  readonly updatePolicy: JsonObject;
  /** Undefined while there is no child stack yet. */
  readonly members: readonly Member[] | undefined;
  /** The properties of the last expansion. */
  readonly before: JsonObject | undefined;
  /** Stored group state, such as a signalled capacity or removed members. */
  readonly memo: JsonObject;
  /** The most resources that a child may have. Refuse a larger count before building anything. */
  readonly maxResources: number;
  /** The stack's time-out, which a rolling update's pauses must fit in. */
  readonly timeoutSeconds: number | undefined;
  /** The members whose objects are imported, or were moved here. A group that makes up names uses these first. */
  readonly importedMembers: readonly string[];
  /** A fresh name for a member. */
  newName(): string;
  /** True until the composite's first create has finished. */
  readonly creating: boolean;
  /** The resource that `get_resource` gave this value for. */
  peer(reference: string): ExpandPeer | undefined;
}

/** A batch, as a change to the members of the batch before it. A member is set by one batch at most. */
export interface MemberChanges {
  /** The members that are created or updated, with their entries in the child's template. */
  readonly set: readonly (readonly [name: string, definition: Value])[];
  readonly drop: readonly string[];
}

export interface Batch {
  readonly child: ChildDefinition;
  /**
   * For a generated template: batches that follow this one, with the same pause. Each costs only as much as the members
   * that it names.
   */
  readonly later?: readonly MemberChanges[];
  /** How long to wait after this batch. */
  readonly pauseSeconds: number;
}

export interface Expansion {
  /** The final definition of the child. `validate` and `plan` look only at this, not at the batches. */
  readonly child: ChildDefinition;
  /**
   * Definitions to pass through first, each converged and cleaned up before the next. After a crash the engine finishes
   * the batch that was stored, and then expands again from there.
   */
  readonly batches?: Iterable<Batch>;
  /** Replaces the memo. It is committed before the child is changed. */
  readonly memo?: JsonObject;
  /** The set of members depends on a value that is not known yet: `child` is only a sample for validation. */
  readonly sample?: boolean;
  readonly timeoutMinutes?: number;
  /** Remarks for `validate` and `plan` to show. They refuse nothing. */
  readonly notes?: readonly Problem[];
}

/** The child stack, for working out attributes. In a plan any answer may be unknown. */
export interface ChildView {
  readonly id: string;
  readonly name: string;
  readonly projectId: string;
  /** In the order of the child's template. */
  readonly members: readonly string[];
  readonly outputNames: readonly string[];
  readonly memo: JsonObject;
  isFailed(member: string): boolean;
  reference(member: string): Value;
  /** `path` is the attribute's name and then the keys to follow. */
  attribute(member: string, path: readonly Value[]): Promise<Value>;
  /** The same attribute of each of these members. It is read once for all who pass the same array of members. */
  attributeOfEach(members: readonly string[], path: readonly Value[]): Promise<ListValue>;
  output(name: string): Promise<Value>;
}

/** A resource that is a child stack. It has no lifecycle of its own: the engine converges what `expand` returns. */
export interface CompositeType<P = JsonObject> extends TypeSchema<P> {
  readonly kind: 'composite';
  /** The type also has attributes that its schema does not list. */
  readonly openAttributes?: boolean;
  /** Runs before `expand` in an operation, to put in the memo what it needs from the cloud. It must not change the cloud. */
  prepare?(ctx: Context, properties: P): Promise<void>;
  /** Pure. Exact properties may hold unknown values. Throws `ResourceFailure` for what cannot be expanded. */
  expand(ctx: ExpandContext, properties: Draft<P>): Expansion;
  /** `path` is the attribute's name and then the keys to follow. Throws `ResourceFailure` for a wrong name. */
  attribute(child: ChildView, path: readonly Value[], properties: P): Promise<Value>;
  /**
   * For a group, whose child has no outputs of its own: the attribute paths that the child shows as outputs, given the
   * paths that the parent template reads.
   */
  childOutputs?(read: readonly (readonly Value[])[]): readonly (readonly Value[])[];
  /** The initial memo of an adopted resource, if the abandon data was not written by Brazier. */
  adopt?(entry: JsonObject): JsonObject;
  /** The value of `get_resource`, if it is not the child stack's id. */
  reference?(child: ChildView, properties: P): Promise<Json>;
}

export type CompositeDefinition<S extends Props> = Omit<
  CompositeType<PropsOf<S>>,
  'kind' | 'properties' | 'attributes'
> & {
  readonly properties: S;
  readonly attributes?: Readonly<Record<string, AttributeSchema>>;
};

export function defineComposite<S extends Props>(definition: CompositeDefinition<S>): CompositeType {
  return { kind: 'composite', attributes: {}, ...definition } as unknown as CompositeType;
}
