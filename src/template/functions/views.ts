import type { Span, Value } from '../value/value.ts';

// What functions can see of the resources around them.

export type DeletionPolicy = 'Delete' | 'Retain' | 'Snapshot';

/** How functions see a stack's resources. Any answer may be unknown. */
export interface ResourceView {
  /** For `get_resource` and `Ref`. */
  reference(resource: string): Value;
  /** `path` is the attribute's name and then the keys to follow; an empty path asks for a map of all attributes. */
  attribute(resource: string, path: readonly Value[], span?: Span): Value;
  /** For `Fn::GetAZs`: a list of names. Without it the answer is unknown. */
  availabilityZones?(): Value;
}

/** What `resource_facade` shows a nested template of the resource that it stands for. */
export interface Facade {
  readonly metadata: Value;
  readonly updatePolicy: Value;
  readonly deletionPolicy: DeletionPolicy;
}
