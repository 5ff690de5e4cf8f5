import { type Checked, type Diagnostic, isError } from '../../template/diagnostics/diagnostic.ts';

const MOST = 500;
const MOST_IN_ONE_PLACE = 12;

export const placeOf = ({ code, span }: Diagnostic): string => `${code} ${span?.file}:${span?.line}:${span?.column}`;

/**
 * A diagnostic without its names and numbers. A group's members all fail in the same place, and differ only in those.
 */
function gistOf({ severity, code, message, span }: Diagnostic): string {
  const text = message.replace(/^resources\.[^:]*: /, '');
  return severity + (span && code !== 'missing-property' ? text.replace(/\d+/g, '') : text);
}

/** The diagnostics of a whole tree of stacks, each once however often its template is used. */
export class DiagnosticSet {
  readonly all: Diagnostic[] = [];
  /** A limit was exceeded, or there are too many errors to report. Planning stops. */
  overLimit = false;
  readonly #messages = new Map<string, Set<string>>();
  readonly #counts = { error: 0, warning: 0, note: 0 };

  get failed(): boolean {
    return this.#counts.error > 0;
  }

  /** `path` names the resources that lead to the nested stack in which the diagnostics arose. */
  add(diagnostics: readonly Diagnostic[], path: readonly string[] = []): void {
    for (const diagnostic of diagnostics) {
      const isOfLimit = diagnostic.code === 'limit-exceeded' && isError(diagnostic);
      if (isOfLimit && this.overLimit) continue;
      this.overLimit ||= isOfLimit;
      const told = this.#messages.get(placeOf(diagnostic)) ?? new Set<string>();
      const gist = gistOf(diagnostic);
      const crowded = diagnostic.span && told.size >= MOST_IN_ONE_PLACE;
      if (told.has(gist) || crowded || this.#counts[diagnostic.severity]++ >= MOST) continue;
      this.#messages.set(placeOf(diagnostic), told.add(gist));
      this.all.push(path.length > 0 ? { ...diagnostic, resources: path } : diagnostic);
      this.overLimit ||= this.#counts.error >= MOST;
    }
  }

  /**
   * Adds only diagnostics for places that have none yet. Binding reports most faults in functions first, in better
   * words.
   */
  addUnlessReported(
    diagnostics: readonly Diagnostic[],
    severity: Diagnostic['severity'],
    path: readonly string[],
  ): void {
    const news = diagnostics.filter((diagnostic) => !this.#messages.has(placeOf(diagnostic)));
    const isWeighed = (diagnostic: Diagnostic): boolean => isError(diagnostic) && diagnostic.code !== 'limit-exceeded';
    this.add(
      news.map((diagnostic) => (isWeighed(diagnostic) ? { ...diagnostic, severity } : diagnostic)),
      path,
    );
  }

  take<T>({ value, diagnostics }: Checked<T>, path?: readonly string[]): T {
    this.add(diagnostics, path);
    return value;
  }
}
