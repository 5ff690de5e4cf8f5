import { type DragEvent, type ReactNode, useState } from 'react';
import type { Diagnostic, DraftFile, StoredDraft } from '../../src/api/dashboard/protocol.ts';
import { Icon } from '../components/icon.tsx';
import { ErrorNotice, Notice } from '../components/states.tsx';
import { useTask } from '../lib/use-load.ts';
import { CodeEditor, type Span } from './code-editor.tsx';
import { addFiles, type Picked, pickedByDrop, pickedInDialog } from './pick-files.ts';
import type { DraftState } from './use-draft.ts';

/** The file in view, and maybe a place in it. */
export interface Position {
  readonly file?: string;
  readonly span?: Span;
}

interface FilesPaneProps {
  readonly state: DraftState;
  readonly stored?: StoredDraft;
  readonly diagnostics: readonly Diagnostic[];
  readonly position: Position;
  onShow(position: Position): void;
}

const ROLES: Readonly<Record<DraftFile['role'], string>> = {
  template: 'The template',
  environment: 'An environment',
  'inactive-environment': 'An environment, not applied',
  file: 'A nested template or other file',
};

function Picker({
  label,
  folder,
  onPick,
}: {
  label: string;
  folder?: boolean;
  onPick(files: Picked): void;
}): ReactNode {
  return (
    <label className="button">
      {label}
      <input
        type="file"
        className="visually-hidden"
        multiple
        {...(folder && { webkitdirectory: '' })}
        onChange={({ target }) => {
          onPick(pickedInDialog(target.files ?? []));
          target.value = '';
        }}
      />
    </label>
  );
}

/** The controls for a file other than the template. */
function FileBar({ state, stored, file, onShow }: FilesPaneProps & { file: DraftFile }): ReactNode {
  const { files } = state.draft;
  const change = (changed: DraftFile): void => {
    const demoted = (other: DraftFile): DraftFile =>
      changed.role === 'template' && other.role === 'template' ? { ...other, role: 'file' } : other;
    state.edit({ files: files.map((other) => (other === file ? changed : demoted(other))) });
  };
  const rename = (input: HTMLInputElement): void => {
    const name = input.value.trim();
    if (name === file.name) return;
    input.setCustomValidity(name === '' || files.some((other) => other.name === name) ? 'Choose an unused path.' : '');
    if (!input.reportValidity()) return;
    change({ ...file, name });
    onShow({ file: name });
  };
  const isMasked = stored?.files.some(({ name, role }) => name === file.name && role === 'environment');
  return (
    <div className="bar role">
      <select
        aria-label="What this file is"
        value={file.role}
        onChange={({ target }) => change({ ...file, role: target.value as DraftFile['role'] })}
      >
        {Object.entries(ROLES).map(([role, label]) => (
          <option key={role} value={role}>
            {label}
          </option>
        ))}
      </select>
      <input
        key={file.name}
        aria-label="Path of this file"
        defaultValue={file.name}
        spellCheck={false}
        onBlur={({ target }) => rename(target)}
        onKeyDown={({ key, currentTarget }) => key === 'Enter' && rename(currentTarget)}
      />
      <button type="button" onClick={() => state.edit({ files: files.filter((other) => other !== file) })}>
        Remove
      </button>
      {state.check.value?.unused?.includes(file.name) && (
        <small data-tone="warning">No template refers to this path, so the file will not be stored.</small>
      )}
      {isMasked && <small>Shown without comments. Leave ****** in place to keep a hidden value.</small>}
    </div>
  );
}

export function FilesPane(props: FilesPaneProps): ReactNode {
  const { state, diagnostics, position, onShow } = props;
  const { files } = state.draft;
  const task = useTask();
  const [messages, setMessages] = useState<readonly string[]>([]);
  const current = (files.find(({ name }) => name === position.file) ??
    files.find(({ role }) => role === 'template')) as DraftFile;

  const add = (picking: Picked | Promise<Picked>): void =>
    task.run(async () => {
      setMessages([]);
      const picked = await picking;
      if (picked.size === 0) throw new Error('There are no files in what you chose.');
      const added = await addFiles(state.draft, picked);
      state.edit({ files: added.files });
      setMessages(added.messages);
    });
  const drop = (event: DragEvent): void => {
    if (!event.dataTransfer.types.includes('Files')) return;
    // Otherwise the code editor would insert the file's text.
    event.stopPropagation();
    event.preventDefault();
    if (event.type === 'drop') add(pickedByDrop(event.dataTransfer));
  };
  const hasErrors = (name: string): boolean =>
    diagnostics.some(({ span, severity }) => span?.file === name && severity === 'error');
  const isUnused = ({ name, role }: DraftFile): boolean =>
    role === 'inactive-environment' || !!state.check.value?.unused?.includes(name);
  return (
    // While files are being added the pane is inert, because the server's answer replaces the files that were sent.
    <section className="files" aria-label="Files" inert={task.busy} onDragOverCapture={drop} onDropCapture={drop}>
      <div className="bar">
        <div className="tabs grow">
          {files.map((file) => (
            <button
              key={file.name}
              type="button"
              aria-current={file === current}
              data-unused={isUnused(file)}
              title={isUnused(file) ? 'Not used' : undefined}
              onClick={() => onShow({ file: file.name })}
            >
              {file.name}
              {hasErrors(file.name) && (
                <span data-tone="failed" role="img" aria-label="has errors">
                  <Icon name="failed" />
                </span>
              )}
            </button>
          ))}
        </div>
        <Picker label="Add files" onPick={add} />
        <Picker label="Add a folder" folder onPick={add} />
      </div>
      <ErrorNotice error={task.error} />
      {messages.length > 0 && <Notice tone="idle">{messages.join(' ')}</Notice>}
      {current.role !== 'template' && <FileBar {...props} file={current} />}
      <CodeEditor
        key={current.name}
        name={current.name}
        text={current.text}
        isYaml={current.role !== 'file' || /\.(ya?ml|json|template)$/.test(current.name)}
        diagnostics={diagnostics}
        target={position.span}
        onChange={(text) => state.edit({ files: files.with(files.indexOf(current), { ...current, text }) })}
      />
    </section>
  );
}
