import { Refusal } from '../../src/app/errors.ts';
import type { Proposal, Stacks } from '../../src/app/stacks.ts';
import type { StackView } from '../../src/app/views.ts';
import { CloudError } from '../../src/openstack/errors.ts';
import type { ResourceModule } from '../../src/provider/resource-type.ts';
import { TemplateError } from '../../src/template/diagnostics/diagnostic.ts';
import type { Worker, World } from '../support/world.ts';
import { createAuditedWorld, SANDBOX_FLAVORS, type Trace } from './audited-world.ts';
import type { Auditor } from './auditor.ts';
import { redesign } from './design/generate.ts';
import type { TemplateBuilder } from './design/template-builder.ts';
import { Choices, Dice } from './dice.ts';
import { drawFaults, type FaultProfile } from './fault-profile.ts';
import { Inspector } from './inspector.ts';
import { describePlan, FORBIDDEN, unsettled } from './pairs.ts';

const STACK = 'app';
const TIMEOUT_MINUTES = 10;
/** Longer than any request is delayed or any worker frozen. */
const SETTLE_TIME = 40_000;

type Order = 'up' | 'down' | 'cancel' | 'rollback' | 'suspend' | 'resume';

/** What a user might ask for next. Some of it is refused, which must do no harm. */
function ordersAt(status = ''): Order[] {
  if (status === '') return ['up'];
  if (status.endsWith('IN_PROGRESS')) return ['up', 'up', 'up', 'cancel', 'cancel', 'rollback', 'down'];
  if (status.startsWith('SUSPEND')) return ['resume', 'resume', 'resume', 'down'];
  if (status === 'RESUME_FAILED') return ['resume', 'rollback', 'down'];
  if (status.startsWith('DELETE')) return ['down'];
  if (status.endsWith('FAILED')) return ['up', 'up', 'rollback', 'rollback', 'down'];
  return ['up', 'up', 'up', 'up', 'up', 'up', 'suspend', 'down'];
}

class Violation extends Error {}

export interface Outcome {
  readonly violations: readonly string[];
  /** How often each order, ending, crash and fault came up. */
  readonly tally: ReadonlyMap<string, number>;
}

/** One user's commands on one stack: first with faults, then without. */
class Simulation {
  readonly tally = new Map<string, number>();
  readonly #world: World;
  readonly #auditor: Auditor;
  readonly #inspector: Inspector;
  readonly #trace: Trace | undefined;
  readonly #dice: Dice;
  readonly #choices: Choices;
  readonly #faults: FaultProfile;
  readonly #designs: TemplateBuilder[] = [];
  #standby: Worker | undefined;

  constructor(
    { world, auditor, trace }: Awaited<ReturnType<typeof createAuditedWorld>>,
    inspector: Inspector,
    seed: number,
  ) {
    this.#world = world;
    this.#auditor = auditor;
    this.#trace = trace;
    this.#inspector = inspector;
    this.#dice = new Dice(seed + 2_000_000);
    this.#choices = new Choices(this.#dice);
    this.#faults = drawFaults(this.#dice);
  }

  async runWithFaults(): Promise<void> {
    const [dice, { sandbox }] = [this.#dice, this.#world];
    this.#trace?.(JSON.stringify(this.#faults));
    sandbox.faults.configure(this.#faults.settings);
    for (const fault of this.#faults.faults) sandbox.faults.add(fault);
    for (let left = dice.between(2, 5); left > 0; left--) {
      const order = dice.pick(ordersAt((await this.#stack())?.stack_status));
      if (order === 'up' && (this.#designs.length === 0 || dice.chance(0.85))) this.#redesign();
      const crash = this.#world.crashAt(
        dice.chance(this.#faults.crashes) ? dice.between(0, dice.pick([8, 40, 100])) : -1,
      );
      if (dice.chance(this.#faults.freezes)) await this.#freezeSoon();
      await this.#give(order);
      if (dice.chance(0.5)) await this.#waitBriefly();
      else await this.#awaitEnd();
      if (crash.fired) this.#count('crash');
      this.#world.crashAt(-1);
      this.#require([]);
    }
    for (const { spec, fired } of sandbox.faults.all) this.#count(`fault ${spec.kind}`, fired);
  }

  async runWithoutFaults(before: ReadonlySet<string>): Promise<void> {
    const world = this.#world;
    this.#trace?.('the faults stop');
    world.sandbox.faults.clear();
    await this.#awaitEnd();
    await world.clock.sleep(SETTLE_TIME);
    const status = (await this.#stack())?.stack_status ?? '';
    if (status.startsWith('DELETE')) await this.#complete('down');
    if (/^(SUSPEND|RESUME_FAILED)/.test(status)) await this.#complete('resume');
    if (this.#dice.chance(0.75) && (await this.#complete('up'))) {
      const { problems, leaks } = await this.#inspector.compare(this.#designs.at(-1) as TemplateBuilder);
      this.#require([...problems, ...leaks]);
      this.#require(await unsettled(world, STACK, this.#proposeUp(world.stacks)));
    }
    if (await this.#stack()) await this.#complete('down');
    else await this.#sweepDeleted();
    this.#auditor.checkStrangers();
    const leaks = world.sandbox.inventory().filter(({ id }) => !before.has(id));
    this.#require(leaks.map(({ kind, id, name = '' }) => `leak: ${kind} ${id} ${name}`));
  }

  #count(what: string, times = 1): void {
    this.tally.set(what, (this.tally.get(what) ?? 0) + times);
  }

  #require(problems: readonly string[]): void {
    const all = [...new Set([...this.#auditor.violations, ...problems])];
    if (all.length > 0) throw new Violation(all.join('\n'));
  }

  async #stack(): Promise<StackView | undefined> {
    return (await this.#world.command((stacks) => stacks.list()))[0];
  }

  /** Waiting for a stack also looks for what unanswered requests have made since. */
  async #sweepDeleted(): Promise<void> {
    const { stacks } = this.#world;
    const [deleted] = await stacks.list({ includeDeleted: true });
    if (deleted) await stacks.wait(deleted.id);
  }

  #redesign(): void {
    const design = redesign(this.#choices, { stack: STACK, flavors: SANDBOX_FLAVORS });
    this.#designs.push(design);
    this.#trace?.(`design:${design.describe()}`);
  }

  /** Another worker stands by to take over, and the frozen one wakes up believing that it still has the stack. */
  async #freezeSoon(): Promise<void> {
    const { clock } = this.#world;
    if (this.#standby?.life.dead !== false) {
      await this.#standby?.brazier.close();
      this.#standby = this.#world.addWorker();
      await this.#standby.brazier.start();
    }
    const { life } = this.#world.worker;
    const length = this.#dice.between(3_000, 25_000);
    this.#count('freeze');
    void clock.sleep(this.#dice.between(0, 4_000)).then(() => {
      this.#trace?.(`frozen for ${length} ms`);
      life.freezeUntil(clock.sleep(length));
    });
  }

  /** Waits until a few more changes have been sent, or a random time has passed. */
  #waitBriefly(): Promise<void> {
    let left = this.#dice.between(1, 8);
    return new Promise((resolve) => {
      this.#auditor.onChange = () => void (--left === 0 && resolve());
      void this.#world.clock.sleep(this.#dice.between(0, this.#dice.pick([300, 3_000, 15_000]))).then(resolve);
    });
  }

  #proposeUp(stacks: Stacks, rollback = false): Promise<Proposal> {
    const index = this.#designs.length - 1;
    const source = (this.#designs[index] as TemplateBuilder).source(String(index));
    return stacks.propose(STACK, source, { rollback, timeoutMinutes: TIMEOUT_MINUTES });
  }

  async #approve(propose: () => Promise<Proposal>): Promise<void> {
    const auditor = this.#auditor;
    const ready = new Set(auditor.ready);
    const exact = !auditor.operation && (await this.#world.store.listUnleasedWork()).length === 0;
    const proposal = await propose();
    const { plan } = proposal;
    this.#trace?.(describePlan(plan));
    auditor.expect({ plan, ready, exact });
    await proposal.apply();
  }

  /** Returns the refusal, if the order was refused. */
  async #give(order: Order): Promise<Error | undefined> {
    const rollback = this.#dice.chance(0.5);
    const superseding = this.#auditor.operation !== undefined;
    this.#trace?.(`${order}${rollback && (order === 'up' || order === 'cancel') ? ' --rollback' : ''}`);
    this.#count(superseding ? `${order} in mid-operation` : order);
    if (order === 'up') this.#inspector.allow(this.#designs.at(-1));
    if (order === 'down') this.#inspector.allow();
    const run = (stacks: Stacks): Promise<unknown> => {
      this.#auditor.expect(undefined);
      if (order === 'up') return this.#approve(() => this.#proposeUp(stacks, rollback));
      if (order === 'down') return this.#approve(() => stacks.proposeDelete(STACK));
      if (order === 'rollback') return this.#approve(() => stacks.proposeRollback(STACK));
      return order === 'cancel' ? stacks.cancel(STACK, { rollback }) : stacks.perform(STACK, order);
    };
    try {
      await this.#world.command(run);
      return undefined;
    } catch (error) {
      const isForbidden = error instanceof TemplateError && FORBIDDEN.test(error.message);
      if (!(error instanceof Refusal || error instanceof CloudError || isForbidden)) throw error;
      this.#trace?.(`refused: ${error.message}`);
      return error;
    }
  }

  async #awaitEnd(): Promise<StackView | undefined> {
    const running = await this.#stack();
    if (!running) return undefined;
    const stack = await this.#world.command((stacks) => stacks.wait(running.id));
    const { stack_status: status, stack_status_reason: reason, failure } = stack;
    this.#count(status);
    // An operation correctly refuses to destroy what a superseded operation made after the plan.
    const excused =
      this.#faults.operationsMayFail ||
      /(plan again|cancelled)$/.test(failure?.message ?? '') ||
      FORBIDDEN.test(failure?.message ?? '');
    if (failure && !excused) this.#require([`${status} of passing trouble: ${reason} (${failure.message})`]);
    if (/^(CREATE|UPDATE|ROLLBACK)_COMPLETE/.test(status)) await this.#inspect(stack);
    return stack;
  }

  async #inspect({ id, description }: StackView): Promise<void> {
    this.#world.crashAt(-1);
    // The deletion of a floating IP, or of a group's inline rule, is not waited for.
    const lingering = this.#world.sandbox.faults.all.find(({ spec }) => spec.kind === 'linger-delete');
    if (lingering) await this.#world.clock.sleep(lingering.by);
    const root = await this.#world.store.getStack(id);
    if (root?.body.goodDefinitionId === undefined) return;
    this.#require((await this.#inspector.compare(this.#designs[Number(description)] as TemplateBuilder)).problems);
  }

  /** Returns false if the template asks for a change that is forbidden. */
  async #complete(order: Order): Promise<boolean> {
    const refusal = await this.#give(order);
    const stack = await this.#awaitEnd();
    if (order === 'up' && FORBIDDEN.test(refusal?.message ?? stack?.stack_status_reason ?? '')) return false;
    if (refusal) this.#require([`${order} was refused: ${refusal.message}`]);
    const expected =
      { up: /^(CREATE|UPDATE)_COMPLETE/, resume: /^RESUME_COMPLETE/ }[order as string] ?? /^DELETE_COMPLETE/;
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
  const setup = await createAuditedWorld(seed, options.modules, options.trace);
  const before = setup.world.sandbox.inventory();
  const simulation = new Simulation(setup, await Inspector.start(setup.world, setup.observer, STACK), seed);
  try {
    await using _world = setup.world;
    await simulation.runWithFaults();
    await simulation.runWithoutFaults(new Set(before.map(({ id }) => id)));
    return { violations: [], tally: simulation.tally };
  } catch (error) {
    const text =
      error instanceof Violation || error instanceof TemplateError ? error.message : String((error as Error).stack);
    return { violations: text.split('\n'), tally: simulation.tally };
  }
}

export const report = (seed: number, { violations }: Pick<Outcome, 'violations'>, flags = ''): string =>
  [`Seed ${seed} failed. Replay it with: npm run simulate -- ${flags}--seed ${seed}`, ...violations].join('\n  ');
