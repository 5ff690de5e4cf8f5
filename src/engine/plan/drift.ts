import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../runtime/json.ts';
import type { PropertySchema } from '../../template/schema/schema.ts';
import { fromPlain, MASK, toPlain } from '../../template/value/plain.ts';
import { hasSecret, map, NULL, type Value } from '../../template/value/value.ts';
import { displayed, own } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';
import type { Drift } from './plan.ts';
import { asExpected, diffProperty } from './property-diff.ts';

export interface DriftFinding {
  readonly instance: Instance;
  /** The live values that differ, or `undefined` if the object is gone. */
  readonly actual: ReadonlyMap<string, Value> | undefined;
  /** The object as its type read it. */
  readonly live?: unknown;
  readonly unhealthy?: string;
  readonly notice?: string;
  readonly notCompared?: readonly string[];
}

const NO_DIFFERENCES: DriftFinding['actual'] = new Map();

/** The properties that the template sets to something other than their defaults, apart from those that were observed. */
function unobserved({ instance, type }: Step, observed: object): string[] {
  return [...instance.applied.given.entries].flatMap(([key, value]) => {
    const schema = own(type.properties, key);
    return !schema || key in observed || isEmptyOrDefault(value, schema) ? [] : [key];
  });
}

function isEmptyOrDefault(value: Value, schema: PropertySchema): boolean {
  return [schema.default, null, '', [], {}].some((usual) => isDeepStrictEqual(toPlain(value), usual));
}

/** Reads one instance's object and compares it with the properties that it was last given. */
export async function inspect(step: Step): Promise<DriftFinding> {
  const { instance, type } = step;
  if (!type.read) {
    const notice = type.local ? undefined : 'it was not looked at, because its type cannot be read from the cloud';
    return { instance, actual: NO_DIFFERENCES, notice };
  }
  const properties = step.properties();
  const live = await type.read(step.ctx, properties);
  if (live === undefined) return { instance, actual: undefined };
  const health = { live, unhealthy: type.unhealthy?.(live), notice: type.notice?.(live) };
  if (instance.ownership === 'external') return { instance, actual: NO_DIFFERENCES, ...health };

  const observed = (await type.observe?.(live, properties, step.ctx)) ?? {};
  const actual = new Map<string, Value>();
  for (const [key, seen] of Object.entries(observed)) {
    const expected = instance.applied.resolved.entries.get(key);
    if (!expected || seen === properties[key]) continue;
    const value = fromPlain(seen as Json);
    if (!isDeepStrictEqual(toPlain(value), toPlain(expected))) actual.set(key, value);
  }
  // Nothing is left uncompared for an object that was found by its properties, or for one that exists only in the state.
  return { instance, actual, ...health, notCompared: type.naturalKey || type.local ? [] : unobserved(step, observed) };
}

function leavesOf(run: StackReader, node: StackNode): Instance[] {
  return node.instances().flatMap((instance) => {
    const child = run.tree.childOf(instance);
    if (!instance.current) return [];
    return child ? leavesOf(run, child) : [instance];
  });
}

/** Compares every object of a stack, and of those below it, with what it was last given. */
export function inspectStack(run: StackReader, node: StackNode): Promise<DriftFinding[]> {
  return Promise.all(
    leavesOf(run, node).map(async (instance) => {
      if (instance.phase !== 'ready') {
        const what = instance.isDeleting ? 'deletion has begun' : 'creation has not finished';
        return { instance, actual: NO_DIFFERENCES, notice: `it was not looked at, because its ${what}` };
      }
      using step = new Step(run, instance);
      return await step.waiter.retryOutages(() => inspect(step));
    }),
  );
}

/** Whether an update can undo a finding. It cannot for an object that the stack only refers to. */
export const isRepairable = ({ instance, actual }: DriftFinding): boolean =>
  actual?.size !== 0 && instance.ownership !== 'external';

export const findDrift = async (run: StackReader, node: StackNode): Promise<DriftFinding[]> =>
  (await inspectStack(run, node)).filter(isRepairable);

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

export async function describeDrift(run: StackReader, finding: DriftFinding): Promise<Drift> {
  const { instance, actual, notCompared } = finding;
  const differences = Array.from(actual ?? [], async ([property, value]) => {
    const schemas = run.services.types.of(instance).properties;
    const before = instance.applied.resolved.entries.get(property) ?? NULL;
    const after = asExpected(value, before, own(schemas, property));
    const diff = await diffProperty(run, { schemas, property, before, after, known: [instance.applied] });
    return { property, expected: displayed(before), actual: hasSecret(before) ? MASK : toPlain(value), diff };
  });
  const notes = [finding.unhealthy, finding.notice].flatMap((note) => (note ? run.secrets.redact(note, instance) : []));
  return {
    path: [...run.tree.stackOf(instance).state.path, instance.name],
    type: instance.type,
    physicalId: instance.physicalId ?? '',
    kind: !actual ? 'deleted' : actual.size > 0 ? 'changed' : 'none',
    differences: await Promise.all(differences),
    external: instance.ownership === 'external' || undefined,
    notCompared: notCompared?.length ? notCompared : undefined,
    notes: notes.length > 0 ? notes : undefined,
  };
}
