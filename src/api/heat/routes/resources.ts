import type { ResourceInfo } from '../../../app/views.ts';
import type { Json } from '../../../runtime/json.ts';
import { HOOKS } from '../../../template/environment/registry.ts';
import { toJsonText, toPlain } from '../../../template/value/plain.ts';
import type { Value } from '../../../template/value/value.ts';
import { ApiError } from '../../http/api-error.ts';
import { count, flag, required, text, texts, type ValuesOf, withDefault } from '../../http/fields.ts';
import { type Call, type Route, route } from '../../http/route.ts';
import { ANY, listOf, shape } from '../../http/shapes.ts';
import { translateError } from '../errors.ts';
import { formatDetail, formatResource, RESOURCE } from '../resource-format.ts';
import { splitStatus, statusFilter } from '../status.ts';
import type { StackCall } from './stack-path.ts';
import { anyStack, liveStack, STACK_PATH } from './stack-path.ts';

const RESOURCE_PATH = `${STACK_PATH}/resources/:resource_name`;

const LISTING = {
  nested_depth: withDefault(count('How many levels of nested stacks to include.'), 0),
  with_detail: flag("Add each resource's description and attributes."),
  name: texts('Resource names.'),
  id: texts('The same as `name`.'),
  type: texts('Parts of type names.'),
  action: texts('`CREATE`, `UPDATE` and so on.'),
  status: texts('`COMPLETE`, `FAILED` or `IN_PROGRESS`, with or without an action in front.'),
  physical_resource_id: texts('Ids of objects.'),
};

function matcherOf(query: ValuesOf<typeof LISTING>): (resource: ResourceInfo) => boolean {
  const { actions, statuses } = statusFilter(query.status, query.action);
  const among = (wanted: readonly string[] | undefined, value = ''): boolean => wanted?.includes(value) ?? true;
  return ({ resource_name, resource_status, resource_type, physical_resource_id }) => {
    const { action, status } = splitStatus(resource_status);
    return (
      among(query.name ?? query.id, resource_name) &&
      among(actions, action) &&
      among(statuses, status) &&
      among(query.physical_resource_id, physical_resource_id) &&
      (query.type?.some((part) => resource_type.includes(part)) ?? true)
    );
  };
}

async function clearHook({ stacks }: Call, stack: string, name: string, given: Value): Promise<void> {
  const hook = HOOKS.find((known) => given.kind === 'string' && given.value === known);
  const refuse = (message: string): ApiError => new ApiError(400, 'InvalidBreakPointHook', message);
  const { hooks } = await stacks.resource(stack, name, { attributes: false });
  if (!hook) throw refuse(`Invalid hook type ${toJsonText(given)} for ${name}`);
  if (!hooks?.includes(hook)) throw refuse(`The "${hook}" hook is not defined on ${name}`);
  await stacks.clearHook(stack, name, hook);
}

/** Acts on the resource that a URL names. Alarms and guests keep such URLs, so they follow a resource that was moved. */
async function atAddress<T>(
  call: StackCall,
  name: string,
  act: (stack: string, resource: string) => Promise<T>,
): Promise<T> {
  try {
    return await act((await liveStack(call)).id, name);
  } catch (error) {
    const moved = translateError(error).status === 404 && (await call.stacks.forwardedTo(call.params.stack_id, name));
    if (!moved) throw error;
    return act(moved.stack, moved.resource);
  }
}

export const resourceRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: `${STACK_PATH}/resources`,
    rule: 'resource:index',
    summary: "List a stack's resources",
    query: LISTING,
    strict: 'Invalid filter parameters',
    reply: shape({ resources: listOf(RESOURCE) }),
    async handle(call) {
      const { query, stacks, links } = call;
      const { id, project } = await anyStack(call);
      const [select, nestedDepth] = [matcherOf(query), query.nested_depth];
      const resources = query.with_detail
        ? (await stacks.details(id, { select, nestedDepth })).map((each) => formatDetail(links, project, each, []))
        : (await stacks.resources(id, { nestedDepth }))
            .filter(select)
            .map((each) => formatResource(links, project, each));
      return { resources };
    },
  }),
  route({
    method: 'GET',
    path: RESOURCE_PATH,
    rule: 'resource:show',
    summary: 'Show a resource',
    query: { with_attr: texts('Further attributes to read.') },
    reply: shape({ resource: RESOURCE }),
    async handle(call) {
      const { id, project, stack_name } = await liveStack(call);
      const [name, attributes = []] = [call.params.resource_name, call.query.with_attr];
      const select = (each: ResourceInfo): boolean => each.resource_name === name;
      let [found] = await call.stacks.details(id, { select, attributes });
      // Heat's clients read the queue and its password from `signal` without asking for that attribute.
      if (
        found?.resource_type === 'OS::Heat::WaitConditionHandle' &&
        found.properties.signal_transport === 'ZAQAR_SIGNAL'
      )
        [found] = await call.stacks.details(id, { select, attributes: [...attributes, 'signal'] });
      if (found) return { resource: formatDetail(call.links, project, found, attributes) };
      throw new ApiError(404, 'ResourceNotFound', `The Resource (${name}) could not be found in Stack ${stack_name}.`);
    },
  }),
  route({
    method: 'GET',
    path: `${RESOURCE_PATH}/metadata`,
    rule: 'resource:metadata',
    summary: "Get a resource's metadata",
    reply: shape({ metadata: ANY }),
    async handle(call) {
      const metadata = await atAddress(call, call.params.resource_name, call.stacks.metadata);
      return { metadata: metadata.value.kind === 'null' ? {} : metadata };
    },
  }),
  route({
    method: 'POST',
    path: `${RESOURCE_PATH}/signal`,
    rule: 'resource:signal',
    summary: 'Signal a resource, or with `unset_hook` clear one of its hooks',
    body: {},
    repeatable: true,
    async handle(call) {
      const { payload, params } = call;
      const hook = payload?.kind === 'map' ? payload.entries.get('unset_hook') : undefined;
      if (hook) return clearHook(call, (await liveStack(call)).id, params.resource_name, hook);
      const details: Json = payload ? toPlain(payload) : null;
      await atAddress(call, params.resource_name, (stack, resource) => call.stacks.signal(stack, resource, details));
    },
  }),
  route({
    method: 'PATCH',
    path: RESOURCE_PATH,
    rule: 'resource:mark_unhealthy',
    summary: 'Mark a resource, by its name or physical id, to be replaced by the next update',
    body: {
      mark_unhealthy: required(
        flag('False takes the mark away.'),
        'Missing mandatory (mark_unhealthy) key from mark unhealthy request',
      ),
      resource_status_reason: text('Why.', 4096),
    },
    strict: 'Invalid keys in resource mark unhealthy',
    async handle(call) {
      const { mark_unhealthy, resource_status_reason } = call.body;
      const { id } = await liveStack(call);
      await call.stacks.markUnhealthy(
        id,
        call.params.resource_name,
        mark_unhealthy,
        resource_status_reason || undefined,
      );
    },
  }),
];
