import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import type { Fleet, Member } from './fleet.ts';

/** Longer than the lease, so that the worker has lost its stacks when it resumes. */
const FREEZE_MILLISECONDS = 16_000;

export const postgres = async (action: string): Promise<string> =>
  (await promisify(execFile)(new URL('../private-postgres.sh', import.meta.url).pathname, [action])).stdout.trim();

export async function runQuery(url: string, query: string): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(query).finally(() => client.end())).rows;
}

/** Kills and freezes workers and restarts the database, and times each takeover. */
export class FaultInjector {
  readonly done = { kills: 0, freezes: 0, restarts: 0 };
  /** Seconds until the last stack that a killed or frozen worker held had another holder, or none. */
  readonly takeovers: { cause: string; stacks: number; seconds: number }[] = [];
  readonly #fleet: Fleet;
  readonly #workers: Member[];
  readonly #url: string;

  constructor(fleet: Fleet, workers: Member[], url: string) {
    this.#fleet = fleet;
    this.#workers = workers;
    this.#url = url;
  }

  /** Injects each of the three faults at least once, and keeps injecting them until `work` ends. */
  async during<T>(work: Promise<T>): Promise<T> {
    let over = false;
    const ended = work.finally(() => {
      over = true;
    });
    ended.catch(() => undefined);
    const faults = [() => this.#kill(), () => this.#freeze(), () => this.#restart()];
    for (let turn = 0; turn < faults.length || !over; turn++) {
      await sleep(2_000);
      await faults[turn % faults.length]?.();
    }
    return ended;
  }

  /** How many stacks with work left each process holds, by process id. */
  async #leases(): Promise<Map<number, number>> {
    const rows = await runQuery(
      this.#url,
      `select (holder::json->>'pid')::int as pid, count(*)::int as stacks
        from claims join stacks on stacks.id = claims.root_id where holder is not null and unfinished = 1 group by 1`,
    );
    return new Map(rows.map(({ pid, stacks }) => [pid, stacks]));
  }

  /** Sends a signal to the busiest worker, and returns that worker once it holds no lease. */
  async #signalBusiest(signal: NodeJS.Signals): Promise<Member> {
    let leases = await this.#leases();
    const held = ({ process }: Member): number => leases.get(process.pid as number) ?? 0;
    // The servers run operations too, so it can take a moment until a worker has any.
    for (let tries = 0; tries < 25 && !this.#workers.some(held); tries++)
      leases = await sleep(200).then(() => this.#leases());
    const victim = this.#workers.toSorted((a, b) => held(b) - held(a))[0] as Member;
    victim.process.kill(signal);
    const began = performance.now();
    while ((await this.#leases()).has(victim.process.pid as number)) await sleep(200);
    this.takeovers.push({ cause: signal, stacks: held(victim), seconds: (performance.now() - began) / 1000 });
    return victim;
  }

  async #kill(): Promise<void> {
    const victim = await this.#signalBusiest('SIGKILL');
    this.#workers[this.#workers.indexOf(victim)] = await this.#fleet.start('worker');
    this.done.kills++;
  }

  async #freeze(): Promise<void> {
    const [victim] = await Promise.all([this.#signalBusiest('SIGSTOP'), sleep(FREEZE_MILLISECONDS)]);
    victim.process.kill('SIGCONT');
    this.done.freezes++;
  }

  async #restart(): Promise<void> {
    await postgres('crash');
    this.done.restarts++;
  }
}
