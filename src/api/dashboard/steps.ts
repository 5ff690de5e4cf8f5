import { STACK_EVENT_TYPE } from '../../app/model.ts';
import type { Stacks } from '../../app/stacks.ts';
import type { EventView, StackView } from '../../app/views.ts';
import { splitStatus } from '../heat/status.ts';
import type { RepeatedSteps, Step } from './protocol.ts';

/** The event with which a root stack's latest operation began. */
export async function operationStart(stacks: Stacks, { id, stack_name }: StackView): Promise<EventView | undefined> {
  const own = { resourceNames: [stack_name], resourceTypes: [STACK_EVENT_TYPE] };
  const [start] = await stacks.events(id, { ...own, statuses: ['IN_PROGRESS'], direction: 'desc', limit: 1 });
  return start;
}

/** A resource's record has only its last step, so earlier ones, such as boots that failed, come from its events. */
export async function stepsOfLatestOperation(stacks: Stacks, id: string, nestedDepth: number): Promise<RepeatedSteps> {
  const start = await operationStart(stacks, await stacks.get(id));
  const steps = new Map<string, Step[]>();
  for (const event of await stacks.events(id, { nestedDepth, afterSequence: start?.sequence })) {
    if (event.of_stack) continue;
    const { path, resource_status: status, resource_status_reason: reason, time_ms } = event;
    const own = steps.get(JSON.stringify(path)) ?? [];
    steps.set(JSON.stringify(path), own);
    const open = own.at(-1)?.finished_ms === undefined ? own.at(-1) : undefined;
    // Notes, such as a hook's, repeat the status of the step that they are in.
    if (open?.status === status) continue;
    const isStart = splitStatus(status).status === 'IN_PROGRESS';
    if (open) own[own.length - 1] = { ...open, ...(!isStart && { status, reason }), finished_ms: time_ms };
    if (isStart) own.push({ status, reason, started_ms: time_ms });
  }
  return [...steps].filter(([, own]) => own.length > 1);
}
