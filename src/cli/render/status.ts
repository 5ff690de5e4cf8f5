import type { EventView, WaitView } from '../../app/views.ts';
import { active, bad, caution, faint, good, oneLine, type Style } from './text.ts';

export const isRunning = (status: string): boolean => status.endsWith('_IN_PROGRESS');
export const hasFailed = (status: string): boolean => status.endsWith('_FAILED');

function styleOf(status: string): Style {
  if (hasFailed(status)) return bad;
  if (isRunning(status)) return active;
  if (status.startsWith('INIT_')) return faint;
  return /^(ROLLBACK|SUSPEND)_/.test(status) ? caution : good;
}

export const renderStatus = (status: string): string => styleOf(status)(status);

export const renderPath = (path: readonly string[]): string => oneLine(path.join('/'));

/** Drops "state changed", the reason that Heat's API gives for every ordinary step. */
export const informativeReason = (reason: string): string => (/^state changed$/i.test(reason) ? '' : reason);

export function renderWait({ what, detail }: WaitView): string {
  return oneLine(`waiting for ${what}${detail ? `: ${detail}` : ''}`);
}

export function renderEvent(event: EventView): string {
  const name = renderPath(event.path) || oneLine(event.resource_name);
  const reason = oneLine(informativeReason(event.resource_status_reason));
  return `${faint(event.event_time)} [${name}] ${renderStatus(event.resource_status)}  ${reason}`.trimEnd();
}
