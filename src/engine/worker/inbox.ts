import type { Json } from '../../runtime/json.ts';
import { StoreError } from '../../store/contracts/store.ts';
import type { Hook } from '../../template/model/model.ts';
import type { OperationDocument } from '../apply/operation.ts';
import type { Instance } from '../state/instance.ts';
import type { Operation, StackState } from '../state/stack-state.ts';
import { describeError, logEvent, setStatus } from '../step/events.ts';
import type { Run } from '../step/run.ts';
import { Step } from '../step/step.ts';

export type Settings = Partial<Pick<StackState, 'credential' | 'tags' | 'timeoutMinutes' | 'rollbackOnFailure'>>;

/** A request that ends or replaces the running operation. */
export type Command =
  | {
      readonly kind: 'operate';
      readonly operation: Operation;
      readonly settings: Settings;
      readonly documents: readonly OperationDocument[];
    }
  | { readonly kind: 'continue'; readonly settings: Settings }
  | { readonly kind: 'cancel'; readonly operationId: string; readonly rollback: boolean; readonly settings: Settings };

/** A request about one resource, dealt with while the operation goes on. */
export type Notice =
  | { readonly kind: 'signal'; readonly instanceId: string; readonly id: string; readonly payload: Json }
  /** Something for the resource's events alone. */
  | { readonly kind: 'note'; readonly instanceId: string; readonly text: string }
  | { readonly kind: 'clear-hook'; readonly instanceId: string; readonly hook: Hook }
  | { readonly kind: 'mark'; readonly instanceId: string; readonly unhealthy: boolean; readonly reason?: string };

export type Message = Command | Notice;

export const isNotice = (message: Message): message is Notice => 'instanceId' in message;

async function deliver(run: Run, instance: Instance, { id, payload }: { id: string; payload: Json }): Promise<void> {
  using step = new Step(run, instance, { unflushed: true });
  try {
    const text = await step.type.signal?.(step.ctx, step.properties(), { id, payload });
    if (text !== undefined)
      logEvent(run, instance, describeError(run, text, instance), { action: 'SIGNAL', status: instance.status });
  } catch (error) {
    if (error instanceof StoreError) throw error;
    logEvent(run, instance, describeError(run, error, instance), { action: 'SIGNAL', status: 'FAILED' });
  }
}

function mark(run: Run, instance: Instance, unhealthy: boolean, given?: string): void {
  const reason = given ?? `state changed by resource_mark_unhealthy api`;
  if (unhealthy) {
    run.tree.change(instance, { broken: 'it was marked unhealthy' });
    setStatus(run, instance, 'CHECK', 'FAILED', reason);
  } else if (instance.action === 'CHECK' && instance.status === 'FAILED') {
    run.tree.change(instance, { broken: undefined, gone: undefined });
    setStatus(run, instance, 'CHECK', 'COMPLETE', reason);
  }
}

export async function takeNotice(run: Run, notice: Notice): Promise<void> {
  const instance = run.tree.instances.get(notice.instanceId);
  if (!instance) return;
  if (notice.kind === 'signal') await deliver(run, instance, notice);
  else if (notice.kind === 'note') logEvent(run, instance, notice.text);
  else if (notice.kind === 'mark') mark(run, instance, notice.unhealthy, notice.reason);
  else if (instance.gate === notice.hook) {
    run.tree.change(instance, { gate: undefined, cleared: [...(instance.cleared ?? []), notice.hook] });
    logEvent(run, instance, `Hook ${notice.hook} is cleared`);
  }
}
