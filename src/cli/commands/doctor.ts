import { examineCloud } from '../../app/doctor/doctor.ts';
import type { DoctorReport, Finding, Verdict } from '../../app/doctor/report.ts';
import { openCloud } from '../../app/open-cloud.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT } from '../exit.ts';
import { columns } from '../render/table.ts';
import { bad, caution, count, faint, good, indent, paragraphs, section } from '../render/text.ts';
import { knownTypes } from './types.ts';

const MARKS: Readonly<Record<Verdict, string>> = { ok: good('✓'), note: caution('!'), problem: bad('✗') };

const lines = (findings: readonly (Finding & { readonly url?: string })[]): string =>
  columns(findings.map(({ verdict, name, detail, url }) => [MARKS[verdict], name, faint(url ?? ''), detail])).join(
    '\n',
  );

function renderTypes({ supported, unsupported }: DoctorReport['types']): string {
  const names = Object.keys(unsupported);
  const groups = [...new Set(Object.values(unsupported))].map((reason) => {
    const affected = names.filter((name) => unsupported[name] === reason);
    return `${MARKS.note}  ${reason}:\n${indent(affected.join('\n'), 5)}`;
  });
  const summary = `${supported.length} of ${count(supported.length + names.length, 'type')} can be used`;
  return [`${MARKS.ok}  ${summary}`, ...groups].join('\n');
}

function render(report: DoctorReport): string {
  const { sign_in, clock, endpoints, microversions, extensions } = report;
  if (!clock) return lines([sign_in]);
  const listed = (mark: string, label: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${mark}  ${label} ${names.join(', ')}`] : [];
  const inCatalog = endpoints.filter(({ url }) => url);
  const absent = endpoints.filter(({ url }) => !url).map(({ name }) => name);
  return paragraphs(
    lines([sign_in, clock]),
    section('Endpoints', [lines(inCatalog), ...listed(MARKS.note, 'not in the catalog:', absent)].join('\n')),
    section('Microversions', lines(microversions) || `${MARKS.ok}  none that Brazier uses is known to be missing`),
    section(
      'Neutron extensions',
      [...listed(MARKS.ok, 'present:', extensions.present), ...listed(MARKS.note, 'missing:', extensions.missing)].join(
        '\n',
      ),
    ),
    section('Quotas', lines(report.quotas)),
    section('Resource types', renderTypes(report.types)),
    section('Guarantees', lines(report.guarantees)),
    report.healthy ? good('No problem was found.') : bad('The problems marked ✗ need mending.'),
  );
}

export async function doctor(context: Context, options: FormatOptions): Promise<number> {
  const types = await knownTypes(context);
  const opened = await openCloud(context.settings);
  const report = await examineCloud(opened, types, context.clock).finally(() => opened.sandbox?.close());
  await context.report(options, report, () => render(report));
  return report.healthy ? EXIT.done : EXIT.failed;
}
