import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { systemRandom } from '../../runtime/random.ts';
import { errorCode } from './database.ts';

interface ProcessIdentity {
  /** Where a process id means one process: a host, since one boot, in one pid namespace. */
  readonly place: string;
  readonly pid: number;
  /** Tells the process from a later one that is given the same id. */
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

/** True only when it is certain. A holder elsewhere is trusted until its lease runs out. */
export function hasDied(holder: string): boolean {
  const { place, pid, started }: ProcessIdentity = JSON.parse(holder);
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
