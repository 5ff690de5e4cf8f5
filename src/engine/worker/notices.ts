import type { Json } from '../../runtime/json.ts';
import { StoreError } from '../../store/contracts/store.ts';
import { addHistoryEntry } from '../apply/history.ts';
import { raiseRevision } from '../apply/operation-status.ts';
import { heatStatusOf } from '../state/heat-status.ts';
import type { Instance } from '../state/instance.ts';
import type { Notice } from '../state/messages.ts';
import { describeError, logEvent, recordStep } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';

function receivesIdempotently({ services }: StackReader, instance: Instance): boolean {
  const type = services.types.find(instance.implementation);
  return type?.kind === 'leaf' && type.signals?.idempotent === true;
}

/** True for a signal whose handler may call the cloud. It cannot share a commit with its removal from the inbox. */
export function callsCloud(run: StackReader, notice: Notice): boolean {
  const instance = run.tree.instances.get(notice.instanceId);
  return notice.kind === 'signal' && instance !== undefined && receivesIdempotently(run, instance);
}

async function deliver(
  run: StackReader,
  instance: Instance,
  { id, payload }: { id: string; payload: Json },
): Promise<void> {
  using step = new Step(run, instance, { unflushed: !receivesIdempotently(run, instance) });
  try {
    const text = await step.type.signals?.receive(step.ctx, step.properties(), { id, payload });
    if (text !== undefined)
      logEvent(run, instance, describeError(run, text, instance), { ...heatStatusOf(instance), action: 'SIGNAL' });
  } catch (error) {
    if (error instanceof StoreError) throw error;
    logEvent(run, instance, describeError(run, error, instance), { action: 'SIGNAL', status: 'FAILED' });
  }
}

function mark(
  run: StackReader,
  instance: Instance,
  { unhealthy, reason: given, user }: Notice & { kind: 'mark' },
): void {
  if (unhealthy) instance.taint('it was marked unhealthy');
  else if (instance.lastStep?.action === 'CHECK' && instance.hasFailed) instance.untaint();
  else return;
  recordStep(
    run,
    instance,
    'CHECK',
    unhealthy ? 'failed' : 'succeeded',
    given ?? 'state changed by resource_mark_unhealthy api',
  );
  // The mark decides whether the next update replaces the resource.
  raiseRevision(run);
  const message = [...run.tree.stackOf(instance).state.path, instance.name].join('/');
  const verb = unhealthy ? 'mark-unhealthy' : 'mark-healthy';
  addHistoryEntry(run, { id: run.services.random.uuid(), verb, user, message }, { result: 'complete' });
}

export async function takeNotice(run: StackReader, notice: Notice): Promise<void> {
  const instance = run.tree.instances.get(notice.instanceId);
  if (!instance) return;
  if (notice.kind === 'signal') await deliver(run, instance, notice);
  else if (notice.kind === 'note') logEvent(run, instance, notice.text);
  else if (notice.kind === 'mark') mark(run, instance, notice);
  else if (instance.pausedOn === notice.hook) {
    instance.clearHook(notice.hook);
    logEvent(run, instance, `Hook ${notice.hook} is cleared`);
  }
}
