import type { ObjectEvidence, Recovery } from '../../app/discovery/recovery.ts';
import { renderPath } from './status.ts';
import { columns } from './table.ts';
import { caution, faint, indent, oneLine, paragraphs, section, strong } from './text.ts';

const renderObjects = (objects: readonly ObjectEvidence[]): string =>
  indent(columns(objects.map(({ physical_resource_id, evidence }) => [physical_resource_id, evidence])).join('\n'), 2);

function renderResource(
  { path, resource_type }: Recovery['missing' | 'ambiguous'][number],
  objects: readonly ObjectEvidence[],
): string {
  return [`${strong(renderPath(path))}  ${faint(resource_type)}`, renderObjects(objects)].filter(Boolean).join('\n');
}

const renderWarnings = ({ warnings }: Recovery): string =>
  warnings.map((warning) => `${caution('warning')}: ${oneLine(warning)}`).join('\n');

export function renderAmbiguous(recovery: Recovery): string {
  const resources = recovery.ambiguous.map((resource) => renderResource(resource, resource.candidates));
  return paragraphs(section('Ambiguous', resources.join('\n')), renderWarnings(recovery));
}

export function renderRecovery(recovery: Recovery): string {
  const { matches, missing, lost, leftovers } = recovery;
  const rows = (isListed: (by: string) => boolean): string =>
    columns(
      matches
        .filter(({ by }) => isListed(by))
        .map(({ path, physical_resource_id, evidence }) => [
          strong(renderPath(path)),
          faint(physical_resource_id),
          evidence,
        ]),
    ).join('\n');
  const isCertain = (by: string): boolean => by === 'label' || by === 'given';
  return paragraphs(
    section('Matched', rows(isCertain)),
    section(
      'Proposed by name or topology',
      rows((by) => !isCertain(by)),
    ),
    section(
      'Not found, and created anew unless you give --import PATH=ID',
      missing.map((resource) => renderResource(resource, [])).join('\n'),
    ),
    section(
      'Cannot come back',
      columns(lost.map(({ path, description }) => [strong(renderPath(path)), description])).join('\n'),
    ),
    section(
      'Labelled for this stack, but not in the template; left as they are',
      columns(
        leftovers.map(({ kind, physical_resource_id, evidence }) => [kind, faint(physical_resource_id), evidence]),
      ).join('\n'),
    ),
    renderWarnings(recovery),
  );
}
