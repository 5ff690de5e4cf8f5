import { isDeepStrictEqual } from 'node:util';
import type { Proposal, Stacks } from '../../src/app/stacks.ts';
import type { Cloud } from '../../src/openstack/cloud.ts';
import { hot, sourceOf } from '../support/world.ts';
import { SANDBOX_FLAVORS } from './audited-world.ts';
import { redesign } from './design/generate.ts';
import type { TemplateBuilder } from './design/template-builder.ts';
import { Choices } from './dice.ts';
import { drawFaults } from './fault-profile.ts';
import { Inspector } from './inspector.ts';
import { Orders, STACK, type Surroundings } from './orders.ts';
import { unsettled } from './pairs.ts';

const STACKS = ['first', 'second', 'third'];

/** By stack, the ids of the design's resources that it has, by path. */
type Holdings = Record<string, Record<string, string>>;

/** Moves a whole design from stack to stack, through crashes, cancels and rival orders. */
export class Handover {
  readonly #around: Surroundings;
  readonly #observer: Cloud;
  readonly #orders: Orders;
  readonly #design: TemplateBuilder;
  readonly #paths: readonly string[];
  readonly #problems: string[] = [];
  #ids: Record<string, string> = {};
  #owner = STACKS[0] as string;

  /** `observer` must be free of faults. */
  constructor(around: Surroundings, observer: Cloud) {
    this.#around = around;
    this.#observer = observer;
    this.#orders = new Orders(around);
    this.#design = redesign(new Choices(around.dice), { stack: STACK, flavors: SANDBOX_FLAVORS });
    this.#paths = this.#design.resources().map(({ path }) => path.replaceAll('.', '/'));
  }

  /** Returns what went wrong. If nothing did, the cloud is left as it was found. */
  async run(): Promise<string[]> {
    const { world, auditor, dice, trace } = this.#around;
    if (this.#paths.length === 0) return [];
    trace?.(`handing over:${this.#design.describe()}`);
    await this.#complete((stacks) => this.#proposeUp(stacks, this.#owner));
    this.#ids = (await this.#holdings(world.stacks))[this.#owner] ?? {};
    for (const id of Object.values(this.#ids)) auditor.protectedIds.add(id);

    const { settings, faults } = drawFaults(dice);
    world.sandbox.faults.configure(settings);
    for (const fault of faults) world.sandbox.faults.add(fault);
    for (let left = dice.between(1, 3); left > 0 && this.#problems.length === 0; left--) await this.#round();
    world.sandbox.faults.clear();
    if (this.#problems.length === 0) await this.#finish();
    return this.#problems;
  }

  async #round(): Promise<void> {
    const { world, dice, trace, count } = this.#around;
    const giver = this.#owner;
    const others = STACKS.filter((name) => name !== giver);
    const [taker, rival] = (dice.chance(0.5) ? others : others.toReversed()) as [string, string];
    // What a stack is left with, such as empty nested stacks, would be in the way of what comes.
    for (const name of others) await this.#clear(name);
    const moves = this.#drawMoves(giver);
    const take = (stacks: Stacks, name: string, rollback = false) => this.#proposeUp(stacks, name, { moves, rollback });
    let held: Proposal | undefined;
    if (dice.chance(0.3)) await this.#attempt(async (stacks) => (held = await take(stacks, rival)));
    const holder = world.worker.life;

    trace?.(`up ${taker} ${JSON.stringify(moves)}`);
    count('move between stacks');
    const crash = world.crashAt(dice.chance(0.7) ? dice.between(0, dice.pick([6, 15, 40])) : -1);
    const rollback = dice.chance(0.5);
    await this.#attempt(async (stacks) => (await take(stacks, taker, rollback)).apply());
    for (let left = dice.between(0, 2); left > 0; left--) {
      await world.clock.sleep(dice.pick([0, 0, 5, 300, 12_000]));
      const order = dice.pick(['cancel', 'again', 'clear giver', 'clear taker', 'rival'] as const);
      trace?.(order);
      const options = { rollback: dice.chance(0.5) };
      if (order === 'cancel') await this.#attempt((stacks) => stacks.cancel(taker, options));
      else if (order === 'again') await this.#attempt(async (stacks) => (await take(stacks, taker)).apply());
      else if (order === 'rival') await this.#attempt(async () => holder.dead || held?.apply());
      else await this.#clear(order === 'clear giver' ? giver : taker);
    }
    await this.#awaitAll();
    world.crashAt(-1);
    if (crash.fired) count('crash in a move between stacks');
    count(this.#owner === giver ? 'move between stacks not made' : 'move between stacks made');
  }

  /** Each top-level resource goes whole, or member by member. */
  #drawMoves(giver: string): Record<string, string> {
    const { dice } = this.#around;
    const outermost = (path: string): string => path.split('/')[0] as string;
    const whole = new Set([...new Set(this.#paths.map(outermost))].filter(() => dice.chance(0.6)));
    const moved = this.#paths.map((path) => (whole.has(outermost(path)) ? outermost(path) : path));
    return Object.fromEntries(moved.map((path) => [`${giver}:${path}`, path]));
  }

  /** Empties or deletes a stack, if its plan harms none of the objects. The approval must then keep them safe. */
  async #clear(name: string): Promise<void> {
    const isDelete = this.#around.dice.chance(0.5);
    const ids = new Set(Object.values(this.#ids));
    await this.#attempt(async (stacks) => {
      const { plan, apply } = await (isDelete ? stacks.proposeDelete(name) : stacks.propose(name, sourceOf(hot({}))));
      if (!plan.changes.some(({ physicalId = '' }) => ids.has(physicalId))) await stacks.wait((await apply()).id);
    });
  }

  async #finish(): Promise<void> {
    const { world, auditor } = this.#around;
    const owner = this.#owner;
    await this.#complete((stacks) => this.#proposeUp(stacks, owner));
    for (const { stack_name: name } of await world.stacks.list())
      if (name !== owner) await this.#complete((stacks) => stacks.proposeDelete(name));
    await this.#checkOwner(world.stacks);
    const inspector = await Inspector.start(world, this.#observer, owner);
    this.#problems.push(...(await inspector.compare(this.#design)).problems);
    this.#problems.push(...(await unsettled(world, owner, this.#proposeUp(world.stacks, owner))));
    auditor.protectedIds.clear();
    await this.#complete((stacks) => stacks.proposeDelete(owner));
  }

  #proposeUp(stacks: Stacks, name: string, options = {}): Promise<Proposal> {
    return stacks.propose(name, this.#design.source('handed over'), { timeoutMinutes: 10, ...options });
  }

  async #complete(propose: (stacks: Stacks) => Promise<Proposal>): Promise<void> {
    const { stacks } = this.#around.world;
    this.#around.auditor.expect(undefined);
    const { stack_name, stack_status, stack_status_reason } = await stacks.wait(
      (await (await propose(stacks)).apply()).id,
    );
    if (!/^(CREATE|UPDATE|DELETE)_COMPLETE/.test(stack_status))
      this.#problems.push(`${stack_name} ended ${stack_status}: ${stack_status_reason}`);
  }

  async #awaitAll(): Promise<void> {
    await this.#attempt(async (stacks) => {
      for (const { id } of await stacks.list()) await stacks.wait(id);
    });
  }

  /** The owner is checked before a command is run again, which is right after a crash, and when it has ended. */
  async #attempt(command: (stacks: Stacks) => Promise<unknown>): Promise<void> {
    await this.#orders.attempt(async (stacks) => {
      await this.#checkOwner(stacks);
      await command(stacks);
    });
    await this.#around.world.command((stacks) => this.#checkOwner(stacks));
  }

  async #checkOwner(stacks: Stacks): Promise<void> {
    // The stacks are read one after the other, so a reading counts once the next agrees with it.
    let holdings = await this.#holdings(stacks);
    for (let earlier: Holdings | undefined; !isDeepStrictEqual(earlier, holdings); )
      [earlier, holdings] = [holdings, await this.#holdings(stacks)];
    const [[owner, ids] = [], ...others] = Object.entries(holdings);
    if (owner && others.length === 0 && isDeepStrictEqual(ids, this.#ids)) this.#owner = owner;
    else this.#problems.push(`not exactly one stack has each object: ${JSON.stringify(holdings)}`);
  }

  async #holdings(stacks: Stacks): Promise<Holdings> {
    const holdings: Holdings = {};
    for (const { id, stack_name } of await stacks.list()) {
      for (const { path, physical_resource_id } of await stacks.resources(id, { nestedDepth: 10 })) {
        if (physical_resource_id && this.#paths.includes(path.join('/')))
          holdings[stack_name] = { ...holdings[stack_name], [path.join('/')]: physical_resource_id };
      }
    }
    return holdings;
  }
}
