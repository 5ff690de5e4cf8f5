import type { JsonObject } from '../../runtime/json.ts';
import { displayed } from '../source/properties.ts';
import type { Instance, Status } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { redact } from './redact.ts';
import type { Run } from './run.ts';
import { StepFailure } from './stop.ts';

export const STACK_EVENT_TYPE = 'OS::Heat::Stack';

/** Adds an event about a resource, without changing its status. Parts have none of their own. */
export function logEvent(
  run: Run,
  instance: Instance,
  reason: string,
  as: { action: string; status: Status } = instance,
): void {
  if (instance.owner) return;
  const { given } = instance.attempts.at(-1) ?? instance.applied;
  // Heat's client learns from this one event which resource a nested stack's name stands for.
  const opensChild = as.action === 'CREATE' && as.status === 'IN_PROGRESS' && run.tree.childOf(instance);
  run.tree.journal.addEvent({
    id: run.services.random.uuid(),
    rootId: run.tree.root.state.id,
    stackId: instance.stackId,
    time: run.services.clock.now(),
    resourceName: instance.name,
    physicalId: opensChild ? instance.physicalName : instance.physicalId,
    resourceType: instance.type,
    action: as.action,
    status: as.status,
    reason,
    properties: displayed(given) as JsonObject,
  });
}

export function setStatus(
  run: Run,
  instance: Instance,
  action: string,
  status: Status,
  reason = 'state changed',
): void {
  const now = run.services.clock.now();
  const starting = status === 'IN_PROGRESS';
  if (starting && instance.status === status && instance.action === action && instance.actedIn === run.operationId)
    return;
  const times = starting ? { startedAt: now, finishedAt: undefined } : { finishedAt: now };
  run.tree.change(instance, { action, status, reason, actedIn: run.operationId, waiting: undefined, ...times });
  logEvent(run, instance, reason);
}

/** Adds an event about a stack itself, and returns the event's id. */
export function logStackEvent(run: Run, { state }: StackNode, reason: string): string {
  const id = run.services.random.uuid();
  run.tree.journal.addEvent({
    id,
    rootId: state.rootId,
    stackId: state.id,
    time: run.services.clock.now(),
    resourceName: state.name,
    physicalId: state.id,
    resourceType: STACK_EVENT_TYPE,
    action: state.action,
    status: state.status,
    reason,
  });
  return id;
}

export function startStack(run: Run, node: StackNode, action: string): string {
  const reason = `Stack ${action} started`;
  const updatedAt = ['UPDATE', 'ROLLBACK', 'RESTORE'].includes(action)
    ? run.services.clock.now()
    : node.state.updatedAt;
  run.tree.changeStack(node, { action, status: 'IN_PROGRESS', reason, updatedAt });
  return logStackEvent(run, node, reason);
}

export function completeStack(run: Run, node: StackNode): void {
  const { action, failure } = node.state;
  const reason = `Stack ${action} completed successfully`;
  const deletedAt = action === 'DELETE' ? run.services.clock.now() : undefined;
  // After a rollback, the failure that led to it is still what the user wants to know.
  run.tree.changeStack(node, {
    status: 'COMPLETE',
    reason,
    deletedAt,
    failure: action === 'ROLLBACK' ? failure : undefined,
  });
  logStackEvent(run, node, reason);
}

export function failStack(run: Run, node: StackNode, error: unknown): void {
  const failure =
    error instanceof StepFailure ? error.failure : { path: node.state.path, message: describeError(run, error) };
  let reason = failure.message;
  if (error instanceof StepFailure) {
    reason = `${error.timedOut ? 'Timed out' : `Resource ${error.action} failed`}: ${error.describe(node.state.path.length)}`;
  }
  run.tree.changeStack(node, { status: 'FAILED', reason, failure });
  logStackEvent(run, node, reason);
}

/** An error's text, fit to store and show. */
export function describeError(run: Run, error: unknown, instance?: Instance): string {
  return redact(error instanceof Error ? error.message : String(error), run.secrets(instance));
}
