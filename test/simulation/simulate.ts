import type { ChangeOptions, Stacks } from '../../src/app/stacks.ts';
import type { StackView } from '../../src/app/views.ts';
import type { Cloud } from '../../src/openstack/cloud.ts';
import type { ResourceModule } from '../../src/provider/resource-type.ts';
import type { VirtualClock } from '../../src/runtime/virtual-clock.ts';
import type { Fault } from '../../src/sandbox/faults/faults.ts';
import { TemplateError } from '../../src/template/diagnostics/diagnostic.ts';
import type { Worker } from '../support/world.ts';
import { createAuditedWorld, type Trace } from './audited-world.ts';
import type { TemplateBuilder } from './design/template-builder.ts';
import { SECRET_MARK } from './design/writer.ts';
import { Dice } from './dice.ts';
import { drawFaults, type FaultProfile } from './fault-profile.ts';
import { Handover } from './handover.ts';
import { Inspector } from './inspector.ts';
import { isForbidden, Orders, STACK, type Surroundings } from './orders.ts';
import { unsettled } from './pairs.ts';
import { Reorganiser } from './reorganiser.ts';
import { SecondUser } from './second-user.ts';

/** Longer than any request is delayed or any worker frozen. */
const SETTLE_TIME = 40_000;
const HANDOVER_CHANCE = 0.25;
const CLOCK_STEPS = [-3_600_000, -30_000, 30_000, 120_000];

type Order = 'up' | 'down' | 'cancel' | 'rollback' | 'suspend' | 'resume' | 'protect' | 'import';

/** What a user might ask for next. Some of it is refused, which must do no harm. */
function ordersAt(status: string, reorganises: boolean): Order[] {
  if (status === '') return ['up'];
  if (status.endsWith('IN_PROGRESS')) return ['up', 'up', 'up', 'cancel', 'cancel', 'rollback', 'down'];
  if (status.startsWith('SUSPEND')) return ['resume', 'resume', 'resume', 'down'];
  if (status === 'RESUME_FAILED') return ['up', 'resume', 'rollback', 'down'];
  if (status.endsWith('FAILED')) return ['up', 'up', 'rollback', 'rollback', 'down'];
  const further: Order[] =
    reorganises && /^(CREATE|UPDATE)/.test(status) ? ['protect', 'protect', 'import', 'import'] : [];
  return ['up', 'up', 'up', 'up', 'up', 'up', 'suspend', 'down', ...further];
}

class Violation extends Error {}

export interface Outcome {
  readonly violations: readonly string[];
  /** How often each order, ending, crash and fault came up. */
  readonly tally: ReadonlyMap<string, number>;
}

/** The life of one stack: first with faults, then without. */
class Simulation {
  readonly #around: Surroundings;
  readonly #clock: VirtualClock;
  readonly #faults: FaultProfile;
  readonly #orders: Orders;
  readonly #secondUser: SecondUser | undefined;
  readonly #reorganiser: Reorganiser | undefined;
  /** The index of the first user's design. */
  #design: number | undefined;
  #lateChanges: Fault | undefined;
  #standby: Worker | undefined;

  constructor(around: Surroundings, clock: VirtualClock) {
    const { dice } = around;
    this.#around = around;
    this.#clock = clock;
    this.#faults = drawFaults(dice);
    this.#orders = new Orders(around);
    this.#secondUser = dice.chance(0.3) ? new SecondUser(around, this.#orders) : undefined;
    this.#reorganiser = dice.chance(0.35) ? new Reorganiser(around, this.#orders) : undefined;
  }

  async runWithFaults(): Promise<void> {
    const { dice, world, trace, count } = this.#around;
    const { settings, faults, lateChanges, crashes, freezes, clockSteps } = this.#faults;
    trace?.(JSON.stringify(this.#faults));
    world.sandbox.faults.configure(settings);
    for (const fault of faults) world.sandbox.faults.add(fault);
    this.#lateChanges = lateChanges && world.sandbox.faults.add(lateChanges);
    for (let left = dice.between(2, 5); left > 0; left--) {
      const order = dice.pick(ordersAt((await this.#orders.stack())?.stack_status ?? '', !!this.#reorganiser));
      if (order === 'up' && (this.#design === undefined || dice.chance(0.85))) this.#design = this.#orders.redesign();
      const crash = world.crashAt(dice.chance(crashes) ? dice.between(0, dice.pick([8, 40, 100])) : -1);
      if (dice.chance(freezes)) await this.#freezeSoon();
      if (dice.chance(clockSteps)) this.#setClockSoon();
      await this.#give(order, { rollback: dice.chance(0.5) });
      if (dice.chance(0.5)) await this.#waitBriefly();
      else await this.#awaitEnd();
      await this.#secondUser?.act();
      if (crash.fired) count('crash');
      world.crashAt(-1);
      this.#require([]);
    }
    for (const { spec, fired } of world.sandbox.faults.all) if (fired > 0) count(`fault ${spec.kind}`);
  }

  async runWithoutFaults(before: ReadonlySet<string>, observer: Cloud): Promise<void> {
    const { world, auditor, inspector, dice, trace } = this.#around;
    const orders = this.#orders;
    trace?.('the faults stop');
    world.sandbox.faults.clear();
    await this.#awaitEnd();
    await world.clock.sleep(SETTLE_TIME);
    this.#require([...(await orders.falseSuccesses()), ...((await this.#reorganiser?.unprotect()) ?? [])]);
    if ((await orders.stack())?.stack_status.startsWith('SUSPEND')) await this.#complete('resume');
    // What a late change has undone is drift, which a refresh must find and repair.
    if (dice.chance(0.75) && (await this.#complete('up', { refresh: this.#mayHaveDrifted }))) {
      const design = this.#design as number;
      const { problems, leaks } = await inspector.compare(orders.designs[design] as TemplateBuilder);
      this.#require([...problems, ...leaks]);
      this.#require(await unsettled(world, STACK, orders.proposeUp(world.stacks, design)));
    }
    if (await orders.stack()) await this.#complete('down');
    await this.#sweepDeleted();
    if (dice.chance(HANDOVER_CHANCE)) this.#require(await new Handover(this.#around, observer).run());
    auditor.checkStrangers();
    auditor.checkSecrets([SECRET_MARK, ...inspector.secrets]);
    const leaks = world.sandbox.inventory().filter(({ id }) => !before.has(id));
    this.#require(leaks.map(({ kind, id, name = '' }) => `leak: ${kind} ${id} ${name}`));
  }

  get #mayHaveDrifted(): boolean {
    return Boolean(this.#lateChanges?.fired);
  }

  #require(problems: readonly string[]): void {
    const all = [...new Set([...this.#around.auditor.violations, ...problems])];
    if (all.length > 0) throw new Violation(all.join('\n'));
  }

  /** Waiting for a stack also looks for what unanswered requests have made since. */
  async #sweepDeleted(): Promise<void> {
    const { stacks } = this.#around.world;
    const [deleted] = await stacks.list({ includeDeleted: true });
    if (deleted) await stacks.wait(deleted.id);
  }

  /** Another worker stands by to take over, and the frozen one wakes up believing that it still has the stack. */
  async #freezeSoon(): Promise<void> {
    const { world, dice, trace, count } = this.#around;
    if (this.#standby?.life.dead !== false) {
      await this.#standby?.brazier.close();
      this.#standby = world.addWorker();
      await this.#standby.brazier.start();
    }
    const { life } = world.worker;
    const length = dice.between(3_000, 25_000);
    count('freeze');
    void world.clock.sleep(dice.between(0, 4_000)).then(() => {
      trace?.(`frozen for ${length} ms`);
      life.freezeUntil(world.clock.sleep(length));
    });
  }

  #setClockSoon(): void {
    const { dice, trace, count } = this.#around;
    const step = dice.pick(CLOCK_STEPS);
    count('clock step');
    void this.#clock.sleep(dice.between(0, 2_000)).then(() => {
      trace?.(`the clock is set by ${step} ms`);
      this.#clock.step(step);
    });
  }

  /** Waits until a few more changes have been sent, or a random time has passed. */
  #waitBriefly(): Promise<void> {
    const { dice, auditor, world } = this.#around;
    let left = dice.between(1, 8);
    return new Promise((resolve) => {
      auditor.onChange = () => void (--left === 0 && resolve());
      void world.clock.sleep(dice.between(0, dice.pick([300, 3_000, 15_000]))).then(resolve);
    });
  }

  async #up(options: ChangeOptions): Promise<Error | undefined> {
    const [orders, index] = [this.#orders, this.#design as number];
    const design = orders.designs[index] as TemplateBuilder;
    const moving = await this.#reorganiser?.movesFor(design);
    const moves = Object.entries(moving?.moves ?? {}).map((move) => move.map((path) => path.replaceAll('/', '.')));
    if (moving) this.#around.trace?.(JSON.stringify(moving));
    this.#around.inspector.allow(design, Object.fromEntries(moves));
    return orders.attempt(async (stacks) =>
      orders.apply(await orders.approve(() => orders.proposeUp(stacks, index, { ...options, ...moving })), index),
    );
  }

  /** Returns the refusal, if the order was refused. */
  async #give(order: Order, options: ChangeOptions): Promise<Error | undefined> {
    const { auditor, inspector, dice, trace, count } = this.#around;
    const orders = this.#orders;
    const { rollback = false } = options;
    trace?.(`${order}${rollback && (order === 'up' || order === 'cancel') ? ' --rollback' : ''}`);
    count(auditor.operation ? `${order} in mid-operation` : order);
    if (order === 'up') return this.#up(options);
    if (order === 'protect') return void (await this.#reorganiser?.protect());
    if (order === 'import') {
      // An import that lasting trouble defeats would leave its object outside the stack.
      const design = Number((await this.#awaitEnd())?.description);
      return void (this.#faults.operationsMayFail || (await this.#reorganiser?.forgetAndImport(design)));
    }
    if (order === 'down') inspector.allow();
    const finishSteps = order === 'cancel' && dice.chance(0.5);
    return orders.attempt(async (stacks: Stacks) => {
      if (order === 'cancel') return stacks.cancel(STACK, { rollback, finishSteps });
      if (order === 'suspend' || order === 'resume') return stacks.perform(STACK, order);
      const propose = () => (order === 'down' ? stacks.proposeDelete(STACK) : stacks.proposeRollback(STACK));
      return orders.apply(await orders.approve(propose));
    });
  }

  async #awaitEnd(): Promise<StackView | undefined> {
    const { world, count } = this.#around;
    const running = await this.#orders.stack();
    if (!running) return undefined;
    const stack = await world.command((stacks) => stacks.wait(running.id));
    const { stack_status: status, stack_status_reason: reason, failure } = stack;
    count(status);
    // An operation correctly refuses to destroy what a superseded operation made after the plan.
    const isExpected = (message: string): boolean => /(plan again|cancelled)$/.test(message) || isForbidden(message);
    if (failure && !this.#faults.operationsMayFail && !isExpected(failure.message))
      this.#require([`${status} of passing trouble: ${reason} (${failure.message})`]);
    if (/^(CREATE|UPDATE|ROLLBACK)_COMPLETE/.test(status) && !this.#mayHaveDrifted) await this.#inspect(stack);
    return stack;
  }

  async #inspect({ id, description }: StackView): Promise<void> {
    const { world, inspector } = this.#around;
    world.crashAt(-1);
    // The deletion of a floating IP, or of a group's inline rule, is not waited for.
    const lingering = world.sandbox.faults.all.find(({ spec }) => spec.kind === 'linger-delete');
    if (lingering) await world.clock.sleep(lingering.by);
    const root = await world.store.getStack(id);
    if (root?.body.goodDefinitionId === undefined) return;
    this.#require((await inspector.compare(this.#orders.designs[Number(description)] as TemplateBuilder)).problems);
  }

  /** Returns false if the template asks for a change that is forbidden. */
  async #complete(order: 'up' | 'down' | 'resume', options: ChangeOptions = {}): Promise<boolean> {
    const refusal = await this.#give(order, options);
    const stack = await this.#awaitEnd();
    if (order === 'up' && isForbidden(refusal?.message ?? stack?.failure?.message ?? '')) return false;
    if (refusal) this.#require([`${order} was refused: ${refusal.message}`]);
    const expected = { up: /^(CREATE|UPDATE)_COMPLETE/, resume: /^RESUME_COMPLETE/, down: /^DELETE_COMPLETE/ }[order];
    const status = stack?.stack_status ?? 'DELETE_COMPLETE';
    if (!expected.test(status)) this.#require([`${order} ended ${status}: ${stack?.stack_status_reason}`]);
    return true;
  }
}

/** Runs one seed, which decides everything: the same seed gives the same run. */
export async function simulate(
  seed: number,
  options: { modules?: ResourceModule[]; trace?: Trace } = {},
): Promise<Outcome> {
  const { world, auditor, observer, clock, trace } = await createAuditedWorld(seed, options.modules, options.trace);
  const tally = new Map<string, number>();
  const count = (what: string): void => void tally.set(what, (tally.get(what) ?? 0) + 1);
  const before = new Set(world.sandbox.inventory().map(({ id }) => id));
  const inspector = await Inspector.start(world, observer, STACK);
  const simulation = new Simulation(
    { world, auditor, inspector, trace, count, dice: new Dice(seed + 2_000_000) },
    clock,
  );
  try {
    await using _world = world;
    await simulation.runWithFaults();
    await simulation.runWithoutFaults(before, observer);
    return { violations: [], tally };
  } catch (error) {
    const text =
      error instanceof Violation || error instanceof TemplateError ? error.message : String((error as Error).stack);
    return { violations: text.split('\n'), tally };
  }
}

export const report = (seed: number, { violations }: Pick<Outcome, 'violations'>, flags = ''): string =>
  [`Seed ${seed} failed. Replay it with: npm run simulate -- ${flags}--seed ${seed}`, ...violations].join('\n  ');
