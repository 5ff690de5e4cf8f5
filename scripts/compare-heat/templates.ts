export const hot = (resources: object, more: object = {}): object => ({
  heat_template_version: '2021-04-16',
  resources,
  ...more,
});

export const test = (properties: object = {}, more: object = {}): object => ({
  type: 'OS::Heat::TestResource',
  properties,
  ...more,
});

export const group = (count: number, member: object, properties: object = {}, more: object = {}): object => ({
  type: 'OS::Heat::ResourceGroup',
  properties: { count, resource_def: member, ...properties },
  ...more,
});

export const outputs = (values: object): object => ({
  outputs: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }])),
});

export const parameter = (definition: object = {}): object => ({
  parameters: { p: { type: 'string', ...definition } },
});

export const P = { get_param: 'p' };

export const outputOf = (name: string): object => ({ get_attr: [name, 'output'] });
