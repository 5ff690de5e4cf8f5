import { hot, value } from './workloads.ts';

// The work that `scaling.ts` measures at two sizes. Every kind of group, function and command should appear here.

export type Files = Readonly<Record<string, object | string>>;

export interface ScalingCase {
  readonly name: string;
  /** The smaller size. */
  readonly size: number;
  files(size: number): Files;
  /** Command lines that are run first, and not measured. */
  readonly before?: readonly string[];
  /** Each is measured by itself. By default the stack is created, updated without a change, and deleted. */
  readonly commands?: readonly string[];
}

export const UP = 'up s -t stack.json --yes';
const CHANGE = `${UP} --parameter version=new`;

const indexes = (size: number): number[] => Array.from({ length: size }, (_, index) => index);
const each = <T>(size: number, prefix: string, make: (index: number) => T): Record<string, T> =>
  Object.fromEntries(indexes(size).map((index) => [`${prefix}${index}`, make(index)]));
const words = (size: number): string[] => indexes(size).map((index) => `word-${index}-`);
const attribute = (...path: unknown[]): object => ({ get_attr: path });

const version = { get_param: 'version' };
const stack = (resources: object, rest: object = {}): Files => ({
  'stack.json': hot(resources, { parameters: { version: { type: 'string', default: 'old' } }, ...rest }),
});
const nested = (type: string, hidden = false): Files => ({
  'member.yaml': hot(
    { inner: value({ get_param: 'given' }) },
    { parameters: { given: { type, hidden } }, outputs: { value: { value: attribute('inner', 'value') } } },
  ),
});
const member = (given: unknown): object => ({ type: 'member.yaml', properties: { given } });

const group = (count: number, resource_def: object, update_policy?: object): object => ({
  type: 'OS::Heat::ResourceGroup',
  properties: { count, resource_def },
  update_policy,
});
const scalingGroup = (size: number, resource: object): object => ({
  type: 'OS::Heat::AutoScalingGroup',
  properties: { min_size: size, max_size: size, resource, rolling_updates: { max_batch_size: 2, min_in_service: 1 } },
});
const chain = (size: number): object => ({
  type: 'OS::Heat::ResourceChain',
  properties: { resources: indexes(size).map(() => 'OS::Heat::Value'), resource_properties: { value: version } },
});
const numbered = (size: number): object => group(size, value('10.0.0.%index%'));

const ROLLING = { rolling_update: { max_batch_size: 2 } };

const changed = (name: string, files: ScalingCase['files'], size = 200): ScalingCase => ({
  name,
  size,
  files,
  before: [UP],
  commands: [CHANGE],
});

const GROUPS: ScalingCase[] = [
  changed('rolling update', (size) => stack({ group: group(size, value(version), ROLLING) }), 500),
  changed('rolling update of nested templates', (size) => ({
    ...stack({ group: group(size, member(version), ROLLING) }),
    ...nested('string'),
  })),
  changed('rolling replacement', (size) => {
    const secret = { type: 'OS::Heat::RandomString', properties: { salt: version } };
    return stack({ group: group(size, secret, ROLLING) });
  }),
  {
    name: 'nested templates, each with a hidden value',
    size: 100,
    files: (size) => ({ ...stack({ group: group(size, member('password-%index%')) }), ...nested('string', true) }),
  },
  changed('rolling update of a scaling group', (size) => stack({ group: scalingGroup(size, value(version)) })),
  {
    name: 'creating in batches',
    size: 200,
    files: (size) => stack({ group: group(size, value(version), { batch_create: { max_batch_size: 2 } }) }),
  },
  { name: 'a chain', size: 200, files: (size) => stack({ group: chain(size) }) },
  { name: 'a group of groups', size: 100, files: (size) => stack({ group: group(size, group(2, value(version))) }) },
  {
    name: 'a group of secrets',
    size: 200,
    files: (size) =>
      stack({
        group: group(size, { type: 'OS::Heat::RandomString' }),
        ...each(size, 'r', (index) => value(attribute('group', `resource.${index}.value`))),
      }),
  },
  {
    name: 'a group of ports',
    size: 100,
    files: (size) =>
      stack({
        net: { type: 'OS::Neutron::Net' },
        group: group(size, { type: 'OS::Neutron::Port', properties: { network: { get_resource: 'net' } } }),
      }),
  },
];

const reading = (name: string, make: (size: number) => object, read: (index: number) => object): ScalingCase => ({
  name: `N readers of ${name}`,
  size: 200,
  files: (size) => stack({ group: make(size), ...each(size, 'r', (index) => value(read(index))) }),
});

const scaled = (size: number): object => scalingGroup(size, value(version));

const READS: ScalingCase[] = [
  reading('[group, refs, i]', numbered, (index) => attribute('group', 'refs', index)),
  reading('[group, refs_map, i]', numbered, (index) => attribute('group', 'refs_map', String(index))),
  reading('[group, resource.i.value]', numbered, (index) => attribute('group', `resource.${index}.value`)),
  reading('[group, value, i]', numbered, (index) => attribute('group', 'value', index)),
  reading('[group, value]', numbered, () => attribute('group', 'value')),
  reading('[group, attributes, value]', numbered, () => attribute('group', 'attributes', 'value')),
  reading('one item of [group, value] with YAQL', numbered, (index) => ({
    yaql: { expression: `$.data[${index}]`, data: attribute('group', 'value') },
  })),
  reading('[group, value] joined', numbered, () => ({ list_join: [',', attribute('group', 'value')] })),
  reading('[scaling group, resource.i]', scaled, (index) => attribute('group', `resource.${index}`)),
  reading('[scaling group, outputs_list, value]', scaled, () => attribute('group', 'outputs_list', 'value')),
  reading('[chain, refs, i]', chain, (index) => attribute('group', 'refs', index)),
];

export const sharing = (size: number, definition: (all: object) => object = value): Files =>
  stack({ addresses: numbered(size), members: group(size, definition(attribute('addresses', 'value'))) });

const SHARING: ScalingCase[] = [
  { name: 'every member gets a list of all', size: 150, files: (size) => sharing(size) },
  ...['json', 'comma_delimited_list'].map((type) => ({
    name: `every nested template gets it as ${type}`,
    size: 150,
    files: (size: number) => ({ ...sharing(size, member), ...nested(type) }),
  })),
];

const VALIDATE = ['validate stack.json -e environment.json'];

const checked = (name: string, size: number, parts: (size: number) => [Files, object]): ScalingCase => ({
  name,
  size,
  commands: VALIDATE,
  files(count) {
    const [files, environment] = parts(count);
    return { ...files, 'environment.json': environment };
  },
});

const values = (size: number): object => each(size, 'r', () => value(version));
const hooks = (size: number, pattern: (index: number) => string): object =>
  Object.fromEntries(indexes(size).map((index) => [pattern(index), { hooks: 'pre-create' }]));

const TEMPLATES: ScalingCase[] = [
  checked('wildcard hooks', 400, (size) => [
    stack(values(size)),
    { resource_registry: { resources: hooks(size, (index) => `*r${index}_*`) } },
  ]),
  checked('mappings and hooks for nested stacks', 200, (size) => [
    { ...stack({ group: group(size, member(version)) }), ...nested('string') },
    {
      resource_registry: {
        ...each(size, 'My::Type', () => 'OS::Heat::None'),
        resources: { group: { '*': hooks(size, (index) => `x${index}*`) } },
      },
    },
  ]),
  checked('parameters with a backtracking pattern', 900, (size) => {
    const constraints = [{ allowed_pattern: '(?=a)(a+)+b|.*' }];
    const parameters = each(size, 'p', () => ({ type: 'string', default: 'a'.repeat(17), constraints }));
    return [stack({}, { parameters }), {}];
  }),
  checked('conditions, outputs and defaults', 400, (size) => [
    stack(
      each(size, 'r', (index) => ({ ...value({ get_param: `p${index}` }), condition: `c${index}` })),
      {
        parameters: each(size, 'p', () => ({ type: 'string' })),
        conditions: each(size, 'c', (index) => ({ equals: [{ get_param: `p${index}` }, 'on'] })),
        outputs: each(size, 'o', (index) => ({ value: attribute(`r${index}`, 'value') })),
      },
    ),
    { parameter_defaults: each(size, 'p', () => 'on') },
  ]),
  checked('nested template files', 100, (size) => [
    {
      ...stack(each(size, 'r', (index) => ({ type: `n${index}.yaml` }))),
      ...Object.fromEntries(indexes(size).map((index) => [`n${index}.yaml`, hot({ inner: value(index) })])),
    },
    { parameter_defaults: { version: 'new' } },
  ]),
];

const pairs = (size: number): object => Object.fromEntries(words(size).map((word) => [word, `${word}!`]));

const CALLS: Record<string, (size: number) => unknown> = {
  list_join: (size) => [',', words(size)],
  list_concat: (size) => words(size).map((word) => [word]),
  list_concat_unique: (size) => [words(size), words(size)],
  str_split: (size) => [',', words(size).join()],
  str_replace: (size) => ({ template: words(size).join(), params: pairs(10) }),
  map_merge: (size) => words(size).map((word) => ({ [word]: 1 })),
  map_replace: (size) => [pairs(size), { keys: pairs(size), values: pairs(size) }],
  filter: (size) => [words(size / 2), words(size)],
  contains: (size) => ['absent', words(size)],
  repeat: (size) => ({ for_each: { '<%>': words(size) }, template: { name: 'a <%>' } }),
  make_url: (size) => ({ host: 'example.org', query: pairs(size) }),
  digest: (size) => ['sha256', words(size).join()],
  yaql: (size) => ({ expression: '$.data.distinct().orderBy($).groupBy($).len()', data: words(size) }),
};

const FUNCTIONS = Object.entries(CALLS).map(([name, args]) =>
  checked(name, 3_000, (size) => [stack({ r: value({ [name]: args(size) }) }), {}]),
);

const COMMANDS: ScalingCase = {
  name: 'commands on a flat stack and a group',
  size: 200,
  files: (size) => ({
    ...stack(
      {
        ...each(size, 'r', (index) => value(index === 0 ? version : attribute(`r${index >> 1}`, 'value'))),
        group: group(size, member(version)),
      },
      { outputs: each(size, 'o', (index) => ({ value: attribute(`r${index}`, 'value') })) },
    ),
    ...nested('string'),
  }),
  commands: [
    'validate stack.json',
    'graph -t stack.json',
    UP,
    'plan s -t stack.json --parameter version=new',
    CHANGE,
    'show s',
    'outputs s',
    'resources s --nested-depth 5',
    'events s --nested-depth 5',
    'graph s',
    'drift s',
    'check s',
    'suspend s',
    'resume s',
    'snapshot create s',
    'state verify',
    'abandon s --yes -o abandoned.json',
    'adopt s --adopt-file abandoned.json',
    'down s --yes',
  ],
};

export const SCALING_CASES: readonly ScalingCase[] = [
  ...GROUPS,
  ...READS,
  ...SHARING,
  ...TEMPLATES,
  ...FUNCTIONS,
  COMMANDS,
];
