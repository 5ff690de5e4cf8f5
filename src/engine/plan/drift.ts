import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../runtime/json.ts';
import { fromPlain, MASK, toPlain } from '../../template/value/plain.ts';
import { hasSecret, map, NULL, type Value } from '../../template/value/value.ts';
import { displayed } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';
import type { Drift } from './plan.ts';

export interface DriftFinding {
  readonly instance: Instance;
  /** The live values that differ, or `undefined` if the object is gone. */
  readonly actual: ReadonlyMap<string, Value> | undefined;
}

export async function inspect(step: Step): Promise<(DriftFinding & { readonly unhealthy?: string }) | undefined> {
  const { instance, type } = step;
  if (!type.read) return undefined;
  const properties = step.properties();
  const live = await type.read(step.ctx, properties);
  if (live === undefined) return { instance, actual: undefined };
  const actual = new Map<string, Value>();
  for (const [key, seen] of Object.entries((await type.observe?.(live, properties, step.ctx)) ?? {})) {
    const expected = instance.applied.resolved.entries.get(key);
    if (!expected || seen === properties[key]) continue;
    const value = fromPlain(seen as Json);
    if (!isDeepStrictEqual(toPlain(value), toPlain(expected))) actual.set(key, value);
  }
  return { instance, actual, unhealthy: type.unhealthy?.(live) };
}

function leavesOf(run: StackReader, node: StackNode): Instance[] {
  return node.instances().flatMap((instance) => {
    const child = run.tree.childOf(instance);
    if (!instance.current) return [];
    if (child) return leavesOf(run, child);
    return instance.phase === 'ready' && instance.ownership !== 'external' ? [instance] : [];
  });
}

/** Compares every object of a stack, and of those below it, with what it was last given. */
export async function findDrift(run: StackReader, node: StackNode): Promise<DriftFinding[]> {
  const findings = await Promise.all(
    leavesOf(run, node).map(async (instance) => {
      using step = new Step(run, instance);
      return await step.waiter.retryOutages(() => inspect(step));
    }),
  );
  return findings.filter((finding) => finding !== undefined && finding.actual?.size !== 0) as DriftFinding[];
}

/** Records drift as if it were an unfinished update, so that converging repairs it. */
export function recordDrift(findings: readonly DriftFinding[]): void {
  for (const { instance, actual } of findings) {
    if (!actual) {
      instance.taint('it was deleted outside the stack', { gone: true });
      continue;
    }
    const { given, resolved } = instance.applied;
    const seen = map(
      [...resolved.entries, ...actual].filter(([key, value]) => (actual.get(key) ?? value).kind !== 'null'),
    );
    instance.markUpdating({ given, resolved: seen });
  }
}

export function describeDrift(run: StackReader, { instance, actual }: DriftFinding): Drift {
  const differences = Array.from(actual ?? [], ([property, value]) => {
    const expected = instance.applied.resolved.entries.get(property) ?? NULL;
    return { property, expected: displayed(expected), actual: hasSecret(expected) ? MASK : toPlain(value) };
  });
  return {
    path: [...run.tree.stackOf(instance).state.path, instance.name],
    type: instance.type,
    physicalId: instance.physicalId as string,
    kind: actual ? 'changed' : 'deleted',
    differences,
  };
}
