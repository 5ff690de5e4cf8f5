import { ignoreNotFound } from '../../openstack/errors.ts';
import { asId, restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { enabledFlag, entityApi, holdsName, nameOf, refuseIfHasChildren } from './entity.ts';

/** Keystone accepts an explicit domain id only if it is a version 4 UUID, so the marker's version digits are set. */
const domainId = (marker: string): string => marker.slice(-32).replace(/^(.{12}).(.{3})./, (_, a, b) => `${a}4${b}8`);

export const domain = restResource({
  type: 'OS::Keystone::Domain',
  doc: 'A namespace for projects, users and groups.',
  properties: {
    name: nameOf('domain'),
    description: prop.string({ updatable: true, doc: 'What the domain is for.' }),
    enabled: enabledFlag('Whether its users can sign in and its projects be used.'),
  },
  api: entityApi('domain', asId('explicit_domain_id', domainId)),
  ordering: { holds: holdsName('domain') },
  override: (rest) => ({
    async delete(ctx, properties) {
      if (!(await rest.read(ctx, properties))) return;
      await refuseIfHasChildren(ctx, `domain ${ctx.id}`, ['project', 'user', 'group', 'role'], { domain_id: ctx.id });
      // Keystone deletes only a disabled domain.
      await ignoreNotFound(rest.write(ctx, properties, { enabled: false }));
      await rest.delete(ctx, properties);
    },
  }),
});
