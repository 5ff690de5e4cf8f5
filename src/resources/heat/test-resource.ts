import { type Context, ResourceFailure } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { waitOnce } from './delay.ts';

const seconds = (action: string) => prop.number({ updatable: true, doc: `Seconds that ${action} takes.` });
const WORKLOAD = 'Heat uses it to load a service while waiting; no such requests are made.';

const properties = {
  value: prop.string({ updatable: true, default: 'test_string', doc: 'Becomes the `output` attribute.' }),
  update_replace_value: prop.string({ doc: 'Changing it replaces the resource.' }),
  update_replace: prop.boolean({ updatable: true, default: false, doc: 'Replace the resource when `value` changes.' }),
  fail: prop.boolean({ updatable: true, default: false, doc: 'Fail to create and to update.' }),
  wait_secs: prop.number({ updatable: true, default: 0, doc: 'Seconds that each action takes; negative for ever.' }),
  action_wait_secs: prop.mapOf(
    { create: seconds('creating'), update: seconds('updating'), delete: seconds('deleting') },
    { updatable: true, doc: 'Overrides `wait_secs` for single actions.' },
  ),
  attr_wait_secs: prop.number({ updatable: true, default: 0, doc: 'Seconds that reading `output` takes.' }),
  constraint_prop_secs: prop.number({
    updatable: true,
    default: 0,
    constraints: [must.be('test_constr')],
    doc: 'Heat stalls validation for this long; here it is only checked to be a number.',
  }),
  client_name: prop.string({ updatable: true, default: '', doc: WORKLOAD }),
  entity_name: prop.string({ updatable: true, default: '', doc: WORKLOAD }),
};

type Properties = PropsOf<typeof properties>;

async function waitAsAsked(ctx: Context, action: 'create' | 'update' | 'delete', given: Properties): Promise<void> {
  const wait = given.action_wait_secs?.[action] ?? given.wait_secs;
  if (wait < 0) await ctx.until(`a ${action} that never ends`, async () => false, { pace: 60_000 });
  else await waitOnce(ctx, action, wait);
}

function failIfAsked(ctx: Context, { fail }: Properties): void {
  if (fail) throw new ResourceFailure(`Test Resource failed ${ctx.name}`, { kind: 'ValueError' });
}

export const testResource = defineResource({
  type: 'OS::Heat::TestResource',
  doc: 'Creates nothing, but takes time, fails or asks to be replaced on demand. For trying out templates and the engine.',
  local: true,
  properties,
  attributes: {
    output: {
      doc: 'The last `value` that was applied.',
      async get({ ctx, properties: { attr_wait_secs } }) {
        if (attr_wait_secs > 0) await ctx.sleepUntil('the attribute', ctx.clock.now() + attr_wait_secs * 1000);
        return ctx.memo.get('value');
      },
    },
  },

  create: (ctx) => ctx.physicalName,

  async ready(ctx, given) {
    await waitAsAsked(ctx, 'create', given);
    failIfAsked(ctx, given);
    await ctx.memo.set('value', given.value);
  },

  adopt: (ctx, given) => ctx.memo.set('value', given.value),

  assess: ({ after, changed }) =>
    changed.has('value') && after.update_replace ? { replace: 'value changes and update_replace is set' } : {},

  async update(ctx, { after, changed }) {
    if (changed.has('value')) await waitAsAsked(ctx, 'update', after);
    failIfAsked(ctx, after);
    await ctx.memo.set('value', after.value);
  },

  delete: (ctx, given) => waitAsAsked(ctx, 'delete', given),
});
