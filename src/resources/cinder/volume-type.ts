import type { ObjectContext } from '../../provider/context.ts';
import { inText, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { membersAs, syncMembers } from '../members.ts';
import { plainTextMap, syncTextMap, type TextMap } from '../text-map.ts';

type VolumeType = { readonly id: string; readonly is_public: boolean; readonly extra_specs?: TextMap };

const properties = {
  name: prop.string({ required: true, updatable: true, doc: 'Name of the type.' }),
  description: prop.string({ updatable: true, doc: 'Description of the type.' }),
  metadata: prop.map({ updatable: true, doc: 'Its extra specs, for the scheduler and the backend.' }),
  is_public: prop.boolean({ updatable: true, default: true, doc: 'Whether every project can use it.' }),
  projects: prop.listOf(
    prop.string({ refersTo: 'keystone.project', constraints: [must.be('keystone.project')], doc: 'One project.' }),
    { updatable: true, default: [], doc: 'The projects that can use a private type.' },
  ),
};

async function projectsWithAccess(ctx: ObjectContext): Promise<string[]> {
  const path = `/types/${ctx.id}/os-volume-type-access`;
  const access = await ctx.cloud.service('cinder').list<{ project_id: string }>(path, 'volume_type_access');
  return access.map(({ project_id }) => project_id);
}

async function setProjects(ctx: ObjectContext, wanted: readonly string[]): Promise<void> {
  const act = (action: string) => (project: string) =>
    ctx.cloud.service('cinder').post(`/types/${ctx.id}/action`, { [action]: { project } });
  await syncMembers(await projectsWithAccess(ctx), wanted, {
    add: act('addProjectAccess'),
    remove: act('removeProjectAccess'),
  });
}

export const volumeType = restResource<typeof properties, VolumeType>({
  type: 'OS::Cinder::VolumeType',
  doc: 'A class of volumes. For administrators.',
  properties,
  validate: ({ is_public, projects = [] }) =>
    is_public && projects.length > 0
      ? [{ path: ['projects'], message: 'projects can be given only if is_public is false' }]
      : [],
  ordering: { holds: ({ name }) => (name ? [`volume-type:${name}`] : []) },
  api: {
    service: 'cinder',
    path: '/types',
    key: 'volume_type',
    listKey: 'volume_types',
    marker: inText('description', () => ({ is_public: 'None' })),
    deletesAtOnce: true,
    fields: { metadata: { wire: 'extra_specs', send: (metadata) => plainTextMap(metadata) }, projects: false },
    body: ({ is_public, extra_specs, ...labels }, { change }) =>
      change ? { ...labels, is_public } : { ...labels, extra_specs, 'os-volume-type-access:is_public': is_public },
    async finish(live, { ctx, properties: { metadata, is_public, projects } }) {
      const cinder = ctx.cloud.service('cinder');
      const path = `/types/${ctx.id}`;
      const extra_specs = await syncTextMap(live.extra_specs ?? {}, metadata, {
        set: (entries) => cinder.post(`${path}/extra_specs`, { extra_specs: entries }),
        unset: (key) => cinder.delete(`${path}/extra_specs/${encodeURIComponent(key)}`),
      });
      if (!is_public) await setProjects(ctx, projects);
      return { ...live, extra_specs };
    },
  },
  override: (rest) => ({
    async update(ctx, change) {
      // Cinder keeps the access list of a type that becomes public, and then no longer lets it be changed.
      const becomesPublic = change.after.is_public && change.changed.has('is_public');
      if (becomesPublic && (await rest.read(ctx, change.before))?.is_public === false) await setProjects(ctx, []);
      return rest.update(ctx, change);
    },
    observe: async (live, given, ctx) => ({
      ...(await rest.observe(live, given, ctx)),
      projects: live.is_public ? given.projects : membersAs(given.projects, await projectsWithAccess(ctx)),
    }),
  }),
});
