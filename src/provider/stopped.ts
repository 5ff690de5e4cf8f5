/** Why a step has to end before it is done. */
export type StopCause =
  | 'timeout'
  | 'cancelled'
  | 'superseded'
  /** Another resource has failed. */
  | 'failure'
  /** Something that the step depends on was deleted to free an exclusive key. The operation repeats the step. */
  | 'postponed'
  /** The stored credential no longer works. The operation waits for a new one. */
  | 'parked'
  /** This worker is shutting down or has lost its lease. Another worker continues the operation. */
  | 'leaving';

/** Thrown into a step to end it for an outside reason. Handlers must let it pass. */
export class Stopped extends Error {
  override readonly name = 'Stopped';
  readonly why: StopCause;

  constructor(why: StopCause, message: string) {
    super(message);
    this.why = why;
  }
}
