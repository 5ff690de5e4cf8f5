import { expect } from 'vitest';
import type { LoggedCall } from '../../src/sandbox/sandbox.ts';
import { ON_REAL_CLOUD, type World } from '../support/world.ts';
import { RECORDING, RecordFile } from './records.ts';

/** The operations that have a budget, in the order of a line of the file. */
const OPERATIONS = ['create', 'update', 'delete'] as const;

/** The sandbox is set up like a current cloud, not like Zed. */
export const AS_CURRENT_CLOUD = process.env.BRAZIER_TEST_SANDBOX === 'current';

/** By fixture. One that is not listed may send no request. */
const budgets = new RecordFile<number[]>('request-budgets.json');

/** What a process asks once, however many resources it has. */
const SETUP = /\.discover$|^keystone\.issueToken$|^neutron\.listExtensions$/;

/** A read that is repeated after a pause is a poll. Polls are not counted: their number depends on the cloud's speed. */
function countRequests(calls: readonly LoggedCall[]): number {
  const lastRead = new Map<string, number>();
  return calls.filter(({ name, method, path, time }) => {
    if (SETUP.test(name)) return false;
    if (method !== 'GET' && method !== 'HEAD') {
      lastRead.clear();
      return true;
    }
    const target = path.replace(/\?.*/, '');
    const isPoll = (lastRead.get(target) ?? time) < time;
    lastRead.set(target, time);
    return !isPoll;
  }).length;
}

/** Holds one fixture's operations on the sandbox to their numbers of requests. */
export class RequestBudget {
  readonly #world: World;
  readonly #title: string;
  readonly #spent = OPERATIONS.map(() => 0);

  constructor(world: World, title: string) {
    this.#world = world;
    // A fixture that needs more there, such as for RGW's account key, has a line of its own.
    const onCurrent = `${title}, on a current cloud`;
    this.#title = AS_CURRENT_CLOUD && onCurrent in budgets.entries ? onCurrent : title;
  }

  async spend<T>(operation: (typeof OPERATIONS)[number], work: () => Promise<T>): Promise<T> {
    if (ON_REAL_CLOUD) return work();
    const before = this.#world.sandbox.calls.length;
    const result = await work();
    const calls = this.#world.sandbox.calls.slice(before);
    const [place, count] = [OPERATIONS.indexOf(operation), countRequests(calls)];
    this.#spent[place] = count;
    if (RECORDING && (count > 0 || this.#title in budgets.entries)) budgets.set(this.#title, this.#spent);
    const hint = `requests to ${operation} it (${calls.map(({ name }) => name).join(' ')}); BRAZIER_TEST_RECORD=1 sets the budget`;
    expect(count, hint).toBeLessThanOrEqual(budgets.entries[this.#title]?.[place] ?? 0);
    return result;
  }
}
