import { type Checked, type Diagnostic, isError } from '../../template/diagnostics/diagnostic.ts';

const MAX_PER_SEVERITY = 500;
const MAX_PER_PLACE = 12;

export const placeOf = ({ code, span }: Diagnostic): string => `${code} ${span?.file}:${span?.line}:${span?.column}`;

/**
 * The key by which duplicates are dropped. It leaves out resource names and numbers, because a group's members all fail
 * in the same place and their messages differ only in those.
 */
function duplicateKey({ severity, code, message, span }: Diagnostic): string {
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
      const reported = this.#messages.get(placeOf(diagnostic)) ?? new Set<string>();
      const key = duplicateKey(diagnostic);
      const isPlaceFull = diagnostic.span && reported.size >= MAX_PER_PLACE;
      if (reported.has(key) || isPlaceFull || this.#counts[diagnostic.severity]++ >= MAX_PER_SEVERITY) continue;
      this.#messages.set(placeOf(diagnostic), reported.add(key));
      this.all.push(path.length > 0 ? { ...diagnostic, resources: path } : diagnostic);
      this.overLimit ||= this.#counts.error >= MAX_PER_SEVERITY;
    }
  }

  /**
   * Adds only diagnostics for places that have none yet. Most errors in functions were already reported, with a
   * clearer message, when the template was bound. Errors are given `severity`, unless a limit was exceeded.
   */
  addUnlessReported(
    diagnostics: readonly Diagnostic[],
    severity: Diagnostic['severity'],
    path: readonly string[],
  ): void {
    const unreported = diagnostics.filter((diagnostic) => !this.#messages.has(placeOf(diagnostic)));
    const takesSeverity = (diagnostic: Diagnostic): boolean =>
      isError(diagnostic) && diagnostic.code !== 'limit-exceeded';
    this.add(
      unreported.map((diagnostic) => (takesSeverity(diagnostic) ? { ...diagnostic, severity } : diagnostic)),
      path,
    );
  }

  take<T>({ value, diagnostics }: Checked<T>, path?: readonly string[]): T {
    this.add(diagnostics, path);
    return value;
  }
}
