import type { Context } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';

/** Waits until `seconds` after the first call. The end time is stored, so a restart does not wait from the beginning. */
export async function waitOnce(ctx: Context, action: string, seconds: number): Promise<void> {
  if (seconds <= 0) return;
  const key = `${action}-${seconds}-ends`;
  const end = await ctx.memo.once(key, () => ctx.clock.now() + Math.ceil(seconds * 1000));
  await ctx.sleepUntil(`${seconds} s to pass`, end);
  await ctx.memo.set(key, undefined);
}

const atLeastZero = [must.range(0)];

const properties = {
  min_wait: prop.number({ updatable: true, default: 0, constraints: atLeastZero, doc: 'Seconds to wait at least.' }),
  max_jitter: prop.number({
    updatable: true,
    default: 0,
    constraints: atLeastZero,
    doc: 'The most that is added at random, in units of `jitter_multiplier`.',
  }),
  jitter_multiplier: prop.number({
    updatable: true,
    default: 1,
    constraints: atLeastZero,
    doc: 'Seconds in one unit of jitter.',
  }),
  actions: prop.list({
    updatable: true,
    default: ['CREATE'],
    constraints: [must.oneOf('CREATE', 'DELETE', 'SUSPEND', 'RESUME')],
    doc: 'The actions that are delayed.',
  }),
};

const delayed =
  (action: string) =>
  async (ctx: Context, given: PropsOf<typeof properties>): Promise<void> => {
    if (!given.actions.includes(action)) return;
    const share = await ctx.memo.once('jitter', () => ctx.random.fraction());
    const seconds = given.min_wait + given.max_jitter * given.jitter_multiplier * share;
    await waitOnce(ctx, action, Math.round(seconds * 1000) / 1000);
    await ctx.memo.set('jitter', undefined);
  };

export const delay = defineResource({
  type: 'OS::Heat::Delay',
  doc: 'Holds up whatever depends on it for a fixed or random time.',
  local: true,
  properties,
  create: (ctx) => ctx.physicalName,
  ready: delayed('CREATE'),
  delete: delayed('DELETE'),
  suspension: {
    suspend: delayed('SUSPEND'),
    resume: delayed('RESUME'),
  },
});
