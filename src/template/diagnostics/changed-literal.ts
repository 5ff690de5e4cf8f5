import { pythonText } from '../value/python.ts';
import type { Value } from '../value/value.ts';
import type { Report } from './report.ts';

/** What a value is used as. In `data`, such as metadata, a boolean stays a boolean but a number may be meant as text. */
export type Use = 'text' | 'number' | 'data';

function changes(value: Value, use: Use): boolean {
  if (!('written' in value) || value.written === undefined) return false;
  if (value.kind === 'boolean') return use === 'text';
  // As a number, `1.10` is what its author meant, but `0755` is probably not.
  return use !== 'number' || Number(value.written.replaceAll('_', '')) !== Number(value.value);
}

/** Notes each unquoted scalar in `value` that does not keep its spelling: `1.10` becomes "1.1", and `no` "False". */
export function noteChangedLiterals(
  value: Value,
  use: Use,
  report: Report,
  options: { readonly secret?: boolean; readonly hideSource?: boolean } = {},
): void {
  if (value.kind === 'list' || value.kind === 'map') {
    const items = value.kind === 'list' ? value.items : value.entries.values();
    for (const item of items) noteChangedLiterals(item, use, report, options);
  } else if (changes(value, use) && 'written' in value) {
    const secret = options.secret || value.secret;
    const type = value.kind === 'boolean' ? 'a boolean' : 'a number';
    report.add({
      severity: 'note',
      code: 'unquoted-value',
      message: secret
        ? `this hidden value is not quoted, so it is read as ${type} and its spelling changes`
        : `${value.written} is not quoted, so it is read as ${type} and becomes "${pythonText(value)}"`,
      span: value.span,
      help: 'put it in quotes to keep it as written',
      ...((secret || options.hideSource) && { hideSource: true }),
    });
  }
}
