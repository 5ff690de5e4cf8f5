import { type Difference, isChanged, type PlannedAction, type PlannedChange } from '../../app/model.ts';
import { renderDiff, renderValue } from './differences.ts';
import { renderPath } from './status.ts';
import { columns } from './table.ts';
import { bad, caution, count, drastic, faint, good, indent, oneLine, paragraphs, type Style, strong } from './text.ts';

type Action = Exclude<PlannedAction, 'keep'>;

export const LOOKS: Record<Action, { readonly sign: string; readonly style: Style; readonly done: string }> = {
  create: { sign: '+', style: good, done: 'be created' },
  update: { sign: '~', style: caution, done: 'be updated in place' },
  replace: { sign: '±', style: drastic, done: 'be replaced' },
  delete: { sign: '-', style: bad, done: 'be deleted' },
  forget: { sign: '/', style: faint, done: 'be left in the cloud' },
};

/** For a resource whose object stays as it is, while its definition changes. */
const REDEFINED = { sign: '*', style: caution };

function renderDefinitionChange({ property, before, after, diff }: Difference): string {
  const endangers = property === 'deletion_policy' && before !== 'Delete' && after === 'Delete';
  return renderDiff(diff, endangers ? bad('  from now on, removing it deletes it') : '');
}

function details(change: PlannedChange, withProperties: boolean): string[] {
  const note = (label: string, text: string | undefined): string[] => (text ? [`${label} ${oneLine(text)}`] : []);
  const values =
    change.action === 'create'
      ? Object.entries(withProperties ? change.properties : {}).map(
          ([name, value]) => `${oneLine(name)}: ${renderValue(value)}`,
        )
      : change.differences.map(({ diff, unknown, forcesReplacement }) => {
          const forces = drastic(unknown ? '  forces replacement if it differs' : '  forces replacement');
          return renderDiff(diff, forcesReplacement ? forces : '');
        });
  return [
    ...values,
    ...(change.definitionChanges ?? []).map(renderDefinitionChange),
    ...note(faint('because'), change.cause),
    ...(change.deleteFirst ? [faint('the old one is deleted before the new one is made')] : []),
    ...(change.membersUnknown ? [caution('its members depend on a value that is not known yet')] : []),
    ...note(bad('! data loss:'), change.dataLoss),
    ...note(caution('! downtime:'), change.downtime),
    ...note(caution('! a rollback cannot undo this:'), change.irreversible),
    ...note(bad('! not allowed:'), change.refusal),
  ];
}

/** "Changes to 2 parameters, 1 output." Empty if there are none. */
export function stackSummary(stackChanges: readonly Difference[]): string {
  const sections = stackChanges.map(({ property }) => /^(parameter|output)s\./.exec(property)?.[1] ?? 'setting');
  const counts = [...new Set(sections)].map((noun) => count(sections.filter((each) => each === noun).length, noun));
  return counts.length > 0 ? caution(`Changes to ${counts.join(', ')}.`) : '';
}

/** "2 to create, 1 to maybe replace, 4 unchanged" */
export function planSummary(changes: readonly PlannedChange[]): string {
  const parts = Object.entries(LOOKS).flatMap(([action, { style }]) => {
    const matching = changes.filter((change) => change.action === action);
    const unsure = matching.filter(({ certainty }) => certainty === 'may').length;
    const sure = matching.length - unsure;
    return [sure > 0 && style(`${sure} to ${action}`), unsure > 0 && style(`${unsure} to maybe ${action}`)].filter(
      Boolean,
    );
  });
  const redefined = changes.filter((change) => change.action === 'keep' && isChanged(change)).length;
  if (redefined > 0) parts.push(REDEFINED.style(`${redefined} to redefine`));
  if (parts.length === 0) return 'no resource changes';
  const kept = changes.length - changes.filter(isChanged).length;
  return [...parts, ...(kept > 0 ? [`${kept} unchanged`] : [])].join(', ');
}

export function outcomeOf({ action, certainty, nested, definitionChanges = [] }: PlannedChange): string {
  if (action !== 'keep')
    return `${certainty} ${nested && action === 'update' ? 'have its members changed' : LOOKS[action].done}`;
  const isExternal = definitionChanges.some(({ property }) => property === 'external_id');
  return isExternal
    ? 'will refer to an object that the stack does not manage'
    : 'will be redefined, without a change in the cloud';
}

export function renderChanges(all: readonly PlannedChange[], { properties = false } = {}): string {
  const changes = all.filter(isChanged);
  const instances = new Map<string, number>();
  for (const { path } of all) instances.set(renderPath(path), (instances.get(renderPath(path)) ?? 0) + 1);
  const headings = columns(
    changes.map((change) => {
      const { action, path, type, physicalId } = change;
      const { sign, style } = action === 'keep' ? REDEFINED : LOOKS[action];
      const id = physicalId && instances.get(renderPath(path)) !== 1 ? faint(` (${physicalId})`) : '';
      return [`${style(sign)} ${strong(renderPath(path))}${id}`, faint(type), style(outcomeOf(change))];
    }),
  );
  const blocks = changes.map((change, at) => [
    headings[at],
    ...details(change, properties).map((line) => indent(line, 4)),
  ]);
  return indent(blocks.flat().join('\n'), 2);
}

export const renderStackChanges = (stackChanges: readonly Difference[]): string =>
  indent(renderDiff(stackChanges.flatMap(({ diff }) => diff)), 2);

/** A sentence for each kind of harm in a plan. */
export function planAlerts(changes: readonly PlannedChange[]): string[] {
  const having = (key: 'dataLoss' | 'downtime' | 'refusal'): number => changes.filter((change) => change[key]).length;
  const alerts = [
    having('dataLoss') > 0 && bad(`Data loss in ${count(having('dataLoss'), 'resource')}.`),
    having('downtime') > 0 && caution(`Downtime in ${count(having('downtime'), 'resource')}.`),
    having('refusal') > 0 && bad(`${count(having('refusal'), 'change')} not allowed.`),
  ];
  return alerts.filter((alert) => alert !== false);
}

/** The last line of a plan. */
export function renderPlanSummary(
  name: string,
  changes: readonly PlannedChange[],
  stackChanges: readonly Difference[] = [],
): string {
  const counts = `Plan for ${strong(oneLine(name))}: ${planSummary(changes)}.`;
  return [counts, ...planAlerts(changes), stackSummary(stackChanges)].join(' ').trimEnd();
}

export function renderPlan(
  name: string,
  changes: readonly PlannedChange[],
  { properties, stackChanges = [] }: { properties?: boolean; stackChanges?: readonly Difference[] } = {},
): string {
  return paragraphs(
    renderChanges(changes, { properties }),
    renderStackChanges(stackChanges),
    renderPlanSummary(name, changes, stackChanges),
  );
}
