/** A pattern that is not valid, or a match that ran out of time. */
export class PatternError extends Error {
  override readonly name = 'PatternError';
}

export class PatternTimeout extends PatternError {}
