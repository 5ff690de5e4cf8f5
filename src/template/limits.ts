/** Budgets that keep one template from stalling or exhausting the process. */
export interface Limits {
  /** Bytes of one template, environment or included file. */
  readonly fileBytes: number;
  /** Bytes of all files of one stack together. */
  readonly totalBytes: number;
  /** Levels of lists and maps inside each other. */
  readonly valueDepth: number;
  /** Values in one document once aliases are expanded, and in the result of one expression. */
  readonly valueNodes: number;
  /** Characters of a string that a function builds. */
  readonly stringLength: number;
  /** Levels of stacks below the root. */
  readonly nestingDepth: number;
  /** Resources under one root stack. */
  readonly resources: number;
  /** Sources that a stack keeps for its history. */
  readonly historySources: number;
  readonly yaqlSteps: number;
  /** For one match of a pattern that needs backtracking. */
  readonly patternMilliseconds: number;
}

export const DEFAULT_LIMITS: Limits = {
  fileBytes: 8 * 1024 * 1024,
  totalBytes: 32 * 1024 * 1024,
  valueDepth: 100,
  valueNodes: 1_000_000,
  stringLength: 16 * 1024 * 1024,
  nestingDepth: 10,
  resources: 20_000,
  historySources: 50,
  yaqlSteps: 1_000_000,
  patternMilliseconds: 100,
};
