import type { Drift, PlannedAction, PlannedChange } from '../../app/model.ts';
import { renderDifference, renderValue } from './differences.ts';
import { renderPath } from './status.ts';
import { columns } from './table.ts';
import { bad, caution, count, drastic, faint, good, indent, oneLine, paragraphs, type Style, strong } from './text.ts';

type Action = Exclude<PlannedAction, 'keep'>;

const LOOKS: Record<Action, { readonly sign: string; readonly style: Style; readonly done: string }> = {
  create: { sign: '+', style: good, done: 'be created' },
  update: { sign: '~', style: caution, done: 'be updated in place' },
  replace: { sign: '±', style: drastic, done: 'be replaced' },
  delete: { sign: '-', style: bad, done: 'be deleted' },
  forget: { sign: '/', style: faint, done: 'be left in the cloud' },
};

const isChange = (change: PlannedChange): change is PlannedChange & { action: Action } => change.action !== 'keep';

function details(change: PlannedChange, withProperties: boolean): string[] {
  const note = (label: string, text: string | undefined): string[] => (text ? [`${label} ${oneLine(text)}`] : []);
  const values =
    change.action === 'create'
      ? Object.entries(withProperties ? change.properties : {}).map(
          ([name, value]) => `${oneLine(name)}: ${renderValue(value)}`,
        )
      : change.differences.map(({ property, before, after, unknown, forcesReplacement }) => {
          const forces = drastic(unknown ? '  forces replacement if it differs' : '  forces replacement');
          return renderDifference(property, before, after, forcesReplacement ? forces : '');
        });
  return [
    ...values,
    ...note(faint('because'), change.cause),
    ...(change.deleteFirst ? [faint('the old one is deleted before the new one is made')] : []),
    ...(change.membersUnknown ? [caution('its members depend on a value that is not known yet')] : []),
    ...note(bad('! data loss:'), change.dataLoss),
    ...note(caution('! downtime:'), change.downtime),
    ...note(caution('! a rollback cannot undo this:'), change.irreversible),
    ...note(bad('! not allowed:'), change.refusal),
  ];
}

/** "2 to create, 1 to replace (1 only maybe), 4 unchanged" */
export function planSummary(changes: readonly PlannedChange[]): string {
  const parts = Object.entries(LOOKS).flatMap(([action, { style }]) => {
    const matching = changes.filter((change) => change.action === action);
    const unsure = matching.filter(({ certainty }) => certainty === 'may').length;
    const sure = matching.length - unsure;
    return [sure > 0 && style(`${sure} to ${action}`), unsure > 0 && style(`${unsure} to maybe ${action}`)].filter(
      Boolean,
    );
  });
  if (parts.length === 0) return 'no resource changes';
  const kept = changes.length - changes.filter(isChange).length;
  return [...parts, ...(kept > 0 ? [`${kept} unchanged`] : [])].join(', ');
}

export function renderChanges(all: readonly PlannedChange[], { properties = false } = {}): string {
  const changes = all.filter(isChange);
  const headings = columns(
    changes.map(({ action, certainty, path, type, nested }) => {
      const { sign, style, done } = LOOKS[action];
      const outcome = nested && action === 'update' ? 'have its members changed' : done;
      return [`${style(sign)} ${strong(renderPath(path))}`, faint(type), style(`${certainty} ${outcome}`)];
    }),
  );
  const blocks = changes.map((change, at) => [
    headings[at],
    ...details(change, properties).map((line) => indent(line, 4)),
  ]);
  return indent(blocks.flat().join('\n'), 2);
}

export function renderPlan(
  name: string,
  changes: readonly PlannedChange[],
  options?: { properties?: boolean },
): string {
  const having = (key: 'dataLoss' | 'downtime' | 'refusal'): number => changes.filter((change) => change[key]).length;
  const alerts = [
    having('dataLoss') > 0 && bad(`Data loss in ${count(having('dataLoss'), 'resource')}.`),
    having('downtime') > 0 && caution(`Downtime in ${count(having('downtime'), 'resource')}.`),
    having('refusal') > 0 && bad(`${count(having('refusal'), 'change')} not allowed.`),
  ];
  const summary = [`Plan for ${strong(oneLine(name))}: ${planSummary(changes)}.`, ...alerts].filter(Boolean).join(' ');
  return paragraphs(renderChanges(changes, options), summary);
}

export function renderDrift(name: string, drifts: readonly Drift[]): string {
  if (drifts.length === 0) return `${good('✓')} ${strong(name)} has not drifted.`;
  const headings = columns(
    drifts.map(({ kind, path, type, physicalId }) => {
      const { sign, style } = LOOKS[kind === 'deleted' ? 'delete' : 'update'];
      return [`${style(sign)} ${strong(renderPath(path))}`, faint(type), faint(physicalId), style(`was ${kind}`)];
    }),
  );
  const blocks = drifts.flatMap(({ differences }, at) => [
    headings[at],
    ...differences.map(({ property, expected, actual }) => indent(renderDifference(property, expected, actual), 4)),
  ]);
  const legend = drifts.some(({ differences }) => differences.length > 0)
    ? faint(' (in the stack → in the cloud)')
    : '';
  return paragraphs(
    indent(blocks.join('\n'), 2),
    `Drift in ${count(drifts.length, 'resource')} of ${strong(name)}${legend}.`,
  );
}
