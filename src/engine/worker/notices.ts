import type { Json } from '../../runtime/json.ts';
import { StoreError } from '../../store/contracts/store.ts';
import { heatStatusOf } from '../state/heat-status.ts';
import type { Instance } from '../state/instance.ts';
import type { Notice } from '../state/messages.ts';
import { describeError, logEvent, recordStep } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';

async function deliver(
  run: StackReader,
  instance: Instance,
  { id, payload }: { id: string; payload: Json },
): Promise<void> {
  using step = new Step(run, instance, { unflushed: true });
  try {
    const text = await step.type.signals?.receive(step.ctx, step.properties(), { id, payload });
    if (text !== undefined)
      logEvent(run, instance, describeError(run, text, instance), { ...heatStatusOf(instance), action: 'SIGNAL' });
  } catch (error) {
    if (error instanceof StoreError) throw error;
    logEvent(run, instance, describeError(run, error, instance), { action: 'SIGNAL', status: 'FAILED' });
  }
}

function mark(run: StackReader, instance: Instance, unhealthy: boolean, given?: string): void {
  const reason = given ?? `state changed by resource_mark_unhealthy api`;
  if (unhealthy) {
    instance.taint('it was marked unhealthy');
    recordStep(run, instance, 'CHECK', 'failed', reason);
  } else if (instance.lastStep?.action === 'CHECK' && instance.hasFailed) {
    instance.untaint();
    recordStep(run, instance, 'CHECK', 'succeeded', reason);
  }
}

export async function takeNotice(run: StackReader, notice: Notice): Promise<void> {
  const instance = run.tree.instances.get(notice.instanceId);
  if (!instance) return;
  if (notice.kind === 'signal') await deliver(run, instance, notice);
  else if (notice.kind === 'note') logEvent(run, instance, notice.text);
  else if (notice.kind === 'mark') mark(run, instance, notice.unhealthy, notice.reason);
  else if (instance.pausedOn === notice.hook) {
    instance.clearHook(notice.hook);
    logEvent(run, instance, `Hook ${notice.hook} is cleared`);
  }
}
