import type { ChildView, CompositeType } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import type { ParameterDefinition, Template } from '../../template/model/model.ts';
import type { PropertySchema } from '../../template/schema/schema.ts';
import { toJsonText, toPlain } from '../../template/value/plain.ts';
import { selectPath } from '../../template/value/select-path.ts';
import {
  cachedByContent,
  hasSecret,
  hasUnknown,
  type ListValue,
  markSecret,
  string,
  UNKNOWN,
  type Value,
} from '../../template/value/value.ts';

const STACK_ID_OUTPUT = 'OS::stack_id';
const MEMBER_PREFIX = 'resource.';

async function attribute(child: ChildView, [name, ...rest]: readonly Value[]): Promise<Value> {
  const key = name?.kind === 'string' ? name.value : '';
  if (child.outputNames.includes(key)) return selectPath(await child.output(key), rest);
  if (!key.startsWith(MEMBER_PREFIX)) throw new ResourceFailure(`the nested stack has no output "${key}"`);
  const [member = '', ...inner] = key.slice(MEMBER_PREFIX.length).split('.');
  if (!child.members.includes(member)) throw new ResourceFailure(`the nested stack has no resource "${member}"`);
  const path = [...(inner.length > 0 ? [string(inner.join('.'))] : []), ...rest];
  return path.length > 0 ? child.attribute(member, path) : child.reference(member);
}

/** The part that all templates used as types share. A stored instance of such a type needs no more than this. */
export const nestedTemplate: CompositeType = {
  kind: 'composite',
  type: 'template',
  doc: 'A template used as a resource type.',
  properties: {},
  attributes: {},
  openAttributes: true,
  expand() {
    throw new ResourceFailure('a nested template cannot be expanded without its file');
  },
  attribute,
  async reference(child) {
    const declared = child.outputNames.includes(STACK_ID_OUTPUT) ? toPlain(await child.output(STACK_ID_OUTPUT)) : null;
    return declared === null ? `arn:openstack:heat::${child.projectId}:stacks/${child.name}/${child.id}` : declared;
  },
};

const PROPERTY_TYPES: Record<ParameterDefinition['type'], PropertySchema['type']> = {
  string: 'string',
  number: 'number',
  boolean: 'boolean',
  json: 'map',
  comma_delimited_list: 'list',
};

function schemaOf({ type, description, hidden }: ParameterDefinition): PropertySchema {
  const convertible = type === 'json' || type === 'comma_delimited_list';
  return {
    type: PROPERTY_TYPES[type],
    doc: description ?? '',
    updatable: true,
    exact: true,
    convertible,
    secret: hidden,
  };
}

const textOf = (value: Value): string =>
  value.kind === 'null' ? '' : value.kind === 'string' ? value.value : toJsonText(value);

/** A list reaches a nested template as comma-delimited text, and a list of maps in CloudFormation's member notation. */
const delimited = cachedByContent(({ items }: ListValue): string =>
  items
    .flatMap((item, index) =>
      item.kind === 'map'
        ? Array.from(item.entries, ([key, member]) => `.member.${index}.${key}=${textOf(member)}`)
        : [textOf(item)],
    )
    .join(','),
);

function parameterValue(definition: ParameterDefinition | undefined, value: Value): Value {
  if (definition?.type !== 'comma_delimited_list') return value;
  if (hasUnknown(value)) return hasSecret(value) ? markSecret(UNKNOWN) : UNKNOWN;
  const passed = value.kind === 'list' ? { ...string(delimited(value)), span: value.span } : value;
  return hasSecret(value) ? markSecret(passed) : passed;
}

/** The type that a template file stands for: its parameters are the properties, and its outputs the attributes. */
export function templateType(template: Template, file: string): CompositeType {
  return {
    ...nestedTemplate,
    doc: template.description ?? nestedTemplate.doc,
    properties: Object.fromEntries(Array.from(template.parameters, ([name, parameter]) => [name, schemaOf(parameter)])),
    attributes: Object.fromEntries(template.outputNames.map((name) => [name, { doc: '' }])),
    expand(_ctx, properties) {
      const given = Object.entries(properties as unknown as Record<string, Value>);
      const parameters = given.map(
        ([name, value]) => [name, parameterValue(template.parameters.get(name), value)] as const,
      );
      return { child: { template: { file }, parameters: new Map(parameters) } };
    },
  };
}
