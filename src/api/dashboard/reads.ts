import { jsonText } from '../../app/json-text.ts';
import { excerptAt } from '../../app/queries/excerpt.ts';
import { textsOf } from '../../app/source-loader/collect-source.ts';
import type { Stacks } from '../../app/stacks.ts';
import type { Exact } from '../../provider/resource-type.ts';
import { measure } from '../../template/value/measure.ts';
import type { Span } from '../../template/value/value.ts';
import { allows, CHANGE_RULES } from '../auth/policy.ts';
import { count, required, text } from '../http/fields.ts';
import { type Route, route } from '../http/route.ts';
import { eventPage } from './frames.ts';
import type { NamedValue, ResourceInfo, ResourceReport, Session, StackValues } from './protocol.ts';
import { stepsOfLatestOperation } from './steps.ts';

const namedValue = (name: string, exact: Exact): NamedValue => ({
  name,
  text: exact.value.kind === 'string' ? exact.value.value : jsonText(exact, 2),
});

const namedValues = (values: Readonly<Record<string, Exact>>): NamedValue[] =>
  Object.entries(values).map(([name, exact]) => namedValue(name, exact));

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
      return { user: userName, project: projectName, region, mayChange: allows(principal, CHANGE_RULES) };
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
    path: '/stacks/:stack/steps',
    rule: 'events:index',
    summary: 'List the steps of resources that the latest operation acted on more than once',
    handle: ({ stacks, services, params }) =>
      stepsOfLatestOperation(stacks, params.stack, services.limits.nestingDepth),
  }),
  route({
    method: 'GET',
    path: '/stacks/:stack/history',
    rule: 'stacks:show',
    summary: 'List the revisions',
    handle: ({ stacks, params }) => stacks.history(params.stack),
  }),
  route({
    method: 'GET',
    path: '/stacks/:stack/differences',
    rule: 'stacks:files',
    summary: "Compare two revisions' sources",
    query: { from: required(count('The earlier revision.')), to: required(count('The later one.')) },
    heavy: true,
    handle: ({ stacks, params, query }) => stacks.compareRevisions(params.stack, query.from, query.to),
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
    handle: ({ stacks, params }) => stacks.drift(params.stack, { all: true }),
  }),
  // A resource's name goes in the query, because a browser would resolve `..` in a path.
  route({
    method: 'GET',
    path: '/stacks/:stack/resource',
    rule: 'resource:show',
    summary: "Show a resource's properties and its lines of the template",
    query: { name: text("The resource's name.") },
    async handle({ stacks, services, params, query }): Promise<ResourceReport> {
      const resource = await stacks.resource(params.stack, query.name ?? '', { attributes: false });
      const span = await placeOf(stacks, resource);
      const text = span && textsOf(await stacks.source(params.stack)).get(span.file);
      const excerpt = span && text ? excerptAt({ name: span.file, text }, span, services.limits) : undefined;
      return { properties: resource.properties, excerpt };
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
