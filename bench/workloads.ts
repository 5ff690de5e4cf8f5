import { readFileSync } from 'node:fs';

export interface Workload {
  readonly name: string;
  /** Text, or an object to be written as JSON. */
  readonly template: object | string;
  readonly files?: Readonly<Record<string, object>>;
  /** The same graph of `terraform_data`, in OpenTofu's JSON syntax. */
  readonly tofu?: object;
  /** The workload's name in `baseline.mjs`. */
  readonly baseline?: string;
  /** Heat would take too long, or refuse it. */
  readonly withoutHeat?: boolean;
}

/** Each node with the nodes that it reads. */
type Graph = readonly (readonly [name: string, reads: readonly string[]])[];

export const hot = (resources: object, rest: object = {}): object => ({
  heat_template_version: '2021-04-16',
  resources,
  ...rest,
});
export const value = (given: unknown): object => ({ type: 'OS::Heat::Value', properties: { value: given } });

const read = (name: string): object => ({ get_attr: [name, 'value'] });
const numbered = (count: number): string[] => Array.from({ length: count }, (_, index) => `r${index}`);
const copies = (count: number, resource: object): object =>
  hot(Object.fromEntries(numbered(count).map((name) => [name, resource])));

function valuesOf(name: string, graph: Graph): Workload {
  const input = <T>(reads: readonly string[], one: (from: string) => T): T | T[] | string =>
    reads.length === 0 ? 'source' : reads.length === 1 ? one(reads[0] as string) : reads.map(one);
  const terraform_data = graph.map(([node, reads]) => [
    node,
    { input: input(reads, (from) => `\${terraform_data.${from}.output}`) },
  ]);
  return {
    name,
    template: hot(Object.fromEntries(graph.map(([node, reads]) => [node, value(input(reads, read))]))),
    tofu: { resource: { terraform_data: Object.fromEntries(terraform_data) } },
  };
}

export function diamond(size: number): Workload {
  const middle = numbered(size - 2);
  return valuesOf(`diamond-${size}`, [
    ['source', []],
    ...middle.map((name) => [name, ['source']] as const),
    ['sink', middle],
  ]);
}

const chain = (size: number): Workload =>
  valuesOf(
    `chain-${size}`,
    numbered(size).map((name, index) => [name, index === 0 ? [] : [`r${index - 1}`]]),
  );

export const LOCAL: readonly Workload[] = [
  diamond(500),
  { ...diamond(2_000), withoutHeat: true },
  chain(100),
  {
    name: 'group-50',
    template: hot({
      group: { type: 'OS::Heat::ResourceGroup', properties: { count: 50, resource_def: { type: 'member.yaml' } } },
    }),
    files: { 'member.yaml': hot({ first: value('a'), second: value(read('first')) }) },
  },
];

const server = {
  type: 'OS::Nova::Server',
  properties: { flavor: 'm1.tiny', image: 'cirros', networks: [{ network: 'private' }] },
};

export const ON_CLOUD: readonly Workload[] = [
  {
    name: 'server',
    get template() {
      return readFileSync(new URL('../tools/lab/examples/server.yaml', import.meta.url), 'utf8');
    },
    baseline: 'example',
  },
  {
    name: 'volumes-20',
    template: copies(20, { type: 'OS::Cinder::Volume', properties: { size: 1 } }),
    baseline: 'volumes',
  },
  { name: 'servers-20', template: copies(20, server), baseline: 'servers' },
];
