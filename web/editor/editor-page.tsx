import { type ReactNode, type SyntheticEvent, useState } from 'react';
import type { DraftFile, PlanRequest, StackView, StoredDraft } from '../../src/api/dashboard/protocol.ts';
import { Diagnostics } from '../components/diagnostics.tsx';
import { ErrorNotice, Loaded } from '../components/states.tsx';
import { request, stackPath } from '../lib/api.ts';
import { count } from '../lib/format.ts';
import { go, hrefOf, stackRoute, useTitle } from '../lib/route.ts';
import { useLoad } from '../lib/use-load.ts';
import { PlanDialog } from '../plan/plan-dialog.tsx';
import type { Span } from './code-editor.tsx';
import { FilesPane } from './files-pane.tsx';
import { isAbout, ParameterForm } from './parameter-form.tsx';
import { type DraftState, useDraft } from './use-draft.ts';

const BLANK: readonly DraftFile[] = [{ name: 'template.yaml', role: 'template', text: '' }];

function CheckStatus({ state: { isBlank, check, diagnostics } }: { state: DraftState }): ReactNode {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  if (isBlank) return 'No template yet';
  if (check.busy) return 'Checking…';
  if (check.error) return 'Not checked';
  return errors > 0 ? <b data-tone="failed">{count(errors, 'error')}</b> : <span data-tone="done">No errors</span>;
}

function Editor({ stack, files }: { stack?: StackView; files: readonly DraftFile[] }): ReactNode {
  const state = useDraft(stack?.id, files);
  const { draft, form, diagnostics, check } = state;
  const [place, setPlace] = useState<{ file?: string; span?: Span }>({});
  const [intent, setIntent] = useState<PlanRequest & { kind: 'change' }>();
  const title = stack ? `Update ${stack.stack_name}` : 'New stack';
  useTitle(title);

  const review = (event: SyntheticEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const given = new FormData(event.currentTarget);
    const name = stack?.stack_name ?? String(given.get('name'));
    const timeout = Number(given.get('timeout')) || undefined;
    setIntent({ ...draft, kind: 'change', name, timeout, rollback: given.has('rollback') });
  };
  const inFiles = diagnostics.filter((each) => !form?.fields.some((field) => isAbout(field, each)));
  return (
    <div className="editor">
      <div className="sources">
        <FilesPane
          files={draft.files}
          diagnostics={inFiles}
          place={place}
          onPlace={setPlace}
          onChange={state.setFiles}
        />
        <ErrorNotice error={check.error} retry={check.reload} />
        <Diagnostics diagnostics={inFiles} onShow={(span) => setPlace({ file: span.file, span: { ...span } })} />
      </div>
      <form className="settings" onSubmit={review}>
        <div className="scroll">
          <h1>{title}</h1>
          {!stack && (
            <label>
              Name
              <input
                name="name"
                required
                autoComplete="off"
                maxLength={255}
                pattern="[a-zA-Z][\w.\-]*"
                title="A letter, and then letters, digits, _ . or -"
              />
            </label>
          )}
          {form ? (
            <ParameterForm
              form={form}
              typed={state.typed}
              diagnostics={diagnostics}
              isUpdate={!!stack}
              onChange={state.setTyped}
            />
          ) : (
            <p className="muted">The template's parameters will appear here.</p>
          )}
          <fieldset>
            <legend>The operation</legend>
            <label>
              Time-out in minutes
              <input name="timeout" type="number" min={1} placeholder={String(stack?.timeout_mins ?? 60)} />
            </label>
            <label className="check">
              <input name="rollback" type="checkbox" defaultChecked={stack && !stack.disable_rollback} />
              Roll back if it fails
            </label>
          </fieldset>
        </div>
        <div className="bar">
          <span className="muted grow" role="status">
            <CheckStatus state={state} />
          </span>
          <a className="button" href={hrefOf(stack ? stackRoute(stack.id) : { page: 'list' })} onClick={state.forget}>
            Discard
          </a>
          <button type="submit" className="primary" disabled={state.isBlank}>
            Review the plan
          </button>
        </div>
      </form>
      {intent && (
        <PlanDialog
          name={intent.name}
          intent={intent}
          onFaulty={(faults) => {
            state.setFaults(faults);
            setIntent(undefined);
          }}
          onStarted={({ id }) => {
            state.forget();
            go(stackRoute(id));
          }}
          onClose={() => setIntent(undefined)}
        />
      )}
    </div>
  );
}

function Update({ stack }: { stack: string }): ReactNode {
  const load = useLoad(stack, (signal) => request<StoredDraft>(stackPath(stack, '/draft'), { signal }));
  return <Loaded load={load}>{(stored) => <Editor {...stored} />}</Loaded>;
}

export function EditorPage({ stack }: { stack?: string }): ReactNode {
  return stack ? <Update stack={stack} /> : <Editor files={BLANK} />;
}
