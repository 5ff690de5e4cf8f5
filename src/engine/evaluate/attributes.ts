import type { ChildView, CompositeType } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { Exact, type LeafType } from '../../provider/resource-type.ts';
import type { Json } from '../../runtime/json.ts';
import { memoized } from '../../runtime/promises.ts';
import { decodeValue, encodeValue, fromPlain, toPlain } from '../../template/value/plain.ts';
import { selectPath } from '../../template/value/select-path.ts';
import { markSecret, NULL, string, type Value } from '../../template/value/value.ts';
import { forHandlers, own } from '../source/properties.ts';
import { maskId } from '../source/secrets.ts';
import type { Instance } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { ReadCache } from '../step/read-cache.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';
import { Waiter } from '../step/waiter.ts';
import { allAttributes, childView, lacksAttribute, noSuchAttribute, SHOW } from './child-view.ts';
import { pathKey, type Resources } from './expression.ts';

/** A stack's resources as they are now. A resource that does not exist yet reads as null. */
export function liveResources(run: StackReader, node: StackNode): Resources {
  return {
    bound: () => run.bindings.get(node).stack,
    reference(name) {
      const instance = node.current(name);
      return instance ? referenceOf(instance) : NULL;
    },
    attribute(name, path) {
      const instance = node.current(name);
      return instance ? readAttribute(run, instance, path) : NULL;
    },
    isFailed: (name) => node.current(name)?.hasFailed === true,
    isComposite(name) {
      const instance = node.current(name);
      return instance !== undefined && run.tree.childOf(instance) !== undefined;
    },
    availabilityZones: () =>
      new Waiter(run, run.scopeOf(node))
        .watchShared(() => ({ what: 'Nova to list its availability zones' }), run.services.availabilityZones())
        .then(fromPlain),
  };
}

export function referenceOf(instance: Instance): Value {
  const { reference, physicalId } = instance;
  if (reference || physicalId === undefined) return reference ?? NULL;
  // An id that the user chose, such as a key pair's name, may come from a hidden parameter.
  return maskId(physicalId, instance) === physicalId ? string(physicalId) : markSecret(string(physicalId));
}

export function viewOfChild(run: StackReader, instance: Instance, child: StackNode): ChildView {
  return childView(child.state, instance.name, liveResources(run, child), instance.memo, run.attributes);
}

/**
 * A view of a child that may be unfinished, for showing. As in Heat, a member without an id yet is referred to by its
 * name, and an unfinished nested template by its `OS::stack_id` so far. Kubernetes' autoscaler relies on both.
 */
async function viewSoFar(run: StackReader, instance: Instance, child: StackNode): Promise<ChildView> {
  const resources = liveResources(run, child);
  const referenceSoFar = async (name: string): Promise<Value> => {
    const member = child.current(name);
    if (!member || member.reference) return member?.reference ?? string(name);
    const type = run.services.types.of(member);
    if (type.kind === 'leaf' || !type.reference) return string(member.physicalId ?? name);
    const nested = run.tree.childOf(member);
    if (!nested?.definition) return string(name);
    const properties = forHandlers(type.properties, member.applied.resolved);
    return type.reference(await viewSoFar(run, member, nested), properties).then(fromPlain, (error: unknown) => {
      if (error instanceof ResourceFailure) return string(name);
      throw error;
    });
  };
  const names = [...resources.bound().resources.keys()];
  const references = new Map(await Promise.all(names.map(async (name) => [name, await referenceSoFar(name)] as const)));
  const reference = (name: string): Value => references.get(name) ?? NULL;
  return childView(child.state, instance.name, { ...resources, reference }, instance.memo, run.attributes);
}

/** The names that a resource lists as its attributes. */
export function attributeNames(run: StackReader, instance: Instance): string[] {
  const type = run.services.types.of(instance);
  const child = run.tree.childOf(instance);
  const declared = Object.keys(type.attributes);
  return child && declared.length === 0 ? [...run.bindings.get(child).stack.outputs.keys()] : declared;
}

export function readAttribute(run: StackReader, instance: Instance, path: readonly Value[]): Value | Promise<Value> {
  const type = run.services.types.of(instance);
  const [first, ...rest] = path;
  if (!first) return allAttributes(attributeNames(run, instance), (one) => readAttribute(run, instance, one));
  const name = String(toPlain(first));
  if (lacksAttribute(type, name)) throw new ResourceFailure(noSuchAttribute(instance.name, name));
  if (type.kind === 'composite') return name === SHOW ? NULL : compositeAttribute(run, instance, type, path);
  if (type.acceptsAnything || instance.physicalId === undefined || instance.gone) return NULL;
  if (type.external && instance.ownership === 'external') return plannedAttribute(run, instance, type, path);
  const value = instance.attributes?.get(name) ?? leafAttribute(run, instance, type, name, rest);
  return value instanceof Promise ? value.then((whole) => selectPath(whole, rest)) : selectPath(value, rest);
}

/** Somebody else may change an external object at any time, so an operation goes by what its plan read of it. */
async function plannedAttribute(
  run: StackReader,
  instance: Instance,
  type: LeafType,
  path: readonly Value[],
): Promise<Value> {
  const [name = NULL, ...keys] = path;
  run.attributes.liveReads++;
  const text = await run.lookups.pin(`attribute ${instance.id} ${pathKey(path)}`, async () => {
    const whole = await leafAttribute(run, instance, type, String(toPlain(name)), keys);
    return JSON.stringify(encodeValue(selectPath(whole, keys)));
  });
  const value = decodeValue(JSON.parse(text));
  run.secrets.add(value);
  return value;
}

function compositeAttribute(
  run: StackReader,
  instance: Instance,
  type: CompositeType,
  path: readonly Value[],
): Value | Promise<Value> {
  const child = run.tree.childOf(instance);
  if (!child?.definition) return NULL;
  let known = run.attributes.ofComposites.get(instance);
  if (!known) {
    const mayBeUnfinished = type.childOutputs && !run.operation && child.state.status !== 'COMPLETE';
    const view = mayBeUnfinished ? viewSoFar(run, instance, child) : viewOfChild(run, instance, child);
    known = { view, values: new ReadCache(run.attributes) };
    run.attributes.ofComposites.set(instance, known);
  }
  const { view, values } = known;
  return values.get(pathKey(path), async () =>
    type.attribute(await view, path, forHandlers(type.properties, instance.applied.resolved)),
  );
}

/** The live object, read once per run unless it has to be fresh. */
function liveObject(step: Step, fresh: boolean): Promise<unknown> {
  const { run, instance, type } = step;
  if (fresh) run.attributes.liveObjects.delete(instance);
  return memoized(run.attributes.liveObjects, instance, async () => {
    const live = type.read ? await type.read(step.ctx, step.properties()) : null;
    if (live === undefined) throw new ResourceFailure(`${instance.name} (${instance.physicalId}) no longer exists`);
    return live;
  });
}

function leafAttribute(
  run: StackReader,
  instance: Instance,
  type: LeafType,
  name: string,
  keys: readonly Value[],
): Value | Promise<Value> {
  const schema = own(type.attributes, name);
  // A signal can change any attribute of its resource at any time, so those are not cached either.
  const live = schema?.live === true || type.signals !== undefined || !schema;
  if (live) run.attributes.liveReads++;
  const step = new Step(run, instance);
  const ask = (): Json | undefined | Exact | Promise<Json | undefined | Exact> => {
    const read = (): Promise<unknown> => liveObject(step, live && run.operation !== undefined);
    if (schema) return schema.get({ ctx: step.ctx, properties: step.properties(), read, keys });
    return name === SHOW ? (read() as Promise<Json>) : type.otherAttribute?.(step.ctx, step.properties(), name);
  };
  const keep = (answer: Json | undefined | Exact): Value => {
    const marked = answer instanceof Exact ? answer.value : run.secrets.markEchoes(fromPlain(answer), instance);
    const value = schema?.secret ? markSecret(marked) : marked;
    run.secrets.add(value);
    if (!live && !type.local && instance.phase === 'ready') instance.cacheAttribute(name, value);
    return value;
  };
  const answer = type.local ? ask() : step.waiter.retryOutages(async () => ask());
  if (!(answer instanceof Promise)) return keep(answer);
  return answer.then(keep).finally(() => step[Symbol.dispose]());
}
