import { CredentialError } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import { LeaseLostError, StoreError } from '../../store/contracts/store.ts';
import { isError, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { Hook } from '../../template/model/model.ts';
import type { Instance, StepAction } from '../state/instance.ts';
import { forgetsObjects, isConverging } from '../state/operation.ts';
import type { StackNode } from '../state/tree.ts';
import { describeError, logEvent, recordStep } from '../step/events.ts';
import { StepFailure, WaitTimedOut } from '../step/stop.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';

export interface FailureContext {
  readonly node: StackNode;
  readonly name: string;
  readonly action: string;
  readonly instance?: Instance;
}

/** Turns an error into a resource's failure, or into a stop if the cause is outside the resource. */
export function classify(run: OperationRun, error: unknown, where: FailureContext): StepFailure | Stopped {
  if (error instanceof StepFailure) return error;
  if (error instanceof CredentialError) run.scope.stop(new Stopped('parked', error.message));
  if (error instanceof StoreError || error instanceof LeaseLostError)
    run.scope.stop(new Stopped('leaving', error.message));
  const stop = error instanceof Stopped ? error : run.scopeOf(where.node).reason;
  // A time-out is the failure of the resources that were at work, not of those that had yet to start.
  const wasAtWork = where.instance !== undefined || (where.name !== '' && stop instanceof WaitTimedOut);
  if (stop && (stop.why !== 'timeout' || !wasAtWork)) return stop;

  // Looking the span up binds the template, which also makes its hidden parameters known for redaction.
  const own = error instanceof TemplateError ? error.diagnostics.find(isError)?.span : undefined;
  const span = run.bindings.find(where.node)?.stack.resources.get(where.name)?.span;

  const failure = {
    path: [...where.node.state.path, where.name],
    message: describeError(run, stop ?? error, where.instance),
    kind: error instanceof ResourceFailure ? error.kind : undefined,
    span: own ?? span,
  };
  return new StepFailure(failure, where.action, stop !== undefined);
}

/** Runs one action on an instance, and records its start and its end. A failure is recorded and rethrown. */
export async function runAction(step: OperationStep, action: StepAction, work: () => Promise<void>): Promise<void> {
  const { run, instance } = step;
  const node = run.tree.stackOf(instance);
  run.markChanging(node);
  recordStep(run, instance, action, 'running');
  try {
    await step.waiter.retryOutages(work);
  } catch (error) {
    throw recordFailure(step, action, error);
  }
  recordStep(run, instance, action, 'succeeded');
}

export function recordFailure(
  { run, instance }: OperationStep,
  action: StepAction,
  error: unknown,
): StepFailure | Stopped {
  const node = run.tree.stackOf(instance);
  const outcome = classify(run, error, { node, name: instance.name, action, instance });
  if (!(outcome instanceof StepFailure)) return outcome;
  // A composite has shown its member's failure already, while the other members were finishing.
  const isShown = instance.hasFailed && run.tree.childOf(instance)?.state.failure === outcome.failure;
  if (!isShown) recordStep(run, instance, action, 'failed', outcome.describe(node.state.path.length));
  return outcome;
}

/** Pauses the instance on a hook, if it has that hook and the hook has not been cleared in this operation. */
export function startPause({ run, instance }: OperationStep, hook: Hook, action: StepAction): void {
  const skipped =
    run.operation.verb === 'rollback' || forgetsObjects(run.operation) || instance.clearedHooks?.includes(hook);
  if (skipped || !instance.hooks?.includes(hook) || instance.pausedOn === hook) return;
  run.markChanging(run.tree.stackOf(instance));
  instance.pause(hook);
  logEvent(run, instance, `${action} paused until Hook ${hook} is cleared`);
}

export async function awaitHookCleared(step: OperationStep, action: StepAction): Promise<void> {
  const { run, instance } = step;
  if (!instance.pausedOn) return;
  try {
    const isCleared = async (): Promise<boolean> => {
      // A step that only waits for a person does not keep a failed operation from ending.
      if (instance.pausedOn && isConverging(run.operation)) run.throwIfHalted(run.tree.root);
      return !instance.pausedOn;
    };
    await step.waiter.until(`the ${instance.pausedOn} hook to be cleared`, isCleared, { pace: 5_000 });
  } catch (error) {
    throw recordFailure(step, action, error);
  }
}

export async function pauseAt(step: OperationStep, hook: Hook, action: StepAction): Promise<void> {
  if (!step.instance.hooks) return;
  startPause(step, hook, action);
  await awaitHookCleared(step, action);
}
