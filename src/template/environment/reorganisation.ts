import type { Report } from '../diagnostics/report.ts';
import type { MapValue, StringValue } from '../value/value.ts';

/** The sections of an environment that are Brazier's own. Heat cannot read a file that has them. */
export const OWN_SECTIONS = ['moved', 'imports'] as const;

/** The entries of `moved` or `imports`. */
export function readPathSection(
  sections: MapValue,
  section: (typeof OWN_SECTIONS)[number],
  report: Report,
): [string, StringValue][] {
  const wanted = section === 'moved' ? 'the new path of' : 'the id of';
  return [...report.section(sections, section).entries].flatMap(([path, value]) => {
    const text = report.expect('string', value, `${wanted} "${path}" in "${section}"`);
    return text ? [[path, text] as [string, StringValue]] : [];
  });
}
