import { CredentialError } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import { LeaseLostError, StoreError } from '../../store/contracts/store.ts';
import { isError, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { Hook } from '../../template/model/model.ts';
import type { Span } from '../../template/value/value.ts';
import type { Instance, Wait } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { describeError, logEvent, setStatus } from '../step/events.ts';
import type { Run } from '../step/run.ts';
import type { Step } from '../step/step.ts';
import { StepFailure } from '../step/stop.ts';

export interface FailureContext {
  readonly node: StackNode;
  readonly name: string;
  readonly action: string;
  readonly instance?: Instance;
  readonly wait?: Wait;
}

function templateSpan(run: Run, { node, name }: FailureContext): Span | undefined {
  try {
    return run.binding(node).stack.resources.get(name)?.span;
  } catch {
    // A stack that is being deleted may have no template left to point at.
    return undefined;
  }
}

/** Sorts an error into a resource's failure, or a stop that is nobody's fault. */
export function classify(run: Run, error: unknown, blame: FailureContext): StepFailure | Stopped {
  if (error instanceof StepFailure) return error;
  if (error instanceof CredentialError) run.scope.stop(new Stopped('parked', error.message));
  if (error instanceof StoreError || error instanceof LeaseLostError)
    run.scope.stop(new Stopped('leaving', error.message));
  const stop = error instanceof Stopped ? error : run.scopeOf(blame.node).reason;
  if (stop && (stop.why !== 'timeout' || !blame.instance)) return stop;

  // Looking the span up binds the template, which also makes its hidden parameters known for redaction.
  const own = error instanceof TemplateError ? error.diagnostics.find(isError)?.span : undefined;
  const span = templateSpan(run, blame);
  const { wait } = blame;
  const cause = stop
    ? `${stop.message}${wait ? ` while waiting for ${wait.what}${wait.detail ? `: ${wait.detail}` : ''}` : ''}`
    : error;
  const failure = {
    path: [...blame.node.state.path, blame.name],
    message: describeError(run, cause, blame.instance),
    kind: error instanceof ResourceFailure ? error.kind : undefined,
    span: own ?? span,
  };
  return new StepFailure(failure, blame.action, stop !== undefined);
}

/** Does one action on an instance, and shows its start and its end. A failure is recorded and thrown on. */
export async function runAction(step: Step, action: string, work: () => Promise<void>): Promise<void> {
  const { run, instance } = step;
  const node = run.tree.stackOf(instance);
  run.announce(node);
  setStatus(run, instance, action, 'IN_PROGRESS');
  try {
    await step.waiter.throughOutages(work);
  } catch (error) {
    throw recordFailure(step, action, error);
  }
  setStatus(run, instance, action, 'COMPLETE');
}

export function recordFailure({ run, instance, waiter }: Step, action: string, error: unknown): StepFailure | Stopped {
  const node = run.tree.stackOf(instance);
  const outcome = classify(run, error, { node, name: instance.name, action, instance, wait: waiter.current });
  if (outcome instanceof StepFailure)
    setStatus(run, instance, action, 'FAILED', outcome.describe(node.state.path.length));
  return outcome;
}

/** Closes the hook's gate, if the resource has that hook and it has not been cleared in this operation. */
export function startPause({ run, instance }: Step, hook: Hook, action: string): void {
  const skipped = run.operation?.verb === 'rollback' || run.operation?.forget || instance.cleared?.includes(hook);
  if (skipped || !instance.hooks?.includes(hook) || instance.gate === hook) return;
  run.announce(run.tree.stackOf(instance));
  run.tree.change(instance, { gate: hook });
  logEvent(run, instance, `${action} paused until Hook ${hook} is cleared`);
}

export async function awaitHookCleared(step: Step, action: string): Promise<void> {
  const { instance } = step;
  if (!instance.gate) return;
  try {
    await step.waiter.until(`the ${instance.gate} hook to be cleared`, async () => !instance.gate, { pace: 5_000 });
  } catch (error) {
    throw recordFailure(step, action, error);
  }
}

export async function pauseAt(step: Step, hook: Hook, action: string): Promise<void> {
  if (!step.instance.hooks) return;
  startPause(step, hook, action);
  await awaitHookCleared(step, action);
}
