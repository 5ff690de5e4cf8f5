import type { Plan } from '../../app/model.ts';
import { type Difference, isChanged, type PlannedAction, type PlannedChange } from '../../app/model.ts';
import { renderDiff, renderValue } from './differences.ts';
import { renderPath } from './status.ts';
import { columns } from './table.ts';
import {
  bad,
  caution,
  count,
  drastic,
  faint,
  good,
  indent,
  oneLine,
  paragraphs,
  type Style,
  shellQuoted,
  strong,
} from './text.ts';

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

const MOVED = { sign: '>', style: good };
const IMPORTED = { sign: '<', style: good };

const isNewReference = ({ definitionChanges = [] }: PlannedChange): boolean =>
  definitionChanges.some(({ property }) => property === 'external_id');

const isReorganised = ({ movedFrom, importId }: PlannedChange): boolean => (movedFrom ?? importId) !== undefined;

/** An adopted object's drift changes nothing, but the user should see it. */
export const isShown = (change: PlannedChange): boolean => isChanged(change) || change.drift !== undefined;

function lookOf({ action, movedFrom, importId }: PlannedChange): { sign: string; style: Style } {
  if (action !== 'keep') return LOOKS[action];
  return movedFrom !== undefined ? MOVED : importId !== undefined ? IMPORTED : REDEFINED;
}

function renderDefinitionChange({ property, before, after, diff }: Difference): string {
  const endangers = property === 'deletion_policy' && before !== 'Delete' && after === 'Delete';
  return renderDiff(diff, endangers ? bad('  from now on, removing it deletes it') : '');
}

function stepAsideLines({ path, stepAside }: PlannedChange): string[] {
  if (!stepAside) return [];
  const whom = stepAside.for.join('.') === path.join('.') ? 'its replacement' : stepAside.for.join('.');
  const verb = stepAside.how === 'release' ? 'step aside' : 'be deleted first';
  return [`it ${stepAside.certainty} ${verb} for ${whom}${stepAside.reversible ? '; a rollback can undo that' : ''}`];
}

function details(change: PlannedChange, withProperties: boolean): string[] {
  const note = (label: string, text: string | undefined): string[] => (text ? [`${label} ${oneLine(text)}`] : []);
  const values =
    change.action === 'create'
      ? Object.entries(withProperties ? change.properties : {}).map(
          ([name, value]) =>
            `${oneLine(name)}: ${renderValue(value, new Map(Object.entries(change.exactProperties ?? {})).get(name))}`,
        )
      : change.differences.map(({ diff, unknown, forcesReplacement }) => {
          const forces = drastic(unknown ? '  forces replacement if it differs' : '  forces replacement');
          return renderDiff(diff, forcesReplacement ? forces : '');
        });
  return [
    ...values,
    ...(change.definitionChanges ?? []).map(renderDefinitionChange),
    ...(change.drift ?? []).map(({ diff }) => renderDiff(diff, faint('  (in the template → in the cloud)'))),
    ...note(faint('not compared:'), change.notCompared?.join(', ')),
    ...note(faint('because'), change.cause),
    ...stepAsideLines(change).map((line) => faint(line)),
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
  const [moved, imported] = (['movedFrom', 'importId'] as const).map(
    (key) => changes.filter((change) => change[key] !== undefined).length,
  );
  if (imported) parts.unshift(IMPORTED.style(`${imported} to import`));
  if (moved) parts.unshift(MOVED.style(`${moved} to move`));
  const inRecordOnly = changes.filter(
    (change) => change.action === 'keep' && isChanged(change) && !isReorganised(change),
  );
  const referred = inRecordOnly.filter(isNewReference).length;
  const redefined = inRecordOnly.length - referred;
  if (referred > 0) parts.push(REDEFINED.style(`${referred} to refer to`));
  if (redefined > 0) parts.push(REDEFINED.style(`${redefined} to redefine`));
  if (parts.length === 0) return 'no resource changes';
  const kept = changes.length - changes.filter(isChanged).length;
  return [...parts, ...(kept > 0 ? [`${kept} unchanged`] : [])].join(', ');
}

export function outcomeOf(change: PlannedChange): string {
  const { action, movedFrom, importId } = change;
  if (!isReorganised(change)) return outcomeInPlace(change);
  const arrival = movedFrom === undefined ? `will be imported from ${importId}` : `will be moved from ${movedFrom}`;
  return action === 'keep' ? arrival : `${arrival}, and ${outcomeInPlace(change)}`;
}

function outcomeInPlace(change: PlannedChange): string {
  const { action, certainty, nested, drift } = change;
  if (drift) return 'will be adopted as it is, and differs from the template';
  if (action !== 'keep')
    return `${certainty} ${nested && action === 'update' ? 'have its members changed' : LOOKS[action].done}`;
  return isNewReference(change)
    ? 'will refer to an object that the stack does not manage'
    : 'will be redefined, without a change in the cloud';
}

export function renderChanges(all: readonly PlannedChange[], { properties = false } = {}): string {
  const changes = all.filter(isShown);
  const instances = new Map<string, number>();
  for (const { path } of all) instances.set(renderPath(path), (instances.get(renderPath(path)) ?? 0) + 1);
  const headings = columns(
    changes.map((change) => {
      const { path, type, physicalId } = change;
      const { sign, style } = lookOf(change);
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

const MOST_PENDING = 10;

/** The moves that would keep what a plan deletes, and the changes that its targets leave for later. */
export function renderAdvice({ suggestedMoves = [], pending }: Plan): string {
  const flags = (certain: boolean): string =>
    suggestedMoves
      .filter((move) => move.certain === certain)
      .map(({ from, to }) => `  ${strong(`--move ${shellQuoted(`${from.join('/')}=${to.join('/')}`)}`)}`)
      .join('\n');
  const [sure, unsure] = [flags(true), flags(false)];
  return paragraphs(
    sure && `${caution('Renamed?')} To keep the objects instead of making new ones, add --detect-moves, or:\n${sure}`,
    unsure && `These may be renames too, but they are ambiguous or differ. Add those that are:\n${unsure}`,
    pending && `${caution('Left for later:')} ${renderPending(pending)}`,
  );
}

export function renderPending(paths: readonly string[]): string {
  const more = paths.length - MOST_PENDING;
  return oneLine(paths.slice(0, MOST_PENDING).join(', ')) + (more > 0 ? ` and ${more} more` : '');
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
