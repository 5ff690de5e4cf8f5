import { Refusal } from '../../app/errors.ts';
import type { ResourceInfo, StackView } from '../../app/views.ts';
import { Exact } from '../../provider/resource-type.ts';
import { arnOf, formatParameters, parameterText } from '../heat/stack-format.ts';
import { type Action, type ActionCall, embedded, membersOf, namedStack, requiredParam } from './action.ts';
import { invalidCombination, invalidValue, missingParameter } from './errors.ts';
import { wantsJson } from './format.ts';

function listStacks({ stacks, services }: ActionCall, includeDeleted = false): Promise<StackView[]> {
  const hidden = services.settings.hidden_stack_tags;
  return stacks.list({ includeDeleted, tags: { notAny: hidden.length > 0 ? hidden : undefined } });
}

const namedOrAll = async (call: ActionCall): Promise<StackView[]> =>
  call.params.StackName === undefined ? listStacks(call) : [await namedStack(call)];

const addressOf = (stack: StackView): object => ({ StackId: arnOf(stack), StackName: stack.stack_name });

const summaryOf = (stack: StackView): object => ({
  ...addressOf(stack),
  StackStatus: stack.stack_status,
  StackStatusReason: stack.parked ?? stack.stack_status_reason,
  CreationTime: stack.creation_time,
  LastUpdatedTime: stack.updated_time ?? undefined,
  DeletionTime: stack.deletion_time ?? undefined,
});

export const ListStacks: Action = async (call) => {
  const statuses = membersOf(call, 'StackStatusFilter').map((member) => member['']);
  const all = await listStacks(call, statuses.includes('DELETE_COMPLETE'));
  const shown = all.filter(({ stack_status }) => statuses.length === 0 || statuses.includes(stack_status));
  return { StackSummaries: shown.map((stack) => ({ ...summaryOf(stack), TemplateDescription: stack.description })) };
};

function tagOf(tag: string): object {
  const [Key, ...rest] = tag.split('=');
  return { Key, Value: rest.join('=') };
}

async function describeStack({ stacks, principal, params }: ActionCall, id: string): Promise<object> {
  const stack = await stacks.show(id);
  const { region } = await principal.caller.cloud.identity();
  const parameters = Object.entries(formatParameters(stack, stack, region));
  return {
    ...summaryOf(stack),
    Description: stack.description,
    DisableRollback: stack.disable_rollback,
    TimeoutInMinutes: stack.timeout_mins,
    Capabilities: [],
    NotificationARNs: [],
    Tags: stack.tags.map(tagOf),
    Parameters: parameters.map(([ParameterKey, ParameterValue]) => ({ ParameterKey, ParameterValue })),
    Outputs: (stack.outputs ?? []).map(({ output_key, description, output_value }) => ({
      OutputKey: output_key,
      Description: description,
      OutputValue: wantsJson(params) ? output_value : parameterText(output_value.value),
    })),
  };
}

export const DescribeStacks: Action = async (call) => {
  const Stacks: object[] = [];
  for (const { id } of await namedOrAll(call)) Stacks.push(await describeStack(call, id));
  return { Stacks };
};

export const GetTemplate: Action = async (call) => {
  const template = await call.stacks.template((await namedStack(call)).id);
  return { TemplateBody: embedded(call.params, new Exact(template)) };
};

/** Newest first, as Amazon's clients expect. */
export const DescribeStackEvents: Action = async (call) => {
  const events = [];
  for (const stack of await namedOrAll(call))
    for (const event of await call.stacks.events(stack.id, { nestedDepth: 0, direction: 'desc' }))
      events.push({ stack, event });
  const StackEvents = events
    .sort((a, b) => b.event.time_ms - a.event.time_ms)
    .map(({ stack, event }) => ({
      ...addressOf(stack),
      EventId: event.id,
      Timestamp: event.event_time,
      LogicalResourceId: event.resource_name,
      PhysicalResourceId: event.physical_resource_id,
      ResourceType: event.resource_type,
      ResourceStatus: event.resource_status,
      ResourceStatusReason: event.resource_status_reason,
      ResourceProperties: JSON.stringify(event.resource_properties ?? {}),
    }));
  return { StackEvents };
};

const resourceOf = (resource: ResourceInfo): object => ({
  LogicalResourceId: resource.resource_name,
  PhysicalResourceId: resource.physical_resource_id,
  ResourceType: resource.resource_type,
  ResourceStatus: resource.resource_status,
  ResourceStatusReason: resource.resource_status_reason,
});

export const ListStackResources: Action = async (call) => {
  const resources = await call.stacks.resources((await namedStack(call)).id);
  return {
    StackResourceSummaries: resources.map((each) => ({ ...resourceOf(each), LastUpdatedTimestamp: each.updated_time })),
  };
};

export const DescribeStackResource: Action = async (call) => {
  const stack = await namedStack(call);
  const name = requiredParam(call, 'LogicalResourceId');
  const resource = await call.stacks.resource(stack.id, name, { attributes: false });
  const StackResourceDetail = {
    ...addressOf(stack),
    ...resourceOf(resource),
    Description: resource.description,
    LastUpdatedTimestamp: resource.updated_time,
    Metadata: embedded(call.params, await call.stacks.metadata(stack.id, name)),
  };
  return { StackResourceDetail };
};

/** The one stack of the caller's that has an object with this id. */
async function stackHolding({ services, stacks }: ActionCall, physicalId: string): Promise<StackView> {
  const ids = (await services.store.listInstances({ physicalId })).map(({ stackId }) => stackId);
  const [stack, another] = ids.length > 0 ? await stacks.list({ ids, includeNested: true }) : [];
  if (!stack) throw new Refusal('not-found', `The Resource (${physicalId}) could not be found.`);
  if (another) throw invalidValue(`Multiple resources were found with the physical ID (${physicalId}).`);
  return stack;
}

export const DescribeStackResources: Action = async (call) => {
  const { StackName, PhysicalResourceId, LogicalResourceId } = call.params;
  if (StackName && PhysicalResourceId) throw invalidCombination('Use `StackName` or `PhysicalResourceId` but not both');
  if (!StackName && !PhysicalResourceId)
    throw missingParameter('The request must have StackName or PhysicalResourceId.');
  const stack = await (PhysicalResourceId ? stackHolding(call, PhysicalResourceId) : namedStack(call));
  const StackResources = (await call.stacks.resources(stack.id))
    .filter(({ resource_name }) => (LogicalResourceId ?? resource_name) === resource_name)
    .map((each) => ({
      ...addressOf(stack),
      ...resourceOf(each),
      Description: each.description,
      Timestamp: each.updated_time,
    }));
  return { StackResources };
};
