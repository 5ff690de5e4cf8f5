import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { systemRandom } from '../../runtime/random.ts';
import { errorCode } from '../contracts/errors.ts';
import type { LeaseRow } from './rows.ts';

interface ProcessIdentity {
  /** The host, boot and pid namespace: within these, a process id is unambiguous. */
  readonly place: string;
  readonly pid: number;
  /** The start time, which distinguishes the process from a later one with the same id. */
  readonly started?: string;
  /** Tells apart the stores of one process. */
  readonly store: string;
}

/** Only Linux has /proc; elsewhere the host name and the process id have to do. */
function fromProc(read: () => string): string | undefined {
  try {
    return read().trim();
  } catch {
    return undefined;
  }
}

function processStatus(pid: number): { state?: string; started?: string } {
  const stat = fromProc(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  // The command's name comes before these, in brackets, and may hold spaces.
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return { state: fields?.[0], started: fields?.[19] };
}

let self: Omit<ProcessIdentity, 'store'> | undefined;

function thisProcess(): Omit<ProcessIdentity, 'store'> {
  self ??= {
    place: [
      hostname(),
      fromProc(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8')),
      fromProc(() => readlinkSync('/proc/self/ns/pid')),
    ].join(' '),
    pid: process.pid,
    started: processStatus(process.pid).started,
  };
  return self;
}

export function newProcessIdentity(): string {
  return JSON.stringify({ ...thisProcess(), store: systemRandom.hex(16) } satisfies ProcessIdentity);
}

/** A damaged identity matches no process, so its lease simply expires. */
function parseIdentity(identity: string): Partial<ProcessIdentity> {
  try {
    return { ...JSON.parse(identity) };
  } catch {
    return {};
  }
}

/** True only if the process has certainly ended. One on another machine counts as alive until its lease expires. */
export function hasDied(identity: string): boolean {
  const { place, pid = 0, started } = parseIdentity(identity);
  const here = thisProcess();
  if (place !== here.place) return false;
  if (pid === here.pid) return started !== here.started;
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (errorCode(error) === 'ESRCH') return true;
  }
  const now = processStatus(pid);
  return now.state === 'Z' || (now.started !== undefined && now.started !== started);
}

/** A lease that seems to last longer than this was taken before the clock was set back. A live holder soon renews it. */
const LONGEST_LEASE = 5 * 60_000;

export function isLive({ holder, expires_at }: Pick<LeaseRow, 'holder' | 'expires_at'>, now: number): boolean {
  return holder !== null && expires_at > now && expires_at <= now + LONGEST_LEASE && !hasDied(holder);
}
