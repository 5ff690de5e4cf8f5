import type { ResourceInfo } from '../../src/api/dashboard/wire.ts';

/** The kinds of state, each with a colour and a sign of its own, the most urgent first. */
export const TONES = ['failed', 'held', 'running', 'idle', 'done'] as const;

export type Tone = (typeof TONES)[number];
export type Tally = Readonly<Record<Tone, number>>;

export const TONE_NAMES: Readonly<Record<Tone, string>> = {
  failed: 'failed',
  held: 'paused',
  running: 'in progress',
  idle: 'not started',
  done: 'complete',
};

export function toneOf(status: string): Tone {
  if (status.endsWith('_FAILED')) return 'failed';
  if (status.endsWith('_IN_PROGRESS')) return 'running';
  if (/^(INIT|DELETE)_/.test(status)) return 'idle';
  return /^(ROLLBACK|SUSPEND)_/.test(status) ? 'held' : 'done';
}

export const resourceTone = ({ hooks, resource_status }: ResourceInfo): Tone =>
  hooks?.length ? 'held' : toneOf(resource_status);

export function statusText(status: string): string {
  if (status === 'INIT_COMPLETE') return 'Not started';
  return status.charAt(0) + status.slice(1).toLowerCase().replaceAll('_', ' ');
}

/** Without Heat's reason for every ordinary step, and the class and place that it puts before an error. */
export const tellingReason = (reason: string): string =>
  reason.replace(/^state changed$/i, '').replace(/^\w+: resources\.\S+: /, '');

/** What a resource is waiting for, or else why it is as it is. */
export function remarkOn({ hooks, waiting, resource_status_reason }: ResourceInfo): string {
  if (hooks?.length) return `paused on ${hooks.join(', ')}`;
  return waiting ? `waiting for ${waiting.what}` : tellingReason(resource_status_reason);
}

export function tallyOf(resources: Iterable<ResourceInfo>): Tally {
  const tally = { failed: 0, held: 0, running: 0, idle: 0, done: 0 };
  for (const resource of resources) tally[resourceTone(resource)]++;
  return tally;
}

export const tallyText = (tally: Tally): string =>
  TONES.flatMap((tone) => (tally[tone] > 0 ? `${tally[tone].toLocaleString('en')} ${TONE_NAMES[tone]}` : [])).join(
    ', ',
  );
