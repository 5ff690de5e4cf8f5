import type { FileDifference, OperationView } from '../../app/views.ts';
import { table } from './table.ts';
import { bad, caution, faint, good, strong } from './text.ts';

const RESULTS = { complete: good, running: caution, failed: bad, cancelled: caution, superseded: caution };

export function renderHistory(rows: readonly OperationView[]): string {
  return table(
    ['revision', 'time', 'user', 'operation', 'result', 'changes', 'message'],
    rows.map(({ revision, time, user, operation, result, counts, message }) => [
      strong(String(revision)),
      time,
      user ?? '',
      operation,
      RESULTS[result](result),
      Object.entries(counts)
        .map(([action, number]) => `${number} ${action}`)
        .join(', '),
      message ?? '',
    ]),
  );
}

export function renderPatch({ patch }: FileDifference): string {
  const styled = (line: string, at: number): string => {
    if (at < 2) return strong(line);
    return line.startsWith('+')
      ? good(line)
      : line.startsWith('-')
        ? bad(line)
        : line.startsWith('@@')
          ? faint(line)
          : line;
  };
  return patch.trimEnd().split('\n').map(styled).join('\n');
}
