import { Refusal } from '../../src/app/errors.ts';
import type { ChangeOptions, Proposal, Stacks, StartedView } from '../../src/app/stacks.ts';
import type { StackView } from '../../src/app/views.ts';
import { CloudError } from '../../src/openstack/errors.ts';
import { TemplateError } from '../../src/template/diagnostics/diagnostic.ts';
import type { World } from '../support/world.ts';
import { SANDBOX_FLAVORS, type Trace } from './audited-world.ts';
import type { ApprovedPlan, Auditor } from './auditor.ts';
import { redesign } from './design/generate.ts';
import type { TemplateBuilder } from './design/template-builder.ts';
import { Choices, type Dice } from './dice.ts';
import type { Inspector } from './inspector.ts';
import { describePlan, FORBIDDEN } from './pairs.ts';

export const STACK = 'app';
const TIMEOUT_MINUTES = 10;

export interface Surroundings {
  readonly world: World;
  readonly auditor: Auditor;
  readonly inspector: Inspector;
  readonly dice: Dice;
  readonly trace: Trace | undefined;
  count(what: string): void;
}

/** A plan that a user has read and accepted. */
export interface Approved {
  readonly proposal: Proposal;
  readonly approval: ApprovedPlan;
}

/** Whether a template asks for what a user or a schema forbids. */
export const isForbidden = (message: string): boolean => FORBIDDEN.test(message) || /is protected/.test(message);

/** What the users of one run have in common: the designs, and the way they give orders. */
export class Orders {
  /** A design's index is its description, which tells what the stack was last given. */
  readonly designs: TemplateBuilder[] = [];
  readonly #around: Surroundings;
  readonly #choices: Choices;
  /** The updates that were accepted, each with the index of its design. */
  readonly #accepted: { started: StartedView; design: number }[] = [];

  constructor(around: Surroundings) {
    this.#around = around;
    this.#choices = new Choices(around.dice);
  }

  async stack(): Promise<StackView | undefined> {
    return (await this.#around.world.command((stacks) => stacks.list()))[0];
  }

  /** Returns the new design's index. */
  redesign(): number {
    const design = redesign(this.#choices, { stack: STACK, flavors: SANDBOX_FLAVORS });
    this.#around.trace?.(`design ${this.designs.length}:${design.describe()}`);
    return this.designs.push(design) - 1;
  }

  proposeUp(stacks: Stacks, design: number, options: ChangeOptions = {}): Promise<Proposal> {
    const source = (this.designs[design] as TemplateBuilder).source(String(design));
    return stacks.propose(STACK, source, { timeoutMinutes: TIMEOUT_MINUTES, ...options });
  }

  async approve(propose: () => Promise<Proposal>): Promise<Approved> {
    const { auditor, world, trace } = this.#around;
    const ready = new Set(auditor.ready);
    const exact = !auditor.operation && (await world.store.listUnleasedWork()).length === 0;
    const proposal = await propose();
    trace?.(describePlan(proposal.plan));
    return { proposal, approval: { plan: proposal.plan, ready, exact, operationsBefore: auditor.operationsBegun } };
  }

  /** `design` is given for an `up`. */
  async apply({ proposal, approval }: Approved, design?: number): Promise<void> {
    this.#around.auditor.expect(approval);
    const started = await proposal.apply();
    if (design !== undefined) this.#accepted.push({ started, design });
  }

  /** Runs a command, again if its worker is killed. Returns the refusal, if it is refused. */
  async attempt(command: (stacks: Stacks) => Promise<unknown>): Promise<Error | undefined> {
    const { world, auditor, trace } = this.#around;
    try {
      await world.command((stacks) => {
        auditor.expect(undefined);
        return command(stacks);
      });
      return undefined;
    } catch (error) {
      const isExpected =
        error instanceof TemplateError
          ? isForbidden(error.message)
          : error instanceof Refusal || error instanceof CloudError;
      if (!isExpected) throw error;
      trace?.(`refused: ${(error as Error).message}`);
      return error as Error;
    }
  }

  /** The updates that are reported as complete although the stack did not end up with their design. */
  async falseSuccesses(): Promise<string[]> {
    const { world, auditor } = this.#around;
    const problems: string[] = [];
    for (const { started, design } of this.#accepted) {
      const { result } = await world.stacks.operation(started.id, started.operation_id);
      const { status = '', description } = auditor.endings.get(started.operation_id) ?? {};
      if ((result === 'complete') !== (/^(CREATE|UPDATE)_COMPLETE/.test(status) && description === String(design)))
        problems.push(
          `the update to design ${design} is reported as ${result}, and left design ${description} ${status}`,
        );
    }
    return problems;
  }
}
