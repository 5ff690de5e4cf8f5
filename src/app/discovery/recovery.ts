export interface RecoverOptions {
  /** Ids by path, for the resources whose object is not found or not certain. */
  readonly imports?: Readonly<Record<string, string>>;
  /** The paths of resources that get a new object, whatever is found for them. */
  readonly create?: readonly string[];
  /** Match objects without a label by name even though others of the stack have labels, as after a move from Heat. */
  readonly matchNames?: boolean;
}

/** A resource of the template that is being recovered. */
export interface RecoveredResource {
  /** Resource names from the root stack down. */
  readonly path: readonly string[];
  readonly resource_type: string;
}

/** An object in the cloud, and what speaks for it or against it. */
export interface ObjectEvidence {
  readonly physical_resource_id: string;
  readonly evidence: string;
}

/** How the resources of a lost stack's template match the objects of the project. */
export interface Recovery {
  /**
   * Give these to `propose`, as the option `imports`, to rebuild the stack. Absent while a resource is ambiguous, because
   * that resource would then be created a second time.
   */
  readonly imports?: Readonly<Record<string, string>>;
  /** Only `label` is proof. `given` is an id that the caller gave. */
  readonly matches: readonly (RecoveredResource &
    ObjectEvidence & { readonly by: 'label' | 'name' | 'topology' | 'given' })[];
  /** Resources that several objects fit, that share their object with another, or that an object only nearly fits. */
  readonly ambiguous: readonly (RecoveredResource & { readonly candidates: readonly ObjectEvidence[] })[];
  /** Resources without an object, which would be created. */
  readonly missing: readonly RecoveredResource[];
  /** What only the state held, such as a generated password. */
  readonly lost: readonly (RecoveredResource & { readonly description: string })[];
  /** Objects with this stack's label that fit no resource of the template. They are left as they are. */
  readonly leftovers: readonly (ObjectEvidence & { readonly kind: string })[];
  /** What could not be read. */
  readonly warnings: readonly string[];
}
