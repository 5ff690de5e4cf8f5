export const EXIT = { done: 0, failed: 1, badInput: 2, drift: 3, interrupted: 130 } as const;

/** The command line asks for something that cannot be done. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}
