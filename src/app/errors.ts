export type RefusalKind =
  | 'stack-not-found'
  | 'resource-not-found'
  | 'not-found'
  | 'stack-exists'
  /** Another operation is running, and this one cannot supersede it. */
  | 'in-progress'
  /** The state of the stack or resource does not allow the request. */
  | 'not-supported'
  /** The stack has changed since the plan was made. Plan again. */
  | 'stale'
  /** Protection or another safeguard rules the change out. */
  | 'not-allowed'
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

/** Throws the engine's reason for refusing a request, if it has one. */
export function refuseFor(reason: { readonly kind: RefusalKind; readonly message: string } | undefined): void {
  if (reason) throw new Refusal(reason.kind, reason.message);
}

export const notSupported = (what: string): Refusal => new Refusal('not-supported', `${what} is not supported.`);
