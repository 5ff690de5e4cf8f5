import { CloudError, LookupError } from '../../openstack/errors.ts';
import { seededRandom } from '../../runtime/random.ts';
import { VirtualClock } from '../../runtime/virtual-clock.ts';
import { type InventoryItem, SANDBOX_URL, type Sandbox } from '../../sandbox/sandbox.ts';
import { isError, orThrow, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { renderDiagnostic } from '../../template/diagnostics/render.ts';
import type { Limits } from '../../template/limits.ts';
import type { StackSource } from '../../template/model/model.ts';
import type { Value } from '../../template/value/value.ts';
import { Refusal } from '../errors.ts';
import { type OpenOptions, openStacks } from '../open.ts';
import { collectSource } from '../source-loader/collect-source.ts';
import type { Read } from '../source-loader/read-bytes.ts';
import type { Stacks } from '../stacks.ts';
import { IN_MEMORY } from '../state.ts';
import type { StackView } from '../views.ts';
import {
  checkKept,
  checkOutputs,
  checkPlan,
  checkResourceProperties,
  type Mismatch,
  type Resources,
} from './expectations.ts';
import type { Inputs, Signal, Step, TemplateTest } from './test-file.ts';

export interface TestOptions extends Pick<OpenOptions, 'plugins' | 'debug'> {
  readonly cwd: string;
  readonly limits: Limits;
  /** Reads templates and the files that they name. */
  readonly read: Read;
  readonly signal?: AbortSignal;
}

/** The outcome of a step, or of the deletion that ends a test. */
export interface StepResult {
  readonly name: string;
  readonly status: 'passed' | 'failed' | 'skipped';
  readonly mismatches: readonly Mismatch[];
}

const STACK = 'test';
/** A running operation counts as waiting for a signal once it has had no event for this long. */
const QUIET_MILLISECONDS = 10_000;

const resultOf = (name: string, mismatches: readonly Mismatch[]): StepResult => ({
  name,
  status: mismatches.length > 0 ? 'failed' : 'passed',
  mismatches,
});

/** Compares how a step ended with `refused` or `failed`. `message` is undefined if it did not end that way. */
function checkEnding(how: 'refused' | 'failed', step: Step, message: string | undefined): Mismatch[] {
  const expected: Value | undefined = step.expect[how];
  const part = expected?.kind === 'string' ? expected.value : '';
  if (expected ? message?.includes(part) : message === undefined) return [];
  const [yes, no] = how === 'refused' ? ['it is refused', 'it is accepted'] : ['it fails', 'it completes'];
  return [
    {
      subject: how === 'refused' ? 'the request' : 'the operation',
      expected: expected ? yes + (part && ` with ${JSON.stringify(part)}`) : no,
      actual: message === undefined ? no : `${yes}: ${message}`,
      span: expected?.span ?? step.span,
    },
  ];
}

const failureOf = ({ stack_status, stack_status_reason }: StackView): string | undefined =>
  stack_status.endsWith('_COMPLETE') ? undefined : stack_status_reason;

/** Runs the steps of one test on its own sandbox. */
class TestRun {
  readonly #test: TemplateTest;
  readonly #options: TestOptions;
  readonly #clock: VirtualClock;
  readonly #stacks: Stacks;
  readonly #sandbox: Sandbox;
  #stackId: string | undefined;

  constructor(test: TemplateTest, options: TestOptions, clock: VirtualClock, stacks: Stacks, sandbox: Sandbox) {
    this.#test = test;
    this.#options = options;
    this.#clock = clock;
    this.#stacks = stacks;
    this.#sandbox = sandbox;
  }

  async run(): Promise<StepResult[]> {
    const before = this.#sandbox.inventory();
    const results: StepResult[] = [];
    for (const step of this.#test.steps) {
      const goesOn = results.every(({ status }) => status === 'passed');
      results.push(
        goesOn ? resultOf(step.name, await this.#step(step)) : { name: step.name, status: 'skipped', mismatches: [] },
      );
    }
    return [...results, resultOf('delete the stack', await this.#delete(before))];
  }

  async #step(step: Step): Promise<Mismatch[]> {
    const { expect } = step;
    const { limits } = this.#options;
    const before = await this.#resources();
    const ending = await this.#act(step);
    // After an unexpected ending, differences in the stack are only its consequences.
    if (ending.unexpected.length > 0) return [...ending.ofPlan, ...ending.unexpected];
    const after = await this.#resources();
    return [
      ...ending.ofPlan,
      ...checkKept(expect, before, after),
      ...(await checkOutputs(expect.outputs, this.#stacks, this.#stackId, limits)),
      ...(await checkResourceProperties(expect.properties, this.#stacks, after, limits)),
    ];
  }

  /** Applies the step's inputs and sends its signals, with its faults in force. */
  async #act(step: Step): Promise<{ ofPlan: Mismatch[]; unexpected: Mismatch[] }> {
    const { faults } = this.#sandbox;
    const added = step.faults.map((fault) => faults.add(fault));
    let ofPlan: Mismatch[] = [];
    try {
      if (step.inputs) {
        const proposal = await this.#stacks.propose(STACK, await this.#source(step.inputs));
        ofPlan = checkPlan(step.expect, proposal.plan, this.#options.limits);
        this.#stackId = (await proposal.apply()).id;
      }
      for (const signal of step.signals) await this.#signal(signal);
      const failure = failureOf(await this.#wait());
      const idle = added.filter(({ fired }) => fired === 0);
      const unexpected = [
        ...checkEnding('refused', step, undefined),
        ...checkEnding('failed', step, failure),
        // A fault that matches nothing, such as one with a misspelled target, would leave the step testing nothing.
        ...idle.map(({ spec }) => ({
          subject: `the fault ${spec.kind}`,
          expected: 'it fires',
          actual: 'it never did',
          span: step.span,
        })),
      ];
      return { ofPlan, unexpected };
    } catch (error) {
      return { ofPlan, unexpected: checkEnding('refused', step, this.#describeRefusal(error)) };
    } finally {
      for (const fault of added) faults.remove(fault);
    }
  }

  #describeRefusal(error: unknown): string {
    if (error instanceof TemplateError) {
      // Source lines are left out, so that `refused` cannot match the text of a template or of the test itself.
      const errors = error.diagnostics.filter(isError).map((each) => renderDiagnostic(each, () => undefined));
      return errors.join('\n');
    }
    if (error instanceof Refusal || error instanceof CloudError || error instanceof LookupError) return error.message;
    throw error;
  }

  async #source({ template, environments, parameters: parameterValues }: Inputs): Promise<StackSource> {
    const { cwd, read, limits } = this.#options;
    const collected = await this.#clock.during(
      collectSource({ template, environments, parameterValues, cwd, read, limits }),
    );
    return orThrow(collected) as StackSource;
  }

  /** Sends the signal once the stack is at rest, or its operation has started the resource and is waiting. */
  async #signal({ resource: path, data, after }: Signal): Promise<void> {
    const { signal } = this.#options;
    const id = this.#stackId ?? STACK;
    for (;;) {
      const isRunning = (await this.#stacks.get(id)).stack_status.endsWith('_IN_PROGRESS');
      const resource = (await this.#resources()).get(path);
      if (isRunning && !(resource?.started_ms && (await this.#isQuiet(id)))) {
        await this.#clock.sleep(QUIET_MILLISECONDS / 2, signal);
        continue;
      }
      await this.#clock.sleep(after, signal);
      return this.#stacks.signal(resource?.stack_id ?? id, resource?.resource_name ?? path, data);
    }
  }

  async #isQuiet(id: string): Promise<boolean> {
    const events = await this.#stacks.events(id, { nestedDepth: this.#options.limits.nestingDepth });
    return events.every(({ time_ms }) => time_ms + QUIET_MILLISECONDS <= this.#clock.now());
  }

  #wait(): Promise<StackView> {
    return this.#stacks.wait(this.#stackId ?? STACK, { signal: this.#options.signal });
  }

  async #resources(): Promise<Resources> {
    const nestedDepth = this.#options.limits.nestingDepth;
    const all = this.#stackId ? await this.#stacks.resources(this.#stackId, { nestedDepth }) : [];
    return new Map(all.map((resource) => [resource.path.join('/'), resource]));
  }

  async #delete(before: readonly InventoryItem[]): Promise<Mismatch[]> {
    if (this.#stackId) {
      // A signal that was refused leaves its operation running.
      await this.#wait();
      await (await this.#stacks.proposeDelete(this.#stackId)).apply();
      const failure = failureOf(await this.#wait());
      if (failure !== undefined)
        return [{ subject: 'the delete', expected: 'it completes', actual: `it fails: ${failure}` }];
    }
    const existed = new Set(before.map(({ kind, id }) => `${kind} ${id}`));
    const left = this.#sandbox.inventory().filter(({ kind, id }) => !existed.has(`${kind} ${id}`));
    const retained = this.#test.retained.toSorted();
    if (String(left.map(({ kind }) => kind).sort()) === String(retained)) return [];
    const actual = left.map(({ kind, name, id }) => `${kind} (${name || id})`).join(', ');
    return [
      { subject: 'what is left in the cloud', expected: retained.join(', ') || 'nothing', actual: actual || 'nothing' },
    ];
  }
}

/** Runs a test on a new sandbox and a new state, in virtual time. Its randomness is seeded. */
export async function runTest(test: TemplateTest, options: TestOptions): Promise<StepResult[]> {
  const { cwd, limits, plugins, debug } = options;
  const clock = new VirtualClock(Date.now());
  const opened = await openStacks({
    cloud: 'sandbox',
    sandboxUser: test.user,
    faults: test.cloud,
    state: IN_MEMORY,
    // The user's own cloud, state and key play no part.
    env: {},
    // Templates may hand out signal URLs. Nothing listens there: a test sends its signals itself.
    guests: { url: () => `${SANDBOX_URL}/guests` },
    random: seededRandom(1),
    clock,
    cwd,
    limits,
    plugins,
    debug,
  });
  try {
    return await new TestRun(test, options, clock, opened.stacks, opened.sandbox as Sandbox).run();
  } finally {
    await opened.close();
  }
}
