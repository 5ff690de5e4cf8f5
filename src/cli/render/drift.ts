import { type Drift, isDrifted } from '../../app/model.ts';
import { renderDiff } from './differences.ts';
import { LOOKS } from './plan.ts';
import { renderPath } from './status.ts';
import { columns } from './table.ts';
import { caution, count, faint, good, indent, oneLine, paragraphs, section, strong } from './text.ts';

const MOST_NAMES = 3;

/** Resources with the same properties share a line, so that a large group takes only one. */
function renderNotCompared(drifts: readonly Drift[]): string {
  const paths = new Map<string, string[]>();
  for (const { path, kind, external, notCompared } of drifts) {
    const what =
      external && kind === 'none' ? 'anything but its existence, as it is external' : notCompared?.join(', ');
    if (what && !paths.get(what)?.push(renderPath(path))) paths.set(what, [renderPath(path)]);
  }
  const rows = Array.from(paths, ([what, names]) => {
    const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
    return [names.slice(0, MOST_NAMES).join(', ') + more, what];
  });
  return section('Not compared', columns(rows).join('\n'));
}

/** What a comparison found that is not drift, such as a stopped server. */
export function renderNotes(drifts: readonly Drift[]): string {
  const notes = drifts.flatMap(({ path, notes = [] }) =>
    notes.map((note) => `${caution('note')}: ${strong(renderPath(path))}: ${oneLine(note)}`),
  );
  return notes.join('\n');
}

export const renderDriftNotes = (drifts: readonly Drift[]): string =>
  paragraphs(renderNotCompared(drifts), renderNotes(drifts));

export function renderDrift(name: string, all: readonly Drift[]): string {
  const drifts = all.filter(isDrifted);
  if (drifts.length === 0) return paragraphs(renderDriftNotes(all), `${good('✓')} ${strong(name)} has not drifted.`);
  const headings = columns(
    drifts.map(({ kind, path, type, physicalId, external }) => {
      const { sign, style } = LOOKS[kind === 'deleted' ? 'delete' : 'update'];
      const outcome = style(`was ${kind}${external ? '; it is external, so a repair cannot bring it back' : ''}`);
      return [`${style(sign)} ${strong(renderPath(path))}`, faint(type), faint(physicalId), outcome];
    }),
  );
  const blocks = drifts.flatMap(({ differences }, at) => [
    headings[at],
    ...differences.map(({ diff }) => indent(renderDiff(diff), 4)),
  ]);
  const legend = drifts.some(({ differences }) => differences.length > 0)
    ? faint(' (in the stack → in the cloud)')
    : '';
  return paragraphs(
    indent(blocks.join('\n'), 2),
    renderDriftNotes(all),
    `Drift in ${count(drifts.length, 'resource')} of ${strong(name)}${legend}.`,
  );
}
