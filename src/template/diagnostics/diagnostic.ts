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

/** A result and its diagnostics. With errors the value is a best effort, so that checking can go on. */
export interface Checked<T> {
  readonly value: T;
  readonly diagnostics: readonly Diagnostic[];
}

export const isError = (diagnostic: Diagnostic): boolean => diagnostic.severity === 'error';
export const isNote = (diagnostic: Diagnostic): boolean => diagnostic.severity === 'note';

/** Thrown, with the diagnostics, by code that cannot go on with a faulty template. */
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
