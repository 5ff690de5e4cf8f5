import type { EventFilter } from '../../../app/stacks.ts';
import type { EventView, StackView } from '../../../app/views.ts';
import { httpError } from '../../http/api-error.ts';
import { count, texts, type ValuesOf } from '../../http/fields.ts';
import { type Route, route } from '../../http/route.ts';
import { LINKS, listOf, OBJECT, orNull, shape, TEXT, TIME } from '../../http/shapes.ts';
import type { Links } from '../links.ts';
import { statusFilter } from '../status.ts';
import { PAGING, SORTING } from './stack-list.ts';
import { anyStack, STACK_PATH, type StackCall } from './stack-path.ts';

const EVENT = {
  id: TEXT,
  links: LINKS,
  event_time: TIME,
  logical_resource_id: TEXT,
  resource_name: TEXT,
  physical_resource_id: orNull(TEXT),
  resource_status: TEXT,
  resource_status_reason: TEXT,
};

const EVENTS = shape({ events: listOf(shape(EVENT)) });

const LISTING = {
  ...PAGING,
  ...SORTING,
  nested_depth: count('How many levels of nested stacks to include.'),
  resource_name: texts('Resource names.'),
  resource_type: texts('Resource types.'),
  resource_action: texts('`CREATE`, `UPDATE` and so on.'),
  resource_status: texts('`COMPLETE`, `FAILED` or `IN_PROGRESS`.'),
};

function formatEvent(links: Links, asked: StackView, event: EventView, nested = false): object {
  const stack = { project: asked.project, stack_name: event.stack_name, id: event.stack_id };
  return {
    id: event.id,
    links: [
      links.to('self', stack, 'resources', event.resource_name, 'events', event.id),
      links.to('resource', stack, 'resources', event.resource_name),
      links.to('stack', stack),
      ...(nested ? [links.to('root_stack', asked)] : []),
    ],
    event_time: event.event_time,
    logical_resource_id: event.logical_resource_id,
    resource_name: event.resource_name,
    physical_resource_id: event.physical_resource_id,
    resource_status: event.resource_status,
    resource_status_reason: event.resource_status_reason,
  };
}

/** With no sort key Heat gives the newest first; with one, the sort ascends. */
function filterOf(query: ValuesOf<typeof LISTING>): EventFilter {
  const key = query.sort_keys?.find((each) => each === 'event_time' || each === 'resource_type');
  return {
    nestedDepth: query.nested_depth ?? 0,
    resourceNames: query.resource_name,
    resourceTypes: query.resource_type,
    ...statusFilter(query.resource_status, query.resource_action),
    sort: key === 'resource_type' ? 'resourceType' : 'sequence',
    direction: query.sort_dir ?? (key ? 'asc' : 'desc'),
    marker: query.marker,
    limit: query.limit,
  };
}

async function listEvents(call: StackCall, filter: EventFilter): Promise<object[]> {
  const stack = await anyStack(call);
  const events = await call.stacks.events(stack.id, filter);
  return events.map((event) => formatEvent(call.links, stack, event, Boolean(filter.nestedDepth)));
}

export const eventRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: `${STACK_PATH}/events`,
    rule: 'events:index',
    summary: "List a stack's events",
    query: LISTING,
    reply: EVENTS,
    handle: async (call) => ({ events: await listEvents(call, filterOf(call.query)) }),
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/resources/:resource_name/events`,
    rule: 'events:index',
    summary: "List a resource's events",
    query: LISTING,
    reply: EVENTS,
    async handle(call) {
      const name = call.params.resource_name;
      const events = await listEvents(call, { ...filterOf(call.query), resourceNames: [name] });
      if (events.length === 0) throw httpError(404, `No events found for resource ${name}`);
      return { events };
    },
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/resources/:resource_name/events/:event_id`,
    rule: 'events:show',
    summary: 'Show an event',
    reply: shape({ event: shape({ ...EVENT, resource_type: TEXT, resource_properties: OBJECT }) }),
    async handle(call) {
      const { resource_name, event_id } = call.params;
      const stack = await anyStack(call);
      const filter = { ids: [event_id], resourceNames: [resource_name], nestedDepth: 0 };
      const [event] = await call.stacks.events(stack.id, filter);
      if (!event) throw httpError(404, `No event ${event_id} found`);
      const { resource_type, resource_properties = {} } = event;
      return { event: { ...formatEvent(call.links, stack, event), resource_type, resource_properties } };
    },
  }),
];
