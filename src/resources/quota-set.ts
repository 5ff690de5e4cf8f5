import { ignoreNotFound } from '../openstack/errors.ts';
import type { Context } from '../provider/context.ts';
import { defineResource, type LeafType } from '../provider/resource-type.ts';
import { must, type Prop, prop } from '../provider/schema-builders.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { SupportStatus } from '../template/schema/schema.ts';

export const limit = (doc: string, support?: SupportStatus): Prop<number | undefined> =>
  prop.integer({ updatable: true, constraints: [must.range(-1)], support, doc: `${doc} -1 is no limit.` });

interface QuotaSetDefinition {
  readonly type: string;
  readonly doc: string;
  readonly service: 'nova' | 'cinder';
  readonly limits: Readonly<Record<string, Prop<number | undefined>>>;
  /** The query of the request that sets the limits. */
  readonly query?: Readonly<Record<string, string>>;
}

/** A project's quotas in Nova or Cinder. They always exist: creating sets them, and deleting returns to the defaults. */
export function quotaSet({ type, doc, service, limits, query }: QuotaSetDefinition): LeafType {
  const names = Object.keys(limits);
  const path = ({ project }: JsonObject): string => `/os-quota-sets/${project}`;
  const read = async (ctx: Context, url: string): Promise<JsonObject> =>
    (await ctx.cloud.service(service).get<{ quota_set: JsonObject }>(url)).quota_set;
  const write = async (ctx: Context, properties: JsonObject, defaults: JsonObject = {}): Promise<void> => {
    const quota_set = Object.fromEntries(names.map((name) => [name, properties[name] ?? defaults[name]]));
    await ctx.cloud.service(service).put(path(properties), { quota_set }, { query });
  };

  return defineResource({
    type,
    doc,
    service,
    properties: {
      project: prop.string({
        required: true,
        refersTo: 'keystone.project',
        constraints: [must.be('keystone.project')],
        doc: 'The project whose quotas these are.',
      }),
      ...limits,
    },
    validate: (_properties, presence) =>
      names.some((name) => presence.has(name) || !presence.known(name))
        ? []
        : [{ message: `at least one of ${names.join(', ')} must be given` }],
    ordering: { holds: ({ project }) => (project ? [`quota:${service}:${project}`] : []) },

    // All the work is in `ready`, which can be run again, so there is never anything to recover.
    recover: async () => [],
    create: (ctx) => ctx.physicalName,
    ready: (ctx, properties) => write(ctx, properties),

    async update(ctx, { after, changed }) {
      const dropped = [...changed].filter((name) => (after as JsonObject)[name] === undefined);
      const defaults = dropped.length > 0 ? await read(ctx, `${path(after)}/defaults`) : {};
      await write(ctx, after, Object.fromEntries(dropped.map((name) => [name, defaults[name]])));
    },

    delete: (ctx, properties) => ignoreNotFound(ctx.cloud.service(service).delete(path(properties))),
    read: (ctx, properties) => ignoreNotFound(read(ctx, path(properties))),
    observe: (live: JsonObject) => Object.fromEntries(names.map((name) => [name, live[name]])),
  });
}
