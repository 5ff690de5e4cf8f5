import type { ReactNode } from 'react';
import type { DraftFile } from '../../src/api/dashboard/protocol.ts';

interface EnvironmentsProps {
  readonly files: readonly DraftFile[];
  onChange(files: readonly DraftFile[]): void;
}

/** Chooses which environments apply. Later ones win, so an environment that is switched on moves to the end. */
export function Environments({ files, onChange }: EnvironmentsProps): ReactNode {
  const environments = files.filter(({ role }) => role.endsWith('environment'));
  if (environments.length === 0) return null;
  const toggle = (file: DraftFile, isApplied: boolean): void => {
    if (isApplied) onChange([...files.filter((other) => other !== file), { ...file, role: 'environment' }]);
    else onChange(files.with(files.indexOf(file), { ...file, role: 'inactive-environment' }));
  };
  return (
    <fieldset>
      <legend>Environments</legend>
      {environments.map((file) => (
        <label key={file.name} className="check">
          <input
            type="checkbox"
            checked={file.role === 'environment'}
            onChange={({ target }) => toggle(file, target.checked)}
          />
          Apply {file.name}
          {file.role !== 'environment' && <small data-tone="warning">not applied</small>}
        </label>
      ))}
      {environments.length > 1 && <small>Where two set the same value, the lower one wins.</small>}
    </fieldset>
  );
}
