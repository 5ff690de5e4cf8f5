import type { OperationView, StackView } from '../../app/views.ts';
import { renderStatus } from './status.ts';
import { bad, good, oneLine, strong } from './text.ts';

const byUser = (user: string | null): string => (user ? ` by ${strong(oneLine(user))}` : '');

/** "the update by alice, begun at …" */
export const renderRunning = ({ operation, user, time, revision }: OperationView): string =>
  `the ${operation}${byUser(user)} (revision ${revision}, begun at ${time})`;

/** How the caller's own operation ended, and who ended it. */
export function renderEnding({ operation, result, reason, ended_by }: OperationView): string {
  const user = byUser(ended_by?.user ?? null);
  if (result === 'cancelled') return `This ${operation} was cancelled${user}.`;
  if (result === 'superseded') {
    return `This ${operation} did not finish: it was superseded${user}, whose ${ended_by?.operation} has overtaken it.`;
  }
  return result === 'failed' ? `This ${operation} failed: ${reason}` : `This ${operation} completed.`;
}

export function renderOvertaken({ stack_name, stack_status, revision }: StackView, own: OperationView): string {
  const sign = own.result === 'complete' ? good('✓') : bad('✗');
  const now = `${strong(stack_name)} is now ${renderStatus(stack_status)}${revision ? ` at revision ${revision}` : ''}, from a later request.`;
  return `${sign} ${renderEnding(own)}\n${now}`;
}
