export type RefusalKind =
  | 'stack-not-found'
  | 'resource-not-found'
  | 'not-found'
  | 'stack-exists'
  /** Another operation is running, and this one cannot supersede it. */
  | 'in-progress'
  /** Not in the state that the stack or resource is in. */
  | 'not-supported'
  | 'immutable-parameter'
  | 'limit'
  | 'invalid';

/** A request that was turned down before anything changed. Faults in a template come as `TemplateError` instead. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly kind: RefusalKind;

  constructor(kind: RefusalKind, message: string) {
    super(message);
    this.kind = kind;
  }
}
