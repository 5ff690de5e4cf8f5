// Takes one stack through a chain of generated designs on a healthy cloud. Each update is one pair of templates.

import type { Proposal } from '../../src/app/stacks.ts';
import type { Plan } from '../../src/engine/index.ts';
import { TemplateError } from '../../src/template/diagnostics/diagnostic.ts';
import { createRealWorld, type World } from '../support/world.ts';
import { createAuditedWorld, SANDBOX_FLAVORS, type Trace } from './audited-world.ts';
import type { Auditor } from './auditor.ts';
import { type DesignOptions, redesign } from './design/generate.ts';
import { identityOf } from './design/resource-spec.ts';
import type { TemplateBuilder } from './design/template-builder.ts';
import { Choices, Dice } from './dice.ts';
import { Inspector } from './inspector.ts';

export const PAIRS_PER_SEED = 5;
const TIMEOUT_MINUTES = 10;

/** The one change in the generator's range that Heat's schemas forbid: another parent port for a trunk. */
export const FORBIDDEN = /Update to properties port is not supported/;

export const describePlan = ({ changes }: Plan): string =>
  changes
    .filter(({ action }) => action !== 'keep')
    .map(({ path, action, certainty, stepAside }) => {
      const aside = stepAside ? ` (${stepAside.how} for ${stepAside.for.join('.')})` : '';
      return `${path.join('.')} ${certainty} ${action}${aside}`;
    })
    .join(', ');

/** What a stack that has just been brought to this source still plans to do, or has drifted in. */
export async function unsettled(world: World, stack: string, proposal: Promise<Proposal>): Promise<string[]> {
  const changes = (await proposal).plan.changes.filter(({ action }) => action !== 'keep');
  return [...changes, ...(await world.drift(stack))].map((each) => `unsettled: ${JSON.stringify(each)}`);
}

export interface ChainOutcome {
  readonly violations: readonly string[];
  /** How each update ended, in words that do not depend on the cloud: its status, and which objects it kept. */
  readonly endings: readonly string[];
}

interface ChainOptions extends Pick<DesignOptions, 'flavors'> {
  readonly trace?: Trace;
  readonly auditor?: Auditor;
}

class Chain {
  readonly endings: string[] = [];
  readonly #world: World;
  readonly #inspector: Inspector;
  readonly #stack: string;
  readonly #options: ChainOptions;
  #handles: ReadonlyMap<string, string> = new Map();

  constructor(world: World, inspector: Inspector, stack: string, options: ChainOptions) {
    this.#world = world;
    this.#inspector = inspector;
    this.#stack = stack;
    this.#options = options;
  }

  /** Returns what went wrong. */
  async up(design: TemplateBuilder): Promise<readonly string[]> {
    const { trace, auditor } = this.#options;
    const { stacks } = this.#world;
    const propose = (): Promise<Proposal> =>
      stacks.propose(this.#stack, design.source('pairs'), { timeoutMinutes: TIMEOUT_MINUTES });
    trace?.(`design:${design.describe()}`);
    const proposal = await propose().catch((error: unknown) => {
      if (!(error instanceof TemplateError && FORBIDDEN.test(error.message))) throw error;
    });
    if (!proposal) {
      this.endings.push('refused');
      return [];
    }
    const { plan } = proposal;
    trace?.(describePlan(plan));
    this.#inspector.allow(design);
    auditor?.expect({ plan, ready: new Set(auditor.ready), exact: true, operationsBefore: auditor.operationsBegun });
    const { stack_status, stack_status_reason } = await stacks.wait((await proposal.apply()).id);
    if (!stack_status.endsWith('COMPLETE')) {
      const isNamed = FORBIDDEN.test(stack_status_reason) && plan.changes.some(({ refusal }) => refusal);
      this.endings.push(isNamed ? 'refused' : stack_status);
      return isNamed ? [] : [`${stack_status}: ${stack_status_reason}`];
    }
    const { problems, leaks, handles } = await this.#inspector.compare(design);
    const kept = design
      .resources()
      .filter((resource) => identityOf(resource) && handles.get(resource.path) === this.#handles.get(resource.path));
    this.#handles = handles;
    this.endings.push(`${stack_status}, keeping ${kept.map(({ path }) => path).join(' ')}`);
    return [...problems, ...leaks, ...(await unsettled(this.#world, this.#stack, propose()))];
  }

  async down(): Promise<readonly string[]> {
    this.#options.auditor?.expect(undefined);
    if ((await this.#world.stacks.list()).length === 0) return [];
    const { stack_status, stack_status_reason } = await this.#world.tryDown(this.#stack);
    return stack_status === 'DELETE_COMPLETE' ? this.#inspector.leaks() : [`${stack_status}: ${stack_status_reason}`];
  }
}

async function runChain(world: World, seed: number, options: ChainOptions): Promise<ChainOutcome> {
  const stack = `pairs${seed}`;
  const choices = new Choices(new Dice(seed + 3_000_000));
  const chain = new Chain(world, await Inspector.start(world, world.cloud, stack), stack, options);
  const violations: string[] = [];
  for (let step = 0; step <= PAIRS_PER_SEED && violations.length === 0; step++) {
    const design = redesign(choices, { stack, flavors: options.flavors });
    const problems = await chain
      .up(design)
      .catch((error: Error) => [error instanceof TemplateError ? error.message : String(error.stack)]);
    violations.push(...[...problems, ...(options.auditor?.violations ?? [])].map((each) => `design ${step}: ${each}`));
  }
  if (violations.length === 0) violations.push(...(await chain.down()), ...(options.auditor?.violations ?? []));
  return { violations, endings: chain.endings };
}

export async function pairsOnSandbox(seed: number, log?: Trace, flavors = SANDBOX_FLAVORS): Promise<ChainOutcome> {
  const setup = await createAuditedWorld(seed, undefined, log);
  await using world = setup.world;
  return await runChain(world, seed, { flavors, trace: setup.trace, auditor: setup.auditor });
}

/** Runs the same chain on a cloud of `clouds.yaml` and on the sandbox. Each update must end alike on both. */
export async function pairsOnCloud(name: string, seed: number, trace?: Trace): Promise<ChainOutcome> {
  // Nova cannot resize a server back to a flavor with a smaller disk.
  const flavors = ['m1.tiny'];
  const expected = await pairsOnSandbox(seed, undefined, flavors);
  await using world = await createRealWorld(name);
  const { violations, endings } = await runChain(world, seed, { flavors, trace });
  const differences = endings.flatMap((ending, step) =>
    ending === expected.endings[step] ? [] : `design ${step}: ${ending}, but on the sandbox ${expected.endings[step]}`,
  );
  return { violations: [...violations, ...differences], endings };
}
