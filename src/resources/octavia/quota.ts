import { ignoreNotFound } from '../../openstack/errors.ts';
import type { Context } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, type Prop, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { reference } from './references.ts';

const limitOn = (things: string): Prop<number | undefined> =>
  prop.integer({ updatable: true, constraints: [must.range(-1)], doc: `Most ${things}; -1 for no limit.` });

const limits = {
  loadbalancer: limitOn('load balancers'),
  listener: limitOn('listeners'),
  pool: limitOn('pools'),
  member: limitOn('members'),
  healthmonitor: limitOn('health monitors'),
};

async function setLimits(ctx: Context, project: string, quota: JsonObject): Promise<void> {
  await ctx.cloud.service('octavia').put(`/lbaas/quotas/${project}`, { quota });
}

export const quota = defineResource({
  type: 'OS::Octavia::Quota',
  doc: "A project's limits on load balancing. Deleting it brings back the cloud's defaults. For administrators.",
  service: 'octavia',
  properties: { project: reference('keystone.project', { required: true, doc: 'Project to limit.' }), ...limits },
  validate: (_properties, { has }) =>
    Object.keys(limits).some((name) => has(name))
      ? []
      : [{ message: `set at least one of ${Object.keys(limits).join(', ')}` }],

  // `create` sends no request, so there is nothing to recover.
  recover: async () => [],
  create: (ctx) => ctx.physicalName,
  ready: (ctx, { project, ...wanted }) => setLimits(ctx, project, wanted),
  // Null stands for the cloud's default.
  update: (ctx, { after, changed }) =>
    setLimits(ctx, after.project, Object.fromEntries([...changed].map((name) => [name, after[name] ?? null]))),
  async delete(ctx, { project }) {
    await ignoreNotFound(ctx.cloud.service('octavia').delete(`/lbaas/quotas/${project}`));
  },
  read: async (ctx, { project }) =>
    (await ctx.cloud.service('octavia').get<{ quota: JsonObject }>(`/lbaas/quotas/${project}`)).quota,
  observe: (live) => ({
    loadbalancer: live.load_balancer ?? live.loadbalancer,
    listener: live.listener,
    pool: live.pool,
    member: live.member,
    healthmonitor: live.health_monitor ?? live.healthmonitor,
  }),
  ordering: { holds: ({ project }) => (project ? [`octavia-quota:${project}`] : []) },
});
