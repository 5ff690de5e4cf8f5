import { jsonText } from '../../app/json-text.ts';
import type { Stacks } from '../../app/stacks.ts';
import type { Exact } from '../../provider/resource-type.ts';
import type { StackSource } from '../../template/model/model.ts';
import { measure } from '../../template/value/measure.ts';
import type { Span } from '../../template/value/value.ts';
import { allows } from '../auth/policy.ts';
import { text } from '../http/fields.ts';
import { type Route, route } from '../http/route.ts';
import { eventPage } from './frames.ts';
import type { Excerpt, NamedValue, ResourceInfo, ResourceReport, Session, StackValues } from './protocol.ts';

const MAX_EXCERPT_LINES = 60;
const LONGEST_EXCERPT_LINE = 400;

const namedValue = (name: string, exact: Exact): NamedValue => ({
  name,
  text: exact.value.kind === 'string' ? exact.value.value : jsonText(exact, 2),
});

const namedValues = (values: Readonly<Record<string, Exact>>): NamedValue[] =>
  Object.entries(values).map(([name, exact]) => namedValue(name, exact));

/** The line that a resource is named on, and those indented below it. */
function excerptAt({ template, files }: StackSource, { file, line }: Span): Excerpt | undefined {
  const text = file === template.name ? template.text : files.get(file);
  const lines = text?.split(/\r?\n/).slice(line - 1, line - 1 + MAX_EXCERPT_LINES) ?? [];
  const indent = lines[0]?.search(/\S/) ?? -1;
  if (indent < 0) return undefined;
  const end = lines.findIndex((each, at) => at > 0 && each.slice(0, indent + 1).trim() !== '');
  const block = end < 0 ? lines : lines.slice(0, end);
  const filled = block.slice(0, block.findLastIndex((each) => each.trim() !== '') + 1);
  return { file, firstLine: line, lines: filled.map((each) => each.slice(indent, indent + LONGEST_EXCERPT_LINE)) };
}

/** Where a resource is written. A group's member appears in no template, so the group's position is used. */
async function placeOf(stacks: Stacks, { span, stack_id, parent_resource }: ResourceInfo): Promise<Span | undefined> {
  if (span || parent_resource === undefined) return span;
  const { parent } = await stacks.get(stack_id);
  return parent ? placeOf(stacks, await stacks.resource(parent, parent_resource, { attributes: false })) : undefined;
}

export const readRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/session',
    rule: 'stacks:index',
    summary: 'Say who is signed in',
    async handle({ principal }): Promise<Session> {
      const { userName, projectName, region } = await principal.caller.cloud.identity();
      return { user: userName, project: projectName, region, mayChange: allows(principal, 'stacks:update') };
    },
  }),
  route({
    method: 'GET',
    path: '/stacks/:stack/events',
    rule: 'events:index',
    summary: 'List earlier events',
    query: { before: text("An event's id.") },
    handle: ({ stacks, services, params, query }) =>
      eventPage(stacks, params.stack, services.limits.nestingDepth, query.before),
  }),
  route({
    method: 'GET',
    path: '/stacks/:stack/values',
    rule: 'stacks:show',
    summary: 'Show parameters and outputs',
    async handle({ stacks, params }): Promise<StackValues> {
      const { parameters, outputs = [] } = await stacks.show(params.stack, { outputs: true });
      return {
        parameters: namedValues(parameters),
        outputs: outputs.map(({ output_key, output_value, description, output_error }) => ({
          ...namedValue(output_key, output_value),
          description: description === 'No description given' ? undefined : description,
          secret: measure(output_value.value).secret,
          error: output_error,
        })),
      };
    },
  }),
  route({
    method: 'GET',
    path: '/stacks/:stack/drift',
    rule: 'resource:index',
    summary: 'Compare with the cloud',
    heavy: true,
    handle: ({ stacks, params }) => stacks.drift(params.stack),
  }),
  // A resource's name goes in the query, because a browser would resolve `..` in a path.
  route({
    method: 'GET',
    path: '/stacks/:stack/resource',
    rule: 'resource:show',
    summary: "Show a resource's properties and its lines of the template",
    query: { name: text("The resource's name.") },
    async handle({ stacks, params, query }): Promise<ResourceReport> {
      const resource = await stacks.resource(params.stack, query.name ?? '', { attributes: false });
      const span = await placeOf(stacks, resource);
      return { properties: resource.properties, excerpt: span && excerptAt(await stacks.source(params.stack), span) };
    },
  }),
  route({
    method: 'GET',
    path: '/stacks/:stack/attributes',
    rule: 'resource:show',
    summary: "Read a resource's attributes from the cloud",
    query: { name: text("The resource's name.") },
    async handle({ stacks, params, query }): Promise<NamedValue[]> {
      const { attributes, attribute_errors } = await stacks.resource(params.stack, query.name ?? '');
      const unread = Object.entries(attribute_errors).map(([name, error]) => ({ name, text: '', error }));
      return [...namedValues(attributes), ...unread];
    },
  }),
];
