import type { OutputView, StackView } from '../../app/views.ts';
import type { Exact } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { floatText, toJsonText } from '../../template/value/json-text.ts';
import type { Value } from '../../template/value/value.ts';
import { ANY, COUNT, FLAG, LINKS, listOf, OBJECT, orNull, shape, TEXT, TIME } from '../http/shapes.ts';
import type { Links, StackAddress } from './links.ts';

const SUMMARY = {
  id: TEXT,
  links: LINKS,
  stack_name: TEXT,
  description: TEXT,
  stack_status: TEXT,
  stack_status_reason: TEXT,
  creation_time: TIME,
  updated_time: orNull(TIME),
  deletion_time: orNull(TIME),
  stack_owner: TEXT,
  parent: orNull(TEXT),
  stack_user_project_id: TEXT,
  tags: orNull(listOf(TEXT)),
  'project?': TEXT,
};

export const STACK_SUMMARY = shape(SUMMARY);
export const OUTPUT = shape({ output_key: TEXT, description: TEXT, 'output_value?': ANY, 'output_error?': TEXT });
export const STACK = shape({
  ...SUMMARY,
  parameters: OBJECT,
  template_description: TEXT,
  capabilities: listOf(TEXT),
  notification_topics: listOf(TEXT),
  disable_rollback: FLAG,
  timeout_mins: orNull(COUNT),
  'outputs?': listOf(OUTPUT),
});

export function formatSummary(links: Links, stack: StackView): JsonObject {
  return {
    id: stack.id,
    links: [{ ...links.to('self', stack) }],
    stack_name: stack.stack_name,
    description: stack.description,
    stack_status: stack.stack_status,
    stack_status_reason: stack.parked ?? stack.stack_status_reason,
    creation_time: stack.creation_time,
    updated_time: stack.updated_time,
    deletion_time: stack.deletion_time,
    stack_owner: stack.stack_owner,
    parent: stack.parent,
    stack_user_project_id: stack.project,
    tags: stack.tags.length > 0 ? stack.tags : null,
  };
}

/** Heat shows every parameter as a string. */
export function parameterText(value: Value): string {
  switch (value.kind) {
    case 'string':
      return value.value;
    case 'boolean':
      return value.value ? 'True' : 'False';
    case 'float':
      return floatText(value.value);
    default:
      return toJsonText(value, { python: true });
  }
}

export interface ParameterFacts {
  readonly parameters: Readonly<Record<string, Exact>>;
  /** Their declared types, since a list may be either kind. */
  readonly parameter_types: Readonly<Record<string, string>>;
  readonly template_format: 'hot' | 'cfn';
}

export const arnOf = ({ project, stack_name, id }: StackAddress): string =>
  `arn:openstack:heat::${project}:stacks/${stack_name}/${id}`;

export function formatParameters(stack: StackAddress, facts: ParameterFacts, region: string): Record<string, string> {
  const pseudo =
    facts.template_format === 'cfn'
      ? { 'AWS::StackId': arnOf(stack), 'AWS::StackName': stack.stack_name, 'AWS::Region': region }
      : { 'OS::stack_id': stack.id, 'OS::project_id': stack.project, 'OS::stack_name': stack.stack_name };
  const declared = Object.entries(facts.parameters).map(([name, { value }]) => {
    const isDelimited = value.kind === 'list' && facts.parameter_types[name] === 'comma_delimited_list';
    return [name, isDelimited ? value.items.map(parameterText).join(',') : parameterText(value)];
  });
  return { ...pseudo, ...Object.fromEntries(declared) };
}

export const formatOutput = ({ output_key, description, output_value, output_error }: OutputView): object => ({
  output_key,
  description,
  output_value,
  output_error,
});

export function formatStack(
  links: Links,
  stack: StackView & ParameterFacts & { outputs?: readonly OutputView[] },
  region: string,
): object {
  const description = stack.description || 'No description';
  return {
    ...formatSummary(links, stack),
    description,
    template_description: description,
    parameters: formatParameters(stack, stack, region),
    capabilities: [],
    notification_topics: [],
    disable_rollback: stack.disable_rollback,
    timeout_mins: stack.timeout_mins,
    tags: stack.tags,
    outputs: stack.outputs?.map(formatOutput),
  };
}
