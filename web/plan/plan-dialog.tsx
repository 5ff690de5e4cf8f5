import { type ReactNode, type SyntheticEvent, useState } from 'react';
import type { Diagnostic, PlanRequest, PlanResponse, StackView } from '../../src/api/dashboard/protocol.ts';
import { Diagnostics } from '../components/diagnostics.tsx';
import { Dialog } from '../components/dialog.tsx';
import { ErrorNotice, Loading, Notice } from '../components/states.tsx';
import { request } from '../lib/api.ts';
import { count } from '../lib/format.ts';
import { useLoad, useTask } from '../lib/use-load.ts';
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
  const [revised, setRevised] = useState<PlanResponse>();
  const [typed, setTyped] = useState('');
  const task = useTask();
  const ask = async (approved?: string, signal?: AbortSignal): Promise<PlanResponse> => {
    const outcome = await request<PlanResponse>('plan', { body: { ...planRequest, approved }, signal });
    if (outcome.kind === 'faulty') onInvalid?.(outcome.diagnostics);
    if (outcome.kind === 'started') onStarted(outcome.stack);
    return outcome;
  };
  const first = useLoad('plan', (signal) => ask(undefined, signal));
  const outcome = revised ?? first.value;
  const offer = outcome?.kind === 'planned' ? outcome.offer : undefined;
  const verb = planRequest.stack ? VERBS[planRequest.kind] : 'Create';
  const isDelete = planRequest.kind === 'delete';
  const isDestructive = isDelete || (offer?.destructive ?? 0) > 0;

  const approve = (event: SyntheticEvent): void => {
    event.preventDefault();
    task.run(async () => setRevised(await ask(offer?.digest)));
  };
  return (
    <Dialog title={`${verb} ${name}`} onClose={onClose}>
      {first.busy && <Loading what="Planning" />}
      {revised?.kind === 'planned' && (
        <Notice tone="warning">
          Things have changed since the plan was made, so nothing was started. Here is the new plan.
        </Notice>
      )}
      {offer?.isDraftStale && (
        <Notice tone="warning">
          The stack was changed after this draft was begun. This plan may undo that change.
        </Notice>
      )}
      {outcome?.kind === 'faulty' && <Diagnostics diagnostics={outcome.diagnostics} />}
      {offer && <PlanView offer={offer} />}
      <ErrorNotice error={first.error} retry={first.isRetryable ? first.reload : undefined} />
      <ErrorNotice error={task.error} />
      <form className="bar" onSubmit={approve}>
        <div className="grow">
          {offer && isDelete && (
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
          {offer && isDestructive && !isDelete && (
            <span data-tone="failed">This can destroy {count(offer.destructive, 'resource')}.</span>
          )}
        </div>
        <button type="button" onClick={onClose}>
          Back
        </button>
        <button
          type="submit"
          className={isDestructive ? 'danger' : 'primary'}
          disabled={!offer || (isDelete && typed !== name)}
          aria-busy={task.busy}
        >
          {verb} stack
        </button>
      </form>
    </Dialog>
  );
}
