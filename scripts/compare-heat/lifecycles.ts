import type { Body, Scenario } from './session.ts';
import { group, hot, outputOf, outputs, P, parameter, test } from './templates.ts';

const SLOW = { action_wait_secs: { update: 600 } };
const pair = (a: object, b: object = {}): object =>
  hot({ a: test(a), b: test({ value: outputOf('a'), ...b }) }, outputs({ b: outputOf('b') }));
const inner = (more: object = {}): object => ({
  files: {
    'inner.yaml': JSON.stringify(
      hot({ leaf: test({ value: P, ...more }) }, { ...parameter(), ...outputs({ o: outputOf('leaf') }) }),
    ),
  },
});
const outer = (p: string): object =>
  hot({ child: { type: 'inner.yaml', properties: { p } } }, outputs({ o: { get_attr: ['child', 'o'] } }));
const members = (count: number, value: string, properties: object = {}, more: object = {}): object =>
  hot(
    { g: group(count, test({ value }), properties, more) },
    outputs({
      all: outputOf('g'),
      map: { get_attr: ['g', 'attributes', 'output'] },
      gone: { get_attr: ['g', 'removed_rsrc_list'] },
    }),
  );
const changesOf = ({ resource_changes }: Body): object =>
  Object.fromEntries(
    Object.entries<Body[]>(resource_changes).map(([kind, all]) => [kind, all.map((each) => each.resource_name).sort()]),
  );

/** Stacks that are made and then changed. */
export const LIFECYCLES: Record<string, Scenario> = {
  async update(s) {
    await s.create(pair({ value: '1' }));
    await s.update('the same', pair({ value: '1' }));
    await s.update('in place', pair({ value: '2' }));
    await s.update('replacing', pair({ value: '3', update_replace: true }));
    await s.update('add and remove', hot({ a: test({ value: '3', update_replace: true }), c: test() }));
    await s.update('another type', hot({ c: { type: 'OS::Heat::None' } }));
    await s.change('delete', 'DELETE', '');
    await s.update('when deleted', hot({}));
  },
  async failure(s) {
    await s.create(pair({ fail: true }));
    await s.update('fixed', pair({}));
    await s.update('failing', pair({ value: '2', fail: true }));
    await s.update('fixed again', pair({ value: '3' }));
    await s.update('rolled back', pair({ value: '4', update_replace: true, fail: true }), { disable_rollback: false });
  },
  async 'create-rollback'(s) {
    await s.create(pair({}, { fail: true }), { disable_rollback: false });
    await s.update('afterwards', pair({}));
  },
  async patch(s) {
    const template = hot({ a: test({ value: P }) }, parameter({ default: 'd' }));
    await s.create(template, { parameters: { p: '1' }, tags: 'x,y', timeout_mins: 9, disable_rollback: false });
    await s.change('nothing', 'PATCH', '', {});
    await s.change('environment', 'PATCH', '', { environment: { parameters: { p: '2' } }, tags: 'z' });
    await s.change('cleared', 'PATCH', '', { clear_parameters: ['p'] });
    await s.change('unknown', 'PATCH', '', { parameters: { q: 1 } });
    await s.update('put', template);
  },
  async immutable(s) {
    const template = hot({ a: test({ value: P }) }, parameter({ immutable: true }));
    await s.create(template, { parameters: { p: '1' } });
    await s.update('changed', template, { parameters: { p: '2' } });
    await s.update('kept', template, { parameters: { p: '1' } });
  },
  async cancel(s) {
    await s.create(pair({ value: '1' }));
    await s.act('cancel_update', 'when idle');
    for (const action of ['cancel_update', 'cancel_without_rollback']) {
      await s.send('PUT', s.path, {
        template: hot({ a: test({ value: '1' }), slow: test({ action_wait_secs: { create: 15 } }) }),
      });
      await s.untilResource('slow', 'CREATE_IN_PROGRESS');
      await s.act(action);
    }
  },
  async supersede(s) {
    await s.create(pair({ value: '1' }));
    await s.send('PUT', s.path, { template: pair({ value: '2', ...SLOW }) });
    await s.untilResource('a', 'UPDATE_IN_PROGRESS');
    await s.change('delete meanwhile', 'DELETE', '');
  },
  async actions(s) {
    await s.create(outer('1'), inner());
    await s.act('resume', 'resume when running');
    await s.act('suspend');
    await s.act('suspend', 'suspend again');
    await s.update('when suspended', outer('2'), inner());
    await s.act('resume');
    await s.act('check');
    await s.change('unhealthy', 'PATCH', '/resources/child', { mark_unhealthy: true });
    await s.update('healing', outer('1'), inner());
  },
  async nested(s) {
    await s.create(outer('1'), inner());
    await s.update('the same', outer('1'), inner());
    await s.update('property', outer('2'), inner());
    await s.update('file', outer('2'), inner({ update_replace_value: 'x' }));
    await s.update('failing', outer('3'), inner({ update_replace_value: 'x', fail: true }));
    await s.update('fixed', outer('4'), inner());
    const request = { template: outer('5'), ...inner({ update_replace: true }) };
    await s.ask('preview', 'PUT', `${s.path}/preview`, request, changesOf);
    await s.ask('nested preview', 'PUT', `${s.path}/preview?show_nested=true`, request, changesOf);
  },
  async group(s) {
    await s.create(members(2, 'v%index%'));
    await s.update('grown', members(4, 'v%index%'));
    await s.update('one removed', members(3, 'v%index%', { removal_policies: [{ resource_list: ['1'] }] }));
    await s.update('grown past it', members(4, 'v%index%'));
    await s.update('forgiven', members(3, 'v%index%', { removal_policies: [], removal_policies_mode: 'update' }));
    await s.update('rolling', members(3, 'w', {}, { update_policy: { rolling_update: { max_batch_size: 2 } } }));
    await s.update('emptied', members(0, 'w'));
  },
  async chain(s) {
    const chain = (length: number): object => {
      const properties = { resources: Array(length).fill('inner.yaml'), resource_properties: { p: '1' } };
      return hot({ c: { type: 'OS::Heat::ResourceChain', properties } }, outputs({ o: { get_attr: ['c', 'o'] } }));
    };
    await s.create(chain(2), inner());
    await s.update('shorter', chain(1), inner());
  },
  async conditions(s) {
    const template = hot(
      { a: test({}, { condition: 'on' }), b: test({ value: { if: ['on', outputOf('a'), 'off'] } }) },
      {
        ...parameter({ type: 'boolean' }),
        conditions: { on: P },
        outputs: { a: { value: outputOf('a'), condition: 'on' }, b: { value: outputOf('b') } },
      },
    );
    await s.create(template, { parameters: { p: false } });
    await s.update('on', template, { parameters: { p: true } });
    await s.update('off', template, { parameters: { p: 'no' } });
  },
  async restricted(s) {
    const environment = { resource_registry: { resources: { a: { restricted_actions: 'replace' } } } };
    await s.create(pair({ value: '1' }));
    await s.update('replacing', pair({ value: '2', update_replace: true }), { environment });
    await s.update('in place', pair({ value: '2' }), { environment });
  },
  async hooks(s) {
    const environment = { resource_registry: { resources: { b: { hooks: ['pre-create'] } } } };
    await s.start(pair({}), { environment });
    await s.until(`${s.path}/events`, (body) => JSON.stringify(body).includes('paused'));
    await s.ask('wrong hook', 'POST', `${s.path}/resources/b/signal`, { unset_hook: 'pre-update' });
    await s.ask('no hook', 'POST', `${s.path}/resources/b/signal`, { unset_hook: 'x' });
    await s.ask('signal', 'POST', `${s.path}/resources/a/signal`, {});
    await s.change('cleared', 'POST', '/resources/b/signal', { unset_hook: 'pre-create' });
  },
  async snapshots(s) {
    await s.create(pair({ value: '1' }));
    await s.change('snapshot', 'POST', '/snapshots', { name: 'then' });
    const keysOf = ({ snapshots: [first] }: Body): unknown => ({ ...first, data: Object.keys(first.data).sort() });
    const { body } = await s.ask('list', 'GET', `${s.path}/snapshots`, undefined, keysOf);
    await s.update('later', pair({ value: '2' }));
    await s.change('restore', 'POST', `/snapshots/${body.snapshots[0].id}/restore`);
    await s.ask('unknown', 'GET', `${s.path}/snapshots/none`);
    await s.ask('delete unknown', 'DELETE', `${s.path}/snapshots/none`);
  },
};
