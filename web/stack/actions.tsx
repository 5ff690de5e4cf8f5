import { type ReactNode, useState } from 'react';
import type { Action } from '../../src/api/dashboard/protocol.ts';
import { Dialog } from '../components/dialog.tsx';
import { ErrorNotice } from '../components/states.tsx';
import { request, stackPath } from '../lib/api.ts';
import { hrefOf } from '../lib/route.ts';
import { useTask } from '../lib/use-load.ts';
import { PlanDialog } from '../plan/plan-dialog.tsx';
import type { LiveStack } from './live.ts';

interface Question {
  readonly verb: string;
  readonly text: string;
  readonly answers: readonly (readonly [Action, label: string])[];
}

const QUESTIONS = {
  cancel: {
    verb: 'Cancel the operation on',
    text: 'Stopping leaves the resources as they are now. Rolling back returns to the last template that was applied in full, and deletes what this operation made.',
    answers: [
      ['cancel-and-roll-back', 'Stop and roll back'],
      ['cancel', 'Stop'],
    ],
  },
  continue: {
    verb: 'Continue',
    text: 'The operation goes on from where it stopped, with your credentials and a fresh time-out.',
    answers: [['continue', 'Continue']],
  },
  suspend: {
    verb: 'Suspend',
    text: 'Its servers stop until it is resumed. Nothing is deleted.',
    answers: [['suspend', 'Suspend stack']],
  },
  resume: { verb: 'Resume', text: 'Its servers run again.', answers: [['resume', 'Resume stack']] },
} satisfies Record<string, Question>;

function Ask({
  live: { stack },
  question,
  onClose,
}: {
  live: LiveStack;
  question: Question;
  onClose(): void;
}): ReactNode {
  const task = useTask();
  const mayRollBack = /^(CREATE|UPDATE|RESTORE)_/.test(stack.stack_status);
  const answers = question.answers.filter(([action]) => action !== 'cancel-and-roll-back' || mayRollBack);
  const act = (action: Action): void =>
    task.run(() =>
      request(stackPath(stack.id, '/action'), {
        body: { action, operation: stack.running?.id, revision: stack.revision ?? 0 },
      }).then(onClose),
    );
  return (
    <Dialog title={`${question.verb} ${stack.stack_name}`} onClose={onClose}>
      <p>{question.text}</p>
      <ErrorNotice error={task.error} />
      <div className="bar">
        <span className="grow" />
        <button type="button" onClick={onClose}>
          Back
        </button>
        {answers.map(([action, label]) => (
          <button
            key={action}
            type="button"
            className={action === 'cancel-and-roll-back' ? 'danger' : 'primary'}
            aria-busy={task.busy}
            onClick={() => act(action)}
          >
            {label}
          </button>
        ))}
      </div>
    </Dialog>
  );
}

/** Turns protection on or off: of the resource at `path`, or else of the whole stack. It takes effect at once. */
export function ProtectButton({
  stack,
  path,
  isProtected,
}: {
  stack: string;
  path?: readonly string[];
  isProtected: boolean;
}): ReactNode {
  const task = useTask();
  const body = { paths: path && [path.join('/')], isProtected: !isProtected };
  return (
    <>
      <button
        type="button"
        aria-busy={task.busy}
        onClick={() => task.run(() => request(stackPath(stack, '/protect'), { body }))}
      >
        {isProtected ? 'Unprotect' : 'Protect'}
      </button>
      <ErrorNotice error={task.error} />
    </>
  );
}

export function Actions({ live }: { live: LiveStack }): ReactNode {
  const [opened, setOpened] = useState<{ what: keyof typeof QUESTIONS | 'delete' | 'rollback'; about: string }>();
  const { stack, operation, resources } = live;
  const status = stack.stack_status;
  // A question is about the stack as the user saw it, so it closes when an operation ends or begins.
  const about = `${stack.revision} ${stack.running?.id}`;
  const isPlan = opened?.what === 'delete' || opened?.what === 'rollback';
  const open = isPlan || opened?.about === about ? opened.what : undefined;
  const close = (): void => setOpened(undefined);
  const isSuspended = /^(SUSPEND_(COMPLETE|FAILED)|RESUME_FAILED)$/.test(status);
  const offer = (what: NonNullable<typeof open>, label: string, when: boolean): ReactNode =>
    when && (
      <button type="button" onClick={() => setOpened({ what, about })}>
        {label}
      </button>
    );
  return (
    <>
      {offer('continue', 'Continue', !!operation && (!operation.running || !!stack.parked))}
      {offer('cancel', 'Cancel operation', !!operation)}
      {offer(
        'rollback',
        'Roll back',
        /^(CREATE|UPDATE|ROLLBACK|RESTORE)_FAILED$/.test(status) || (!!stack.pending && !operation),
      )}
      {offer('suspend', 'Suspend', status.endsWith('_COMPLETE') && !isSuspended && resources.size > 0)}
      {offer('resume', 'Resume', isSuspended)}
      {!operation && <ProtectButton stack={stack.id} isProtected={stack.protected ?? false} />}
      {offer('delete', 'Delete', status !== 'DELETE_IN_PROGRESS')}
      {!/^(DELETE|SUSPEND)_/.test(status) && (
        <a className="button primary" href={hrefOf({ page: 'editor', stack: stack.id })}>
          Update
        </a>
      )}
      {open === 'delete' || open === 'rollback' ? (
        <PlanDialog
          name={stack.stack_name}
          planRequest={{ kind: open, stack: stack.id }}
          onStarted={close}
          onClose={close}
        />
      ) : (
        open && <Ask live={live} question={QUESTIONS[open]} onClose={close} />
      )}
    </>
  );
}
