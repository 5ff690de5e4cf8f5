import type { Cloud } from '../../../openstack/cloud.ts';
import type { ResourceType } from '../../../provider/resource-type.ts';
import { matchesPattern, PatternError } from '../../../template/regex/pattern.ts';
import { allowsType, enforceType } from '../../auth/policy.ts';
import { ApiError, badRequest, entityNotFound, notSupported } from '../../http/api-error.ts';
import { flag, oneOf, text, withDefault } from '../../http/fields.ts';
import { type Call, type Route, route } from '../../http/route.ts';
import { listOf, OBJECT, shape, TEXT } from '../../http/shapes.ts';
import { sampleTemplate } from '../sample-template.ts';
import { formatType } from '../type-format.ts';

const WITH_DESCRIPTION = withDefault(flag('Include the description.'), false);

export async function isAvailable(cloud: Cloud, { service, extensions = [] }: ResourceType): Promise<boolean> {
  if (service && !(await cloud.has(service))) return false;
  if (extensions.length === 0) return true;
  const present = await cloud.networkExtensions();
  return extensions.every((alias) => present.has(alias));
}

export const unavailable = ({ service, type }: ResourceType): ApiError =>
  new ApiError(
    400,
    'ResourceTypeUnavailable',
    `HEAT-E99001 Service ${service} is not available for resource type ${type}`,
  );

/** With the operator's templates, which take the place of built-in types of the same name. */
export function allTypes({ brazier, globalEnvironment: { types } }: Call['services']): ResourceType[] {
  return [...[...brazier.types.all()].filter(({ type }) => !types.has(type)), ...types.values()];
}

function typeNamed({ services, principal }: Call, name: string): ResourceType {
  enforceType(principal, name);
  const type = services.globalEnvironment.types.get(name) ?? services.brazier.types.find(name);
  if (!type) throw entityNotFound('Resource Type', name);
  if (type.support === 'HIDDEN') throw notSupported(name);
  return type;
}

/** The pattern has to match from the start of a name, not to its end. */
function startsLike({ services }: Call, pattern: string | undefined, name: string): boolean {
  try {
    return pattern === undefined || matchesPattern(`(?:${pattern}).*`, name, services.limits);
  } catch (error) {
    throw error instanceof PatternError ? badRequest(`The name filter cannot be used: ${error.message}`) : error;
  }
}

export const resourceTypeRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/resource_types',
    rule: 'stacks:list_resource_types',
    summary: 'List the resource types that the caller can use in this cloud',
    query: {
      name: text('A regular expression for the start of the name.', 255),
      support_status: oneOf(['UNKNOWN', 'SUPPORTED', 'DEPRECATED', 'UNSUPPORTED', 'HIDDEN'], 'Only this status.'),
      version: text('Refused: types do not record the release of Heat that they came with.'),
      with_description: WITH_DESCRIPTION,
    },
    heavy: true,
    reply: shape({ resource_types: listOf({ anyOf: [TEXT, shape({ resource_type: TEXT, description: TEXT })] }) }),
    async handle(call) {
      const { services, principal, query } = call;
      if (query.version !== undefined) throw notSupported('Filtering resource types by version');
      const listed = [];
      for (const type of allTypes(services)) {
        const { type: name, doc, support = 'SUPPORTED' } = type;
        const isWanted = support !== 'HIDDEN' && (query.support_status ?? support) === support;
        if (!isWanted || !allowsType(principal, name) || !startsLike(call, query.name, name)) continue;
        if (await isAvailable(principal.caller.cloud, type))
          listed.push(query.with_description ? { resource_type: name, description: doc } : name);
      }
      return { resource_types: listed };
    },
  }),
  route({
    method: 'GET',
    path: '/resource_types/:type_name',
    rule: 'stacks:resource_schema',
    summary: "Show a resource type's schema",
    query: { with_description: WITH_DESCRIPTION },
    reply: shape({
      resource_type: TEXT,
      properties: OBJECT,
      attributes: OBJECT,
      support_status: OBJECT,
      'description?': TEXT,
    }),
    async handle(call) {
      const type = typeNamed(call, call.params.type_name);
      if (await isAvailable(call.principal.caller.cloud, type)) return formatType(type, call.query.with_description);
      throw unavailable(type);
    },
  }),
  route({
    method: 'GET',
    path: '/resource_types/:type_name/template',
    rule: 'stacks:generate_template',
    summary: 'Generate a template that wraps a resource type',
    query: { template_type: withDefault(oneOf(['cfn', 'hot'], 'The format.'), 'cfn') },
    reply: OBJECT,
    handle: async (call) => sampleTemplate(typeNamed(call, call.params.type_name), call.query.template_type),
  }),
];
