import { type ReactNode, useState } from 'react';
import type { PlannedChange, PlanSummary } from '../../src/api/dashboard/protocol.ts';
import { Diagnostics } from '../components/diagnostics.tsx';
import { usePage } from '../components/table.tsx';
import { namedValues, Values } from '../components/values.tsx';
import { count, naturally, pathText } from '../lib/format.ts';
import type { Tone } from '../lib/status.ts';
import { DiffView } from './diff-view.tsx';

/** The last three leave the resource's object as it is in the cloud. */
type Action = Exclude<PlannedChange['action'], 'keep'> | 'move' | 'import' | 'redefine';
type Change = Omit<PlannedChange, 'action'> & { readonly action: Action };

/** The most drastic first. */
const TONES: Readonly<Record<Action, Tone>> = {
  delete: 'failed',
  replace: 'failed',
  forget: 'idle',
  update: 'warning',
  create: 'done',
  move: 'done',
  import: 'done',
  redefine: 'warning',
};
const ACTIONS = Object.keys(TONES) as Action[];

function actionOf({ action, movedFrom, importId, definitionChanges }: PlannedChange): Action | undefined {
  if (action !== 'keep') return action;
  if (movedFrom !== undefined) return 'move';
  return importId !== undefined ? 'import' : definitionChanges && 'redefine';
}

function notesOn(change: Change): [tone: Tone, text: string][] {
  const { cause, deleteFirst, stepAside, membersUnknown, dataLoss, downtime, irreversible, refusal, action } = change;
  const notes: [Tone, string | false | undefined][] = [
    ['done', change.movedFrom && `Moved from ${change.movedFrom}.`],
    ['done', change.importId && `Imported: the stack takes in ${change.importId}, which exists already.`],
    ['idle', change.notCompared?.length ? `Not compared: ${change.notCompared.join(', ')}.` : undefined],
    ['idle', cause && `Because ${cause}`],
    ['idle', action === 'forget' && 'It leaves the stack and stays in the cloud.'],
    ['idle', action === 'redefine' && 'Nothing changes in the cloud.'],
    [
      'idle',
      stepAside?.reversible &&
        `It ${stepAside.certainty} step aside for ${stepAside.for.join('.')}. A rollback can undo that.`,
    ],
    ['idle', deleteFirst && action === 'replace' && 'The old one is deleted before the new one is made.'],
    ['warning', membersUnknown && 'Its members depend on a value that is not known yet.'],
    ['failed', dataLoss && `Data loss: ${dataLoss}`],
    ['warning', downtime && `Downtime: ${downtime}`],
    ['warning', irreversible && `A rollback cannot undo this: ${irreversible}`],
    ['failed', refusal && `Not allowed: ${refusal}`],
  ];
  return notes.filter((note): note is [Tone, string] => !!note[1]);
}

function ChangeItem({ change, id }: { change: Change; id?: string }): ReactNode {
  const { action, certainty, path, type, differences, definitionChanges = [], properties } = change;
  const [open, setOpen] = useState(false);
  const isNew = action === 'create';
  return (
    <li>
      <span className="status" data-tone={TONES[action]}>
        {certainty === 'may' ? `may ${action}` : action}
      </span>
      <div>
        <b>{pathText(path)}</b> <span className="muted">{id ? `${type} ${id}` : type}</span>{' '}
        {isNew && Object.keys(properties).length > 0 && (
          <button type="button" className="link" aria-expanded={open} onClick={() => setOpen(!open)}>
            properties
          </button>
        )}
        {open && <Values values={namedValues(properties)} />}
        {(isNew ? [] : differences).map(({ property, diff, forcesReplacement, unknown }) => {
          const note = forcesReplacement ? `forces replacement${unknown ? ' if it differs' : ''}` : undefined;
          return <DiffView key={property} diff={diff} note={note} />;
        })}
        <DiffView diff={definitionChanges.flatMap(({ diff }) => diff)} />
        {notesOn(change).map(([tone, text]) => (
          <p key={text} data-tone={tone}>
            {text}
          </p>
        ))}
      </div>
    </li>
  );
}

/** What loses data comes first, so that it cannot hide on a later page. */
const urgency = ({ action, dataLoss, refusal }: Change): number => (dataLoss || refusal ? -1 : ACTIONS.indexOf(action));

export function PlanView({ plan }: { plan: PlanSummary }): ReactNode {
  const changes = plan.changes
    .flatMap((change): Change[] => {
      const action = actionOf(change);
      return action ? [{ ...change, action }] : [];
    })
    .sort((a, b) => urgency(a) - urgency(b) || naturally(pathText(a.path), pathText(b.path)));
  const [shown, more] = usePage(changes);
  const ofStack = plan.stackChanges ?? [];
  const instances = new Map<string, number>();
  for (const { path } of plan.changes) instances.set(pathText(path), (instances.get(pathText(path)) ?? 0) + 1);
  const kept = plan.changes.length - changes.length;
  const losses = changes.filter(({ dataLoss }) => dataLoss).length;
  return (
    <>
      <p className="summary">
        {ACTIONS.map((action) => {
          const number = changes.filter((change) => change.action === action).length;
          const text = `${number.toLocaleString('en')} to ${action}`;
          return (
            number > 0 && (
              <b key={action} data-tone={TONES[action]}>
                {text}
              </b>
            )
          );
        })}
        {changes.length === 0 && <b>No resource changes</b>}
        {kept > 0 && <span className="muted">{kept.toLocaleString('en')} unchanged</span>}
        {ofStack.length > 0 && <b data-tone="warning">{count(ofStack.length, 'change')} to the stack itself</b>}
        {losses > 0 && <b data-tone="failed">Data loss in {count(losses, 'resource')}</b>}
        {plan.action === 'continue' && <span>This carries on the unfinished operation.</span>}
      </p>
      <div className="scroll">
        <Diagnostics diagnostics={[...plan.warnings, ...(plan.notes ?? [])]} />
        <ul className="changes" aria-label="Planned changes">
          {shown.map((change) => (
            <ChangeItem
              key={JSON.stringify([change.path, change.action, change.physicalId])}
              change={change}
              id={instances.get(pathText(change.path)) === 1 ? undefined : change.physicalId}
            />
          ))}
        </ul>
        {more}
        {ofStack.length > 0 && (
          <section aria-label="Changes to the stack itself">
            <DiffView diff={ofStack.flatMap(({ diff }) => diff)} />
          </section>
        )}
      </div>
    </>
  );
}
