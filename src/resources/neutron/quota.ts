import { hasStatus, ignoreNotFound } from '../../openstack/errors.ts';
import type { ObjectContext } from '../../provider/context.ts';
import { defineResource, type QuotaReader } from '../../provider/resource-type.ts';
import { must, type Prop, prop } from '../../provider/schema-builders.ts';
import { keyFor } from './keys.ts';
import { idOf } from './schema.ts';

type Limits = Readonly<Record<string, number>>;

const limit = (what: string): Prop<number | undefined> =>
  prop.integer({
    updatable: true,
    constraints: [must.range(-1)],
    doc: `How many ${what} it may have; -1 is any number.`,
  });

const limits = {
  network: limit('networks'),
  subnet: limit('subnets'),
  subnetpool: limit('subnet pools'),
  port: limit('ports'),
  router: limit('routers'),
  floatingip: limit('floating IPs'),
  security_group: limit('security groups'),
  security_group_rule: limit('security group rules'),
  rbac_policy: limit('RBAC policies'),
};

async function readLimits({ cloud }: ObjectContext, path: string): Promise<Limits> {
  return (await cloud.service('neutron').get<{ quota: Limits }>(`/quotas/${path}`)).quota;
}

/** Sets these limits. Those that this resource set earlier and no longer does go back to what they were before. */
async function apply(ctx: ObjectContext, { project, ...given }: { readonly project: string }): Promise<Limits> {
  const current = await readLimits(ctx, project);
  const earlier = ctx.memo.get<Limits>('earlier') ?? {};
  const displaced = Object.entries(current).filter(([name]) => name in given);
  await ctx.memo.set('earlier', { ...Object.fromEntries(displaced), ...earlier });
  const wanted: Limits = { ...earlier, ...given };
  const changes = Object.entries(wanted).filter(([name, value]) => current[name] !== value);
  const write = (entries: typeof changes, more = {}): Promise<unknown> =>
    ctx.cloud.service('neutron').put(`/quotas/${project}`, { quota: { ...Object.fromEntries(entries), ...more } });
  try {
    if (changes.length > 0) await write(changes);
  } catch (error) {
    // Since 2025.1 Neutron refuses a limit below what is in use. An earlier limit goes back all the same.
    const restored = changes.filter(([name]) => !(name in given));
    if (!hasStatus(error, 400) || restored.length === 0) throw error;
    await write(restored, { force: true });
    if (restored.length < changes.length) await write(changes.filter(([name]) => name in given));
  }
  return { ...current, ...wanted };
}

export const quota = defineResource({
  type: 'OS::Neutron::Quota',
  doc: "Sets a project's Neutron quotas, and puts the earlier ones back when it is deleted. For administrators.",
  service: 'neutron',
  extensions: ['quotas'],
  properties: { project: idOf('keystone.project', { required: true, doc: 'The project.' }), ...limits },
  validate: (_given, presence) =>
    Object.keys(limits).some((name) => presence.has(name))
      ? []
      : [{ message: `at least one of ${Object.keys(limits).join(', ')} must be given` }],
  ordering: { holds: ({ project }) => keyFor('neutron-quota', project) },

  // `create` sends no request, so there is nothing to recover.
  recover: async () => [],
  create: (ctx) => ctx.physicalName,
  ready: apply,
  update: (ctx, { after }) => apply(ctx, after),
  async delete(ctx, { project }) {
    const restored = await apply(ctx, { project });
    const defaults = await readLimits(ctx, `${project}/default`);
    // Deleting the project's quota record makes the project follow later changes of the defaults.
    if (Object.entries(defaults).every(([name, value]) => restored[name] === value))
      await ignoreNotFound(ctx.cloud.service('neutron').delete(`/quotas/${project}`));
  },
  read: (ctx, { project }) => readLimits(ctx, project),
  observe: (live) => Object.fromEntries(Object.entries(live).filter(([name]) => name in limits)),
});

type Usage = Readonly<Record<string, { limit: number; used: number; reserved: number }>>;

export const remainingQuota: QuotaReader = async (cloud) => {
  if (!(await cloud.networkExtensions()).has('quota_details')) return {};
  const { projectId } = await cloud.identity();
  const { quota } = await cloud.service('neutron').get<{ quota: Usage }>(`/quotas/${projectId}/details`);
  return Object.fromEntries(
    Object.entries(quota)
      .filter(([, usage]) => usage.limit >= 0)
      .map(([name, usage]) => [`neutron.${name}`, usage.limit - usage.used - usage.reserved]),
  );
};
