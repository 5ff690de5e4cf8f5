import { TEMPLATE_VERSIONS } from '../../../template/versions.ts';
import { ApiError } from '../../http/api-error.ts';
import { flag } from '../../http/fields.ts';
import { type Route, route } from '../../http/route.ts';
import { listOf, shape, TEXT } from '../../http/shapes.ts';

/** What each function is for. A key lists the function's names in HOT and CloudFormation. */
const PURPOSES: Readonly<Record<string, string>> = {
  'get_attr Fn::GetAtt': "reading a resource's attribute",
  get_file: 'including a file inline',
  get_param: "reading a parameter's value",
  get_resource: 'referring to a resource',
  Ref: 'referring to a parameter or a resource',
  'resource_facade Fn::ResourceFacade': 'reading the resource that a nested template stands for',
  'list_join Fn::Join': 'joining strings with a delimiter',
  'str_replace Fn::Replace': 'replacing placeholders in a string',
  str_replace_strict: 'replacing placeholders, all of which must occur',
  str_replace_vstrict: 'replacing placeholders, all of which must occur and have a value',
  'str_split Fn::Split': 'splitting a string at a delimiter',
  digest: 'hashing a string',
  repeat: 'filling in a template once for each item of a list',
  map_merge: 'merging maps',
  map_replace: 'replacing keys and values of a map',
  filter: 'removing values from a list',
  contains: 'testing whether a list holds a value',
  list_concat: 'concatenating lists',
  list_concat_unique: 'concatenating lists without repeats',
  make_url: 'building a URL from its parts',
  yaql: 'evaluating a YAQL expression',
  'if Fn::If': 'choosing a value by a condition',
  'equals Fn::Equals': 'testing whether two values are equal',
  'and Fn::And': 'testing whether all conditions hold',
  'or Fn::Or': 'testing whether any condition holds',
  'not Fn::Not': 'negating a condition',
  'Fn::Base64': 'marking text as user data',
  'Fn::FindInMap': 'looking a value up in the mappings',
  'Fn::GetAZs': 'listing the availability zones',
  'Fn::MemberListToMap': 'turning a list of members into a map',
  'Fn::Select': 'picking an item of a list or a map',
};

const DESCRIPTIONS = new Map(
  Object.entries(PURPOSES).flatMap(([names, purpose]) =>
    names.split(' ').map((name) => [name, `A function for ${purpose}.`] as const),
  ),
);

export const templateVersionRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/template_versions',
    rule: 'stacks:list_template_versions',
    summary: 'List the versions of the template language',
    reply: shape({ template_versions: listOf(shape({ version: TEXT, type: TEXT, aliases: listOf(TEXT) })) }),
    handle: async () => ({
      template_versions: TEMPLATE_VERSIONS.map(({ key, version, format, aliases }) => ({
        version: `${key}.${version}`,
        type: format,
        aliases: aliases.map((alias) => `${key}.${alias}`),
      })),
    }),
  }),
  route({
    method: 'GET',
    path: '/template_versions/:template_version/functions',
    rule: 'stacks:list_template_functions',
    summary: "List a version's functions",
    query: { with_condition_func: flag('Include the functions of conditions.') },
    reply: shape({ template_functions: listOf(shape({ functions: TEXT, description: TEXT })) }),
    async handle({ params: { template_version: asked }, query }) {
      const found = TEMPLATE_VERSIONS.find(({ key, version, aliases }) =>
        [version, ...aliases].some((name) => `${key}.${name}` === asked),
      );
      if (!found) throw new ApiError(404, 'NotFound', `Template with version ${asked} not found`);
      const names = new Set([...found.functions, ...(query.with_condition_func ? found.conditionFunctions : [])]);
      return {
        template_functions: [...names].map((name) => ({ functions: name, description: DESCRIPTIONS.get(name) })),
      };
    },
  }),
];
