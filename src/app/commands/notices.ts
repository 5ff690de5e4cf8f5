import {
  forHandlers,
  fromInstanceRecord,
  type Instance,
  inProgress,
  isBusy,
  type StackState,
} from '../../engine/index.ts';
import type { Json } from '../../runtime/json.ts';
import type { InstanceQuery } from '../../store/contracts/store.ts';
import type { Hook } from '../../template/model/model.ts';
import { Refusal, refuseFor } from '../errors.ts';
import { bindingOf, resourceNotFound, type Session } from '../session.ts';
import { send, sendNotice } from './stack-watcher.ts';

// Requests about one resource. They reach whichever worker holds its stack.

export async function instancesOf(
  { store }: Session,
  { rootId, id }: StackState,
  query: InstanceQuery,
): Promise<Instance[]> {
  const records = await store.listInstances({ ...query, rootId, stackIds: [id] });
  return records.map(fromInstanceRecord).filter(({ owner }) => !owner);
}

export const inUse = (instances: readonly Instance[]): Instance | undefined =>
  instances.find(({ current }) => current) ?? instances.at(-1);

async function notStarted(session: Session, state: StackState, resource: string): Promise<Refusal> {
  const defined = bindingOf(await session.openTemplate(state))?.stack.resources.has(resource);
  return defined
    ? new Refusal('not-found', `The Resource (${resource}) is not available.`)
    : resourceNotFound(resource, state);
}

export async function signal(session: Session, stack: string, resource: string, payload: Json): Promise<void> {
  const state = await session.live(stack);
  const instance = inUse(await instancesOf(session, state, { name: resource }));
  if (!instance) throw await notStarted(session, state, resource);
  await signalInstance(session, state, instance, payload);
}

export async function signalInstance(
  session: Session,
  state: StackState,
  instance: Instance,
  payload: Json,
): Promise<void> {
  const type = session.services.types.find(instance.implementation);
  if (type?.acceptsAnything) return;
  if (instance.isOffered)
    throw new Refusal('in-progress', `${instance.name} is being moved to another stack. Try again.`);
  if (type?.kind !== 'leaf' || !type.signals)
    throw new Refusal('not-supported', 'signal is not supported for resource.');
  const action = instance.lastStep?.action;
  if (!type.signals.inAnyState && (action === 'SUSPEND' || action === 'DELETE')) {
    const text = `Cannot signal resource during ${action}`;
    await sendNotice(session, state.rootId, { kind: 'note', instanceId: instance.id, text });
    throw new Refusal('not-supported', `Signal resource during ${action} is not supported.`);
  }
  const refusal = type.signals.refuse?.(payload, forHandlers(type.properties, instance.applied.resolved));
  if (refusal) throw new Refusal('invalid', refusal);
  await sendNotice(session, state.rootId, {
    kind: 'signal',
    instanceId: instance.id,
    id: session.services.random.uuid(),
    payload,
  });
}

export async function clearHook(session: Session, stack: string, resource: string, hook: Hook): Promise<void> {
  const state = await session.live(stack);
  const instances = await instancesOf(session, state, { name: resource });
  if (instances.length === 0) throw await notStarted(session, state, resource);
  const paused = instances.find(({ pausedOn }) => pausedOn === hook);
  if (!paused)
    throw new Refusal('invalid', `The "${hook}" hook is not defined on ${resource}, or it is not paused there.`);
  await sendNotice(session, state.rootId, { kind: 'clear-hook', instanceId: paused.id, hook });
}

export async function markUnhealthy(
  session: Session,
  stack: string,
  resource: string,
  unhealthy: boolean,
  reason?: string,
): Promise<void> {
  const state = await session.live(stack);
  const instance =
    inUse(await instancesOf(session, state, { name: resource })) ??
    inUse(await instancesOf(session, state, { physicalId: resource }));
  if (!instance) throw await notStarted(session, state, resource);
  const root = await session.rootOf(state);
  if (isBusy(root)) refuseFor(inProgress(root));
  const { userName: user } = await session.caller.cloud.identity();
  await send(session, state.rootId, { kind: 'mark', instanceId: instance.id, unhealthy, reason, user });
}
