export type StopCause =
  | 'timeout'
  | 'cancelled'
  | 'superseded'
  /** Another resource has failed. */
  | 'failure'
  /** Something that the step rests on was deleted to make room. The operation repeats the step. */
  | 'postponed'
  /** The stored credential is of no use. */
  | 'parked'
  /** This worker is leaving, or can no longer write. The operation stays as it is, for the next. */
  | 'leaving';

/** Unwinds steps that must end for a reason that is not their own. */
export class Stopped extends Error {
  override readonly name = 'Stopped';
  readonly why: StopCause;

  constructor(why: StopCause, message: string) {
    super(message);
    this.why = why;
  }
}
