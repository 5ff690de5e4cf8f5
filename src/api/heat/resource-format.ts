import type { ResourceDetail, ResourceInfo } from '../../app/views.ts';
import { Exact } from '../../provider/resource-type.ts';
import { map, NULL } from '../../template/value/value.ts';
import { LINKS, listOf, OBJECT, shape, TEXT, TIME } from '../http/shapes.ts';
import type { Links } from './links.ts';

export const RESOURCE = shape({
  resource_name: TEXT,
  logical_resource_id: TEXT,
  physical_resource_id: TEXT,
  resource_type: TEXT,
  resource_status: TEXT,
  resource_status_reason: TEXT,
  creation_time: TIME,
  updated_time: TIME,
  required_by: listOf(TEXT),
  links: LINKS,
  'parent_resource?': TEXT,
  'description?': TEXT,
  'attributes?': OBJECT,
});

export function formatResource(links: Links, project: string, resource: ResourceInfo): object {
  const { resource_name, nested_stack } = resource;
  const stack = { project, stack_name: resource.stack_name, id: resource.stack_id };
  const nested = nested_stack && links.to('nested', { project, stack_name: nested_stack.name, id: nested_stack.id });
  return {
    resource_name,
    logical_resource_id: resource.logical_resource_id,
    physical_resource_id: resource.physical_resource_id,
    resource_type: resource.resource_type,
    resource_status: resource.resource_status,
    resource_status_reason: resource.resource_status_reason,
    creation_time: resource.creation_time,
    updated_time: resource.updated_time,
    required_by: resource.required_by,
    parent_resource: resource.parent_resource,
    links: [links.to('self', stack, 'resources', resource_name), links.to('stack', stack), ...(nested ? [nested] : [])],
  };
}

/** As in Heat, an object's own fields stand for its attributes, and what could not be read is null. */
function attributesOf({ attributes, attribute_errors }: ResourceDetail, asked: readonly string[]): Exact {
  const { show, ...declared } = attributes;
  const read = new Map(Object.entries(declared).map(([name, { value }]) => [name, value]));
  const further = asked.map((name) => [name, read.get(name) ?? NULL] as const);
  if (show?.value.kind === 'map') return new Exact(map([...further, ...show.value.entries]));
  const unread = Object.keys(attribute_errors).filter((name) => name !== 'show');
  return new Exact(map([...unread.map((name) => [name, NULL] as const), ...read, ...further]));
}

export const formatDetail = (
  links: Links,
  project: string,
  detail: ResourceDetail,
  asked: readonly string[],
): object => ({
  ...formatResource(links, project, detail),
  description: detail.description,
  attributes: attributesOf(detail, asked),
});
