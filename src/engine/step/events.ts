import type { JsonObject } from '../../runtime/json.ts';
import type { NewEvent } from '../../store/contracts/records.ts';
import { displayed } from '../source/properties.ts';
import { maskId } from '../source/secrets.ts';
import { type HeatStatus, heatStatusOf } from '../state/heat-status.ts';
import type { Instance, StepAction, StepOutcome } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import type { StackReader } from './stack-reader.ts';
import { StepFailure } from './stop.ts';

export const STACK_EVENT_TYPE = 'OS::Heat::Stack';

const ORDINARY_REASON = 'state changed';

/** Every event is written here. Events are not encrypted, so this is where their secrets are masked. */
function addEvent(run: StackReader, event: Omit<NewEvent, 'id' | 'rootId' | 'time'>, instance?: Instance): string {
  const { tree, services, secrets } = run;
  const id = services.random.uuid();
  const reason = event.reason === ORDINARY_REASON ? event.reason : secrets.redact(event.reason, instance);
  // Some ids are made of the resource's own properties, such as a key pair's name.
  const physicalId =
    event.physicalId && instance && event.physicalId !== event.stackId
      ? maskId(event.physicalId, instance)
      : event.physicalId;
  const compactProperties = event.properties && run.repeatedValues.compact(id, event.properties);
  const time = services.clock.now();
  tree.journal.addEvent({ id, rootId: tree.root.state.id, time, compactProperties, ...event, reason, physicalId });
  return id;
}

/** Adds an event about a resource, without changing its status. Parts have no events. */
export function logEvent(
  run: StackReader,
  instance: Instance,
  reason: string,
  as: HeatStatus = heatStatusOf(instance),
): void {
  if (instance.owner) return;
  const { given } = instance.pendingUpdates.at(-1) ?? instance.applied;
  // As in Heat, the physical name stands for an id that is not known yet. Heat's client maps a nested stack's name to
  // its resource from the first event, so that one carries the name although the id is known.
  const opensChild = as.action === 'CREATE' && as.status === 'IN_PROGRESS' && run.tree.childOf(instance);
  const event = {
    stackId: instance.stackId,
    resourceName: instance.name,
    physicalId: (!opensChild && instance.physicalId) || instance.physicalName,
    resourceType: instance.type,
    action: as.action,
    status: as.status,
    reason,
    properties: displayed(given) as JsonObject,
  };
  addEvent(run, event, instance);
}

/** Records that a step on the instance has begun or ended, and adds the event. */
export function recordStep(
  run: StackReader,
  instance: Instance,
  action: StepAction,
  outcome: StepOutcome,
  reason = ORDINARY_REASON,
): void {
  const { operationId, services } = run;
  const starting = outcome === 'running';
  if (starting && instance.stepIs('running', operationId) && instance.lastStep?.action === action) return;
  const now = services.clock.now();
  const times = starting ? { startedAt: now } : { startedAt: instance.lastStep?.startedAt, finishedAt: now };
  instance.recordStep({ action, outcome, reason, operationId, ...times });
  logEvent(run, instance, reason);
}

/** Adds an event about a stack itself, and returns the event's id. */
export function logStackEvent(run: StackReader, { state }: StackNode, reason: string, about?: Instance): string {
  const { id, name, action, status } = state;
  const event = {
    stackId: id,
    resourceName: name,
    physicalId: id,
    resourceType: STACK_EVENT_TYPE,
    action,
    status,
    reason,
  };
  return addEvent(run, event, about);
}

export function startStack(run: StackReader, node: StackNode, action: string): string {
  const reason = `Stack ${action} started`;
  const updatedAt = ['UPDATE', 'ROLLBACK', 'RESTORE'].includes(action)
    ? run.services.clock.now()
    : node.state.updatedAt;
  run.tree.changeStack(node, { action, status: 'IN_PROGRESS', reason, updatedAt });
  return logStackEvent(run, node, reason);
}

export function completeStack(run: StackReader, node: StackNode): void {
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

export function failStack(run: StackReader, node: StackNode, error: unknown): void {
  if (error instanceof StepFailure && node.state.status === 'FAILED' && node.state.failure === error.failure) return;
  const failure =
    error instanceof StepFailure ? error.failure : { path: node.state.path, message: describeError(run, error) };
  let reason = failure.message;
  if (error instanceof StepFailure) {
    reason = `${error.timedOut ? 'Timed out' : `Resource ${error.action} failed`}: ${error.describe(node.state.path.length)}`;
  }
  run.tree.changeStack(node, { status: 'FAILED', reason, failure });
  logStackEvent(run, node, reason);
}

/** An error's message with secrets masked, so that it can be stored and shown. */
export function describeError(run: StackReader, error: unknown, instance?: Instance): string {
  return run.secrets.redact(error instanceof Error ? error.message : String(error), instance);
}
