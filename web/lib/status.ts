import type { ResourceInfo } from '../../src/api/dashboard/protocol.ts';

/** The kinds of state, each with a colour and a sign of its own, the most urgent first. */
export const TONES = ['failed', 'warning', 'running', 'suspended', 'idle', 'done'] as const;

export type Tone = (typeof TONES)[number];
export type ToneCounts = Readonly<Record<Tone, number>>;

export const TONE_NAMES: Readonly<Record<Tone, string>> = {
  failed: 'failed',
  warning: 'paused',
  running: 'in progress',
  suspended: 'suspended',
  idle: 'not started',
  done: 'complete',
};

export function toneOf(status: string): Tone {
  if (status.endsWith('_FAILED')) return 'failed';
  if (status.endsWith('_IN_PROGRESS')) return 'running';
  if (/^(INIT|DELETE)_/.test(status)) return 'idle';
  if (status.startsWith('SUSPEND_')) return 'suspended';
  return status.startsWith('ROLLBACK_') ? 'warning' : 'done';
}

export const resourceTone = ({ hooks, resource_status }: ResourceInfo): Tone =>
  hooks?.length ? 'warning' : toneOf(resource_status);

export function statusText(status: string): string {
  if (status === 'INIT_COMPLETE') return 'Not started';
  return status.charAt(0) + status.slice(1).toLowerCase().replaceAll('_', ' ');
}

/** Drops Heat's "state changed", and the error class and resource path that precede a failure's message. */
export const shortReason = (reason: string): string =>
  reason.replace(/^state changed$/i, '').replace(/^(\w+: )?resources\..+?: /, '');

/** What a resource is waiting for, or else why it is as it is. */
export function statusDetail({ hooks, waiting, resource_status_reason }: ResourceInfo): string {
  if (hooks?.length) return `paused on ${hooks.join(', ')}`;
  return waiting ? `waiting for ${waiting.what}` : shortReason(resource_status_reason);
}

export function countTones(resources: Iterable<ResourceInfo>): ToneCounts {
  const counts = { failed: 0, warning: 0, running: 0, suspended: 0, idle: 0, done: 0 };
  for (const resource of resources) counts[resourceTone(resource)]++;
  return counts;
}

export const describeCounts = (counts: ToneCounts): string =>
  TONES.flatMap((tone) => (counts[tone] > 0 ? `${counts[tone].toLocaleString('en')} ${TONE_NAMES[tone]}` : [])).join(
    ', ',
  );
