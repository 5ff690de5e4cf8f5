import { ResourceFailure } from '../../provider/context.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { type Graph, reversed, storedGraph, walk } from '../graph/graph.ts';
import { inspect } from '../plan/drift.ts';
import type { Instance, StepAction } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { completeStack, startStack } from '../step/events.ts';
import { throwFirst } from '../step/stop.ts';
import { runAction } from './actions.ts';
import { inChild } from './destroy.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';

/** An action that is done to every resource of a stack: suspend, resume, check or snapshot. */
export interface StackVerb {
  readonly action: StepAction;
  /** It also applies to objects that the stack only refers to. */
  readonly includesExternal?: boolean;
  /** It also applies to a resource whose create or delete has not finished. */
  readonly includesUnfinished?: boolean;
  order(graph: Graph<Instance>): Graph<Instance>;
  apply(step: OperationStep): Promise<void>;
}

const unordered = (graph: Graph<Instance>): Graph<Instance> => new Map(Array.from(graph.keys(), (node) => [node, []]));

export async function applyVerb(run: OperationRun, node: StackNode, verb: StackVerb): Promise<void> {
  const instances = node
    .instances()
    .filter(({ current, ownership }) => current && (ownership !== 'external' || verb.includesExternal));
  const errors = await walk(verb.order(storedGraph(instances)), run.scheduler, async (instance) => {
    run.scope.throwIfStopped();
    const child = run.tree.childOf(instance);
    const done = instance.stepIs('succeeded', run.operationId);
    if (done || (instance.phase !== 'ready' && !child && !verb.includesUnfinished)) return;
    using step = run.step(instance);
    await runAction(step, verb.action, async () => {
      if (!child) return verb.apply(step);
      startStack(run, child, verb.action);
      await inChild(run, child, () => applyVerb(run, child, verb));
      completeStack(run, child);
    });
  });
  throwFirst(errors);
}

function forgetAttributes(step: OperationStep): void {
  step.instance.forgetAttributes();
  step.run.attributes.liveObjects.delete(step.instance);
}

export const suspend: StackVerb = {
  action: 'SUSPEND',
  order: reversed,
  async apply(step) {
    forgetAttributes(step);
    await step.type.suspension?.suspend(step.ctx, step.properties());
  },
};

export const resume: StackVerb = {
  action: 'RESUME',
  order: (graph) => graph,
  async apply(step) {
    forgetAttributes(step);
    await step.type.suspension?.resume(step.ctx, step.properties());
  },
};

/**
 * A resource whose object is gone or unhealthy is replaced by the next update, unless it is external or passes a later
 * check. One that an operation left unfinished fails too, and the next update finishes it as usual.
 */
export const check: StackVerb = {
  action: 'CHECK',
  includesUnfinished: true,
  includesExternal: true,
  order: unordered,
  async apply(step) {
    const { instance } = step;
    if (instance.isDeleting) throw new ResourceFailure('its deletion has begun');
    if (instance.phase === 'creating')
      throw new ResourceFailure(instance.taintReason ?? 'its creation has not finished');
    forgetAttributes(step);
    const finding = await inspect(step);
    const gone = finding.actual === undefined;
    const fault = gone ? 'it no longer exists' : finding.unhealthy;
    if (fault && instance.ownership !== 'external') instance.taint(fault, { gone });
    if (fault) throw new ResourceFailure(fault);
    instance.untaint();
    if (instance.pendingUpdates.length > 0) throw new ResourceFailure('its last update has not finished');
  },
};

export function snapshot(
  tag: string,
  keep: (path: readonly string[], type: string, copy: JsonObject) => void,
): StackVerb {
  return {
    action: 'SNAPSHOT',
    order: unordered,
    async apply(step) {
      const { run, instance, type } = step;
      const copy = await type.snapshots?.create(step.ctx, step.properties(), tag);
      if (copy) keep([...run.tree.stackOf(instance).state.path, instance.name], type.type, copy);
    },
  };
}

/**
 * Resumes what an unfinished resume left suspended, because an update cannot detach anything from a suspended server.
 * Failures are left to each resource's own step, since the update may replace or delete that resource.
 */
export async function resumeLeftovers(run: OperationRun): Promise<void> {
  const { tree } = run;
  const suspended = [...tree.instances.values()].filter((each) => each.mayBeSuspended && each.phase === 'ready');
  await walk(storedGraph(suspended), run.scheduler, async (instance) => {
    const child = tree.childOf(instance);
    using step = run.step(instance);
    await runAction(step, 'RESUME', async () => {
      if (!child) return resume.apply(step);
      startStack(run, child, 'RESUME');
      completeStack(run, child);
    });
  });
}
