import type { Span } from '../value/value.ts';

/** A problem in the user's input. The CLI, the API and the dashboard render the same value. */
export interface Diagnostic {
  /** A `note` points out something that is often intended, so unlike a warning it does not fail `--strict`. */
  readonly severity: 'error' | 'warning' | 'note';
  /** Stable, in kebab case: `unknown-property`. */
  readonly code: string;
  readonly message: string;
  readonly span?: Span;
  readonly help?: string;
  /** For a problem in a nested stack: the names of the resources that lead to it, from the root down. */
  readonly resources?: readonly string[];
  /** The source line may hold a secret, so it is not shown. */
  readonly hideSource?: true;
}

/** A result, with everything found on the way to it. The value is the best that could be made of faulty input. */
export interface Checked<T> {
  readonly value: T;
  readonly diagnostics: readonly Diagnostic[];
}

export const isError = (diagnostic: Diagnostic): boolean => diagnostic.severity === 'error';
export const isNote = (diagnostic: Diagnostic): boolean => diagnostic.severity === 'note';

/** Carries diagnostics out of work that cannot go on without a value. */
export class TemplateError extends Error {
  override readonly name = 'TemplateError';
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super(
      diagnostics
        .filter(isError)
        .map(({ message }) => message)
        .join('; '),
    );
    this.diagnostics = diagnostics;
  }
}

/** The checked value, or a `TemplateError` if any error came with it. */
export function orThrow<T>({ value, diagnostics }: Checked<T>): T {
  if (diagnostics.some(isError)) throw new TemplateError(diagnostics);
  return value;
}
