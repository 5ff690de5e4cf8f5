import { ENTITY_KINDS, findEntityId } from '../../openstack/keystone.ts';
import type { Lookup, ResourceModule } from '../../provider/resource-type.ts';
import { domain } from './domain.ts';
import { endpoint } from './endpoint.ts';
import { group } from './group.ts';
import { project } from './project.ts';
import { region } from './region.ts';
import { role } from './role.ts';
import { groupRoleAssignment, userRoleAssignment } from './role-assignment.ts';
import { service } from './service.ts';
import { user } from './user.ts';

export default {
  types: [domain, project, user, group, role, userRoleAssignment, groupRoleAssignment, region, service, endpoint],
  lookups: Object.fromEntries(
    ENTITY_KINDS.map((kind): [string, Lookup] => [
      `keystone.${kind}`,
      (cloud, text) => findEntityId(cloud, kind, text),
    ]),
  ),
} satisfies ResourceModule;
