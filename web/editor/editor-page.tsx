import { type ReactNode, type SyntheticEvent, useState } from 'react';
import type { PlanRequest, StackView, StoredDraft } from '../../src/api/dashboard/protocol.ts';
import { Diagnostics } from '../components/diagnostics.tsx';
import { ErrorNotice, Loaded, Notice } from '../components/states.tsx';
import { request, stackPath } from '../lib/api.ts';
import { count } from '../lib/format.ts';
import { go, hrefOf, stackRoute, useTitle } from '../lib/route.ts';
import { useLoad } from '../lib/use-load.ts';
import { PlanDialog } from '../plan/plan-dialog.tsx';
import { Environments } from './environments.tsx';
import { FilesPane, type Position } from './files-pane.tsx';
import { isAbout, ParameterForm } from './parameter-form.tsx';
import { type DraftState, useDraft } from './use-draft.ts';

function CheckStatus({ state: { isBlank, check, diagnostics, draft } }: { state: DraftState }): ReactNode {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const inactive = draft.files.filter(({ role }) => role === 'inactive-environment').length;
  if (isBlank) return 'No template yet';
  if (check.busy) return 'Checking…';
  if (check.error) return 'Not checked';
  return (
    <>
      {errors > 0 ? <b data-tone="failed">{count(errors, 'error')}</b> : <span data-tone="done">No errors</span>}
      {inactive > 0 && <div data-tone="warning">{count(inactive, 'environment')} not applied</div>}
    </>
  );
}

function NameField({ state: { edits, edit } }: { state: DraftState }): ReactNode {
  const { name = '' } = edits;
  const isInvalid = name !== '' && !/^[a-zA-Z][\w.-]{0,254}$/.test(name);
  return (
    <div className="field">
      <label htmlFor="name">Name</label>
      <input
        id="name"
        required
        autoComplete="off"
        pattern="[a-zA-Z][\w.\-]{0,254}"
        aria-invalid={isInvalid}
        aria-describedby="name-rule"
        value={name}
        onChange={({ target }) => edit({ name: target.value })}
      />
      <small id="name-rule" data-tone={isInvalid ? 'failed' : undefined}>
        A letter, and then up to 254 letters, digits, _ . or -
      </small>
    </div>
  );
}

const rollsBack = ({ edits }: DraftState, stack?: StackView): boolean =>
  edits.rollback ?? (stack !== undefined && !stack.disable_rollback);

function OperationFields({ state, stack }: { state: DraftState; stack?: StackView }): ReactNode {
  return (
    <fieldset>
      <legend>The operation</legend>
      <label>
        Time-out in minutes
        <input
          type="number"
          min={1}
          placeholder={String(stack?.timeout_mins ?? 60)}
          value={state.edits.timeout ?? ''}
          onChange={({ target }) => state.edit({ timeout: target.value })}
        />
      </label>
      <label className="check">
        <input
          type="checkbox"
          checked={rollsBack(state, stack)}
          onChange={({ target }) => state.edit({ rollback: target.checked })}
        />
        Roll back if it fails
      </label>
    </fieldset>
  );
}

function StaleDraft({ state: { edit, check }, reload }: { state: DraftState; reload?(): void }): ReactNode {
  const loadCurrent = (): void => {
    edit({ files: undefined, version: undefined });
    reload?.();
  };
  return (
    <Notice tone="warning">
      <p className="grow">The stack was changed after this draft was begun. Applying the draft may undo that change.</p>
      <button type="button" onClick={loadCurrent}>
        Load the current files
      </button>
      <button type="button" onClick={() => edit({ version: check.value?.version })}>
        Keep my draft
      </button>
    </Notice>
  );
}

function Editor({ stored, reload }: { stored?: StoredDraft; reload?(): void }): ReactNode {
  const stack = stored?.stack;
  const state = useDraft(stored);
  const { draft, edits, diagnostics, check } = state;
  const form = check.value?.form;
  const [position, setPosition] = useState<Position>({});
  const [planRequest, setPlanRequest] = useState<PlanRequest & { kind: 'change' }>();
  const title = stack ? `Update ${stack.stack_name}` : 'New stack';
  useTitle(title);

  const review = (event: SyntheticEvent): void => {
    event.preventDefault();
    const name = stack?.stack_name ?? edits.name ?? '';
    const timeout = Number(edits.timeout) || undefined;
    setPlanRequest({ ...draft, kind: 'change', name, timeout, rollback: rollsBack(state, stack) });
  };
  const inFiles = diagnostics.filter((each) => !form?.fields.some((field) => isAbout(field, each)));
  return (
    <div className="editor">
      <div className="sources">
        {state.isStale && <StaleDraft state={state} reload={reload} />}
        <FilesPane state={state} stored={stored} diagnostics={inFiles} position={position} onShow={setPosition} />
        <ErrorNotice error={check.error} retry={check.isRetryable ? check.reload : undefined} />
        <Diagnostics diagnostics={inFiles} onShow={(span) => setPosition({ file: span.file, span: { ...span } })} />
      </div>
      <form className="settings" onSubmit={review}>
        <div className="scroll">
          <h1>{title}</h1>
          {!stack && <NameField state={state} />}
          <Environments files={draft.files} onChange={(files) => state.edit({ files })} />
          {form ? (
            <ParameterForm
              form={form}
              typed={edits.typed ?? new Map()}
              diagnostics={diagnostics}
              isUpdate={!!stack}
              onChange={(typed) => state.edit({ typed })}
            />
          ) : (
            <p className="muted">The template's parameters will appear here.</p>
          )}
          <OperationFields state={state} stack={stack} />
        </div>
        <div className="bar">
          <div className="muted grow" role="status">
            <CheckStatus state={state} />
          </div>
          <a className="button" href={hrefOf(stack ? stackRoute(stack.id) : { page: 'list' })} onClick={state.discard}>
            Discard
          </a>
          <button type="submit" className="primary" disabled={state.isBlank}>
            Review the plan
          </button>
        </div>
      </form>
      {planRequest && (
        <PlanDialog
          name={planRequest.name}
          planRequest={planRequest}
          onInvalid={(errors) => {
            state.setPlanErrors(errors);
            setPlanRequest(undefined);
          }}
          onStarted={({ id }) => {
            state.discard();
            go(stackRoute(id));
          }}
          onClose={() => {
            setPlanRequest(undefined);
            if (stack) check.reload();
          }}
        />
      )}
    </div>
  );
}

function Update({ stack }: { stack: string }): ReactNode {
  const load = useLoad(stack, (signal) => request<StoredDraft>(stackPath(stack, '/draft'), { signal }));
  return <Loaded load={load}>{(stored) => <Editor stored={stored} reload={load.reload} />}</Loaded>;
}

export function EditorPage({ stack }: { stack?: string }): ReactNode {
  return stack ? <Update stack={stack} /> : <Editor />;
}
