import type { DragEvent, ReactNode } from 'react';
import type { Diagnostic, DraftFile } from '../../src/api/dashboard/protocol.ts';
import { Icon } from '../components/icon.tsx';
import { Empty, ErrorNotice } from '../components/states.tsx';
import { useTask } from '../lib/use-load.ts';
import { CodeEditor, type Span } from './code-editor.tsx';
import { withFiles } from './read-files.ts';

interface FilesPaneProps {
  readonly files: readonly DraftFile[];
  readonly diagnostics: readonly Diagnostic[];
  /** The file in view, and maybe a place in it. */
  readonly place: { readonly file?: string; readonly span?: Span };
  onPlace(place: FilesPaneProps['place']): void;
  onChange(files: readonly DraftFile[]): void;
}

const ROLES = { template: 'The template', environment: 'An environment', file: 'A file that others name' };

function Picker({
  label,
  folder,
  onPick,
}: {
  label: string;
  folder?: boolean;
  onPick(files: File[]): void;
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
          onPick([...(target.files ?? [])]);
          target.value = '';
        }}
      />
    </label>
  );
}

export function FilesPane({ files, diagnostics, place, onPlace, onChange }: FilesPaneProps): ReactNode {
  const task = useTask();
  const current = (files.find(({ name }) => name === place.file) ??
    files.find(({ role }) => role === 'template')) as DraftFile;
  const add = (picked: File[]): void => task.run(async () => onChange(await withFiles(files, picked)));
  const edit = (text: string): void => onChange(files.map((file) => (file === current ? { ...file, text } : file)));
  const cast = (role: DraftFile['role']): void => {
    const other = (file: DraftFile): DraftFile =>
      role === 'template' && file.role === role ? { ...file, role: 'file' } : file;
    onChange(files.map((file) => (file === current ? { ...file, role } : other(file))));
  };
  const drop = (event: DragEvent): void => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    if (event.type === 'drop') add([...event.dataTransfer.files]);
  };
  const isFaulty = (name: string): boolean =>
    diagnostics.some(({ span, severity }) => span?.file === name && severity === 'error');
  return (
    <section className="files" aria-label="Files" onDragOver={drop} onDrop={drop}>
      <div className="bar">
        <div className="tabs grow">
          {files.map(({ name }) => (
            <button
              key={name}
              type="button"
              aria-current={name === current.name}
              onClick={() => onPlace({ file: name })}
            >
              {name}
              {isFaulty(name) && (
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
      {current.role !== 'template' && (
        <div className="bar role">
          <select
            aria-label="What this file is"
            value={current.role}
            disabled={current.text === undefined}
            onChange={({ target }) => cast(target.value as DraftFile['role'])}
          >
            {Object.entries(ROLES).map(([role, label]) => (
              <option key={role} value={role}>
                {label}
              </option>
            ))}
          </select>
          <button type="button" onClick={() => onChange(files.filter((file) => file !== current))}>
            Remove
          </button>
        </div>
      )}
      {current.text === undefined ? (
        <Empty title="Kept as the stack has it">
          <p>
            An environment may hold secrets, so its text stays on the server. Add a file of this name to replace it.
          </p>
        </Empty>
      ) : (
        <CodeEditor
          key={current.name}
          name={current.name}
          text={current.text}
          diagnostics={diagnostics}
          target={place.span}
          onChange={edit}
        />
      )}
    </section>
  );
}
