import { type ReactNode, type SyntheticEvent, useState } from 'react';
import type {
  ApplyResponse,
  Diagnostic,
  PlanRequest,
  PlanResponse,
  StackView,
} from '../../src/api/dashboard/protocol.ts';
import { Diagnostics } from '../components/diagnostics.tsx';
import { Dialog } from '../components/dialog.tsx';
import { ErrorNotice, Loading, Notice } from '../components/states.tsx';
import { request } from '../lib/api.ts';
import { count, dateTime } from '../lib/format.ts';
import { useLoad, useTask } from '../lib/use-load.ts';
import { MoveChoices, type Moves } from './move-choices.tsx';
import { PlanView } from './plan-view.tsx';

interface PlanDialogProps {
  readonly name: string;
  readonly planRequest: PlanRequest;
  /** Shows a template's errors somewhere else than in the dialog. */
  onInvalid?(diagnostics: readonly Diagnostic[]): void;
  onStarted(stack: StackView): void;
  onClose(): void;
}

const VERBS = { change: 'Update', delete: 'Delete', rollback: 'Roll back', repair: 'Repair' };

const takeFocus = (element: HTMLElement | null): void => element?.focus();

/** Shows what a change will do, and starts it once that is approved. */
export function PlanDialog({ name, planRequest, onInvalid, onStarted, onClose }: PlanDialogProps): ReactNode {
  const [staleReason, setStaleReason] = useState<string>();
  const [typed, setTyped] = useState('');
  const task = useTask();
  const [moves, setMoves] = useState<Moves>({});
  const load = useLoad(JSON.stringify(moves), async (signal) => {
    const answer = await request<PlanResponse>('plan', { body: { ...planRequest, moves }, signal });
    if (answer.kind === 'invalid') onInvalid?.(answer.diagnostics);
    return answer;
  });
  const response = load.busy || load.error ? undefined : load.value;
  const plan = response?.kind === 'planned' ? response.plan : undefined;
  const isReady = plan?.approval !== undefined;
  const verb = planRequest.stack ? VERBS[planRequest.kind] : 'Create';
  const isDelete = planRequest.kind === 'delete';
  const isDestructive = isDelete || (plan?.destructive ?? 0) > 0;

  const approve = (event: SyntheticEvent): void => {
    event.preventDefault();
    task.run(async () => {
      const answer = await request<ApplyResponse>('apply', { body: plan?.approval });
      if (answer.kind === 'started') return onStarted(answer.stack);
      setStaleReason(answer.reason);
      setTyped('');
      load.reload();
    });
  };
  return (
    <Dialog title={`${verb} ${name}`} onClose={onClose}>
      {staleReason && <Notice tone="warning">{staleReason} Nothing was started. Here is a new plan.</Notice>}
      {load.busy && <Loading what="Planning" />}
      {plan?.supersedes && (
        <Notice tone="warning">
          This takes the place of the {plan.supersedes.operation} that {plan.supersedes.user ?? 'a signal'} started on{' '}
          {dateTime(plan.supersedes.time)}, which is still running.
        </Notice>
      )}
      {plan?.isDraftStale && (
        <Notice tone="warning">
          The stack was changed after this draft was begun. This plan may undo that change.
        </Notice>
      )}
      {response?.kind === 'invalid' && <Diagnostics diagnostics={response.diagnostics} />}
      {planRequest.kind === 'change' && !load.busy && (
        <MoveChoices suggested={plan?.suggestedMoves} chosen={moves} onChange={setMoves} />
      )}
      {plan && <PlanView plan={plan} />}
      <ErrorNotice error={load.error} retry={load.isRetryable ? load.reload : undefined} />
      <ErrorNotice error={task.error} />
      <form className="bar" onSubmit={approve}>
        <div className="grow">
          {plan && !isReady && (
            <span data-tone="failed">This plan cannot be applied, because a change in it is not allowed.</span>
          )}
          {isReady && isDelete && (
            <label>
              Type the stack's name to delete it
              <input
                ref={takeFocus}
                value={typed}
                autoComplete="off"
                spellCheck={false}
                onChange={({ target }) => setTyped(target.value)}
              />
            </label>
          )}
          {isReady && isDestructive && !isDelete && (
            <span data-tone="failed">This can destroy {count(plan.destructive, 'resource')}.</span>
          )}
        </div>
        <button type="button" onClick={onClose}>
          Back
        </button>
        <button
          type="submit"
          className={isDestructive ? 'danger' : 'primary'}
          disabled={!isReady || (isDelete && typed !== name)}
          aria-busy={task.busy}
        >
          {verb} stack
        </button>
      </form>
    </Dialog>
  );
}
