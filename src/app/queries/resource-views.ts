import {
  attributeNames,
  describeError,
  displayed,
  heatStatusOf,
  type Instance,
  isBeingDeleted,
  Journal,
  pathText,
  protectorOf,
  readAttribute,
  SHOW,
  StackReader,
  type StackState,
  Step,
  statusText,
  Tree,
  type Wait,
} from '../../engine/index.ts';
import { Exact } from '../../provider/resource-type.ts';
import { isoTime } from '../../runtime/clock.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { StoreError } from '../../store/contracts/store.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { fromPlain, maskSecrets, toPlain } from '../../template/value/plain.ts';
import { map, string } from '../../template/value/value.ts';
import { instancesOf, inUse } from '../commands/notices.ts';
import { bindingOf, type Opened, resourceNotFound, type Session } from '../session.ts';
import type { DetailQuery } from '../stacks.ts';
import type { ResourceDetail, ResourceInfo, WaitView } from '../views.ts';
import { metadataBeforeCreation } from './before-creation.ts';

export const waitView = (wait: Wait | undefined): WaitView | undefined =>
  wait && { what: wait.what, detail: wait.detail, attempts: wait.attempts, since_ms: wait.since };

/** The instance that stands for a name: the current one, or else the last that is on its way out. */
export function shownInstance({ node }: Opened, name: string): Instance | undefined {
  return node.current(name) ?? node.named.get(name)?.at(-1);
}

/** The resources that the stack is meant to have. One that is being emptied is meant to have none. */
export function wantedResources(opened: Opened): ReadonlyMap<string, ResourceDefinition> {
  const { state } = opened.node;
  const root = opened.run.tree.root.state;
  const emptied = isBeingDeleted(state) || (root.action === 'ROLLBACK' && root.goodDefinitionId === undefined);
  return (!emptied && bindingOf(opened)?.stack.resources) || new Map();
}

function isDormant({ run }: Opened, { implementation, memo, ownership }: Instance): boolean {
  const type = run.services.types.find(implementation);
  return ownership !== 'external' && type?.kind === 'leaf' && type.isDormant?.(memo) === true;
}

function resourcesOf(opened: Opened): ResourceInfo[] {
  const { run, node } = opened;
  const { state } = node;
  const defined = bindingOf(opened)?.stack.resources;
  const { departures = [] } = run.tree.root.state;
  const hasLeft = (name: string): boolean =>
    departures.some(({ path }) => pathText(path) === pathText([...state.path, name]));
  const names = [...new Set([...wantedResources(opened).keys(), ...node.named.keys()])].filter(
    (name) => node.named.has(name) || !hasLeft(name),
  );
  const dependents = new Map<string, string[]>(names.map((name) => [name, []]));
  for (const name of names) for (const need of defined?.get(name)?.dependsOn ?? []) dependents.get(need)?.push(name);
  return names.map((name) => {
    const definition = defined?.get(name);
    const instance = shownInstance(opened, name);
    const child = instance && run.tree.childOf(instance)?.state;
    return {
      resource_name: name,
      logical_resource_id: name,
      physical_resource_id: (instance && !isDormant(opened, instance) && instance.physicalId) || '',
      resource_type: instance?.type ?? definition?.type ?? '',
      resource_status: instance ? statusText(heatStatusOf(instance)) : 'INIT_COMPLETE',
      resource_status_reason: instance?.lastStep?.reason ?? '',
      creation_time: isoTime(instance?.createdAt ?? state.createdAt),
      updated_time: isoTime(instance?.lastStep?.startedAt ?? instance?.createdAt ?? state.createdAt),
      required_by: dependents.get(name) ?? [],
      depends_on: definition?.dependsOn ?? [],
      description: definition?.description ?? '',
      stack_id: state.id,
      stack_name: state.name,
      parent_resource: state.path.at(-1),
      path: [...state.path, name],
      nested_stack: child && { id: child.id, name: child.name },
      started_ms: instance?.lastStep?.startedAt,
      finished_ms: instance?.lastStep?.finishedAt,
      waiting: waitView(instance?.waiting),
      protected: instance && protectorOf(run.tree, instance) ? true : undefined,
      hooks: instance?.pausedOn && [instance.pausedOn],
      span: definition?.span,
    };
  });
}

export function resourcesBelow(opened: Opened, depth: number): ResourceInfo[] {
  const { run } = opened;
  return resourcesOf(opened).flatMap((resource) => {
    const node = depth > 0 ? run.tree.stacks.get(resource.nested_stack?.id ?? '') : undefined;
    return node ? [resource, ...resourcesBelow({ run, node }, depth - 1)] : [resource];
  });
}

export async function resources(session: Session, stack: string, { nestedDepth = 0 } = {}): Promise<ResourceInfo[]> {
  return resourcesBelow(await session.open(await session.get(stack)), nestedDepth);
}

type Attributes = Pick<ResourceDetail, 'attributes' | 'attribute_errors'>;

async function attributesOf(
  { run }: Opened,
  instance: Instance,
  asked: readonly string[],
  brief = false,
): Promise<Attributes> {
  const values: [string, Exact][] = [];
  const errors: [string, string][] = [];
  const read = async (name: string): Promise<void> => {
    try {
      const value = await readAttribute(run, instance, [string(name)]);
      values.push([name, new Exact(asked.includes(name) ? value : maskSecrets(value))]);
    } catch (error) {
      if (error instanceof StoreError) throw error;
      errors.push([name, describeError(run, error, instance)]);
    }
  };
  const known = run.services.types.find(instance.implementation) || run.tree.childOf(instance)?.definition;
  const listed = known ? attributeNames(run, instance).filter((name) => name !== SHOW) : [];
  const readAll = async (names: readonly string[]): Promise<void> => {
    for (const name of new Set(names)) await read(name);
  };
  await readAll(brief ? asked : [...listed, ...asked]);
  const isShown = values.some(([name, { value }]) => name === SHOW && value.kind === 'map');
  if (brief && !isShown) await readAll(listed.filter((name) => !asked.includes(name)));
  return { attributes: Object.fromEntries(values), attribute_errors: Object.fromEntries(errors) };
}

async function detailOf(
  opened: Opened,
  info: ResourceInfo,
  asked: readonly string[] | false,
  brief = false,
): Promise<ResourceDetail> {
  const instance = shownInstance(opened, info.resource_name);
  const none = { attributes: {}, attribute_errors: {} };
  return {
    ...info,
    properties: instance ? (displayed(instance.applied.given) as JsonObject) : {},
    ...(instance && asked ? await attributesOf(opened, instance, asked, brief) : none),
  };
}

export async function resource(
  session: Session,
  stack: string,
  name: string,
  { attributes = [] }: { attributes?: readonly string[] | false } = {},
): Promise<ResourceDetail> {
  const opened = await session.open(await session.get(stack));
  const info = resourcesOf(opened).find(({ resource_name }) => resource_name === name);
  if (!info) throw resourceNotFound(name, opened.node.state);
  return detailOf(opened, info, attributes);
}

export async function details(session: Session, stack: string, query: DetailQuery): Promise<ResourceDetail[]> {
  const opened = await session.open(await session.get(stack));
  const { run } = opened;
  const found: ResourceDetail[] = [];
  for (const info of resourcesBelow(opened, query.nestedDepth ?? 0).filter(query.select)) {
    const node = run.tree.stacks.get(info.stack_id) ?? opened.node;
    found.push(await detailOf({ run, node }, info, [SHOW, ...(query.attributes ?? [])], true));
  }
  return found;
}

export async function metadata(session: Session, stack: string, name: string): Promise<Exact> {
  const state = await session.get(stack);
  const instance = inUse(await instancesOf(session, state, { name }));
  if (instance) return metadataOf(session, state, instance);
  const opened = await session.open(state);
  const definition = wantedResources(opened).get(name);
  const binding = bindingOf(opened);
  if (!definition || !binding) throw resourceNotFound(name, opened.node.state);
  return metadataBeforeCreation(binding.stack, definition);
}

/** Every server polls for this, so it reads neither the stack's other instances nor its template. */
export async function metadataOf(session: Session, state: StackState, instance: Instance): Promise<Exact> {
  const type = session.services.types.find(instance.implementation);
  if (type?.kind !== 'leaf' || !type.metadata)
    return new Exact(instance.metadata.kind === 'null' ? map() : instance.metadata);
  const root = await session.rootOf(state);
  const tree = new Tree(root, new Journal());
  if (state.id !== root.id) tree.addStack(state, tree.root);
  const cloud = (await session.owns(root)) ? session.caller.cloud : await session.services.cloudOf(root);
  const services = session.services.forStack(root, cloud);
  using step = new Step(new StackReader({ services, tree, parsedSource: undefined }), instance);
  const declared = toPlain(instance.metadata);
  return new Exact(fromPlain(await type.metadata(step.ctx, step.properties(), isJsonObject(declared) ? declared : {})));
}
