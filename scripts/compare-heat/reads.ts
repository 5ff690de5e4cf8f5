import type { Body, Scenario } from './session.ts';
import { hot, outputOf, P, test } from './templates.ts';

const parameters = {
  p: { type: 'string', default: 'd', label: 'P', constraints: [{ length: { min: 1 }, description: 'Not empty' }] },
  n: { type: 'number', default: 1.5 },
  b: { type: 'boolean', default: true },
  l: { type: 'comma_delimited_list', default: ['x', 'y'] },
  j: { type: 'json', default: { k: [1, null] } },
  h: { type: 'string', default: 'hush', hidden: true },
};

const template = hot(
  { a: test({ value: P }, { metadata: { m: P } }), child: { type: 'inner.yaml', depends_on: 'a' } },
  {
    description: 'All kinds',
    parameters,
    outputs: { o: { value: outputOf('a'), description: 'Out' }, bare: { value: 1 } },
  },
);
const source = { files: { 'inner.yaml': JSON.stringify(hot({ leaf: test() })) }, parameters: { p: 'given' } };

const sorted = (list: Body[], key: string): Body[] => list.toSorted((a, b) => a[key].localeCompare(b[key]));
const withOutputsSorted = ({ stack }: Body): unknown => ({
  ...stack,
  outputs: stack.outputs && sorted(stack.outputs, 'output_key'),
});

/** Scenarios that compare the whole replies to read-only requests. */
export const READS: Record<string, Scenario> = {
  async stack(s) {
    await s.create(template, { ...source, tags: 'one' });
    await s.ask('show', 'GET', s.path, undefined, withOutputsSorted);
    await s.ask('list', 'GET', `stacks?name=${s.name}&with_count=true`);
    await s.ask('outputs', 'GET', `${s.path}/outputs`, undefined, (body) => sorted(body.outputs, 'output_key'));
    await s.ask('resources', 'GET', `${s.path}/resources?nested_depth=1&with_detail=true`, undefined, (body) =>
      sorted(body.resources, 'resource_name'),
    );
    const below = [
      ...['template', 'environment', 'files', 'outputs/o', 'outputs/none', 'resources/a', 'resources/a?with_attr=none'],
      ...['resources/a/metadata', 'resources/child/metadata', 'resources/none', 'resources/none/metadata'],
      ...['resources?x=1', 'resources?nested_depth=x', 'resources/a/events?sort_dir=asc', 'resources/none/events'],
      ...['resources/a/events/none', 'events?limit=1', 'events?limit=x', 'snapshots', 'nothing'],
    ];
    for (const path of below) await s.ask(path, 'GET', `${s.path}/${path}`);
    const { events } = (await s.send('GET', `${s.path}/resources/a/events`)).body;
    await s.ask('event', 'GET', `${s.path}/resources/a/events/${events[0].id}`);

    const child = (await s.send('GET', `${s.path}/resources/child`)).body.resource.links[2].href.replace(
      /.*\/stacks/,
      'stacks',
    );
    for (const path of ['', '/template', '/environment', '/files']) await s.ask(`child${path}`, 'GET', child + path);
    await s.ask('twice', 'POST', 'stacks', { stack_name: s.name, template: hot({}) });
    for (const body of [{}, { jump: null }, { suspend: null, resume: null }])
      await s.ask(`action ${Object.keys(body)}`, 'POST', `${s.path}/actions`, body);
    for (const body of [{}, { mark_unhealthy: 'x' }, { mark_unhealthy: true, x: 1 }])
      await s.ask(`mark ${JSON.stringify(body)}`, 'PATCH', `${s.path}/resources/a`, body);
  },
  async validate(s) {
    await s.ask('plain', 'POST', 'validate', { template, ...source });
    await s.ask('nested', 'POST', 'validate?show_nested=true', { template, ...source });
    await s.ask('preview', 'POST', 'stacks/preview', { stack_name: s.name, template, ...source }, ({ stack }) => ({
      ...stack,
      outputs: undefined,
      resources: stack.resources.flat().toSorted((a: Body, b: Body) => a.resource_name.localeCompare(b.resource_name)),
    }));
  },
  async missing(s) {
    const paths = [
      ...['stacks/none', 'stacks/none/none', 'stacks/none/resources', 'stacks?limit=-1', 'stacks?sort_dir=up'],
      ...[
        'stacks?show_deleted=x',
        'stacks?global_tenant=true',
        'services',
        'resource_types/None',
        'resource_types/None/template',
      ],
      ...['resource_types?support_status=x', 'resource_types/OS::Heat::None/template?template_type=x'],
      ...['resource_types/OS::Keystone::Role', 'template_versions/x/functions', 'software_configs/none'],
    ];
    for (const path of paths) await s.ask(path, 'GET', path);
    await s.ask('versions', 'GET', 'template_versions', undefined, (body) =>
      sorted(body.template_versions, 'version').map(({ aliases, ...rest }) => ({ ...rest, aliases: aliases.sort() })),
    );
  },
  async config(s) {
    const config = {
      name: 'c',
      group: 'script',
      config: 'true',
      inputs: [{ name: 'i', type: 'Number', default: 1 }],
      outputs: [{ name: 'o' }],
    };
    const { body } = await s.ask('create', 'POST', 'software_configs', config);
    for (const method of ['GET', 'DELETE']) await s.ask(method, method, `software_configs/${body.software_config.id}`);
  },
};
