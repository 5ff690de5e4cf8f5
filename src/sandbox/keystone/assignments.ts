import {
  type CloudState,
  forbidden,
  noContent,
  notFound,
  ok,
  type Reply,
  type Request,
  type Route,
  route,
} from '../kit/index.ts';
import { showProject, showUser } from './directory.ts';
import { entityView, keystoneList, notAuthorized } from './entity.ts';
import { assignmentsOf, type Grant, grant, grantId } from './grants.ts';
import { type Assignment, assignments, domains, groups, memberships, projects, roles, users } from './tables.ts';

const TABLES = { user: users, group: groups, project: projects, domain: domains };
const ADMIN = { admin: true };

const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

function grantRoutes(target: Assignment['target'], actor: Assignment['actor']): Route[] {
  const noun = `${capitalised(target)}${capitalised(actor)}Role`;
  const path = `/${target}s/:target/${actor}s/:actor/roles` as const;

  function parties({ cloud, params }: Request<'target' | 'actor'>): Omit<Grant, 'role_id'> {
    const target_id = TABLES[target](cloud).require(params.target).id;
    return { target, target_id, actor, actor_id: TABLES[actor](cloud).require(params.actor).id };
  }

  function named(request: Request<'target' | 'actor' | 'role'>): Grant {
    return { ...parties(request), role_id: roles(request.cloud).require(request.params.role).id };
  }

  function give(request: Request<'target' | 'actor' | 'role'>): Reply {
    const { cloud, params } = request;
    const wanted = named(request);
    const owner = roles(cloud).require(params.role).domain_id;
    if (owner && target === 'project' && owner !== projects(cloud).require(params.target).domain_id) {
      throw forbidden(`Project ${params.target} must be in the same domain as the role ${params.role} being assigned.`);
    }
    grant(cloud, wanted);
    return noContent;
  }

  function check(request: Request<'target' | 'actor' | 'role'>): Reply {
    assignments(request.cloud).require(grantId(named(request)));
    return noContent;
  }

  function revoke(request: Request<'target' | 'actor' | 'role'>): Reply {
    check(request);
    assignments(request.cloud).delete(grantId(named(request)));
    return noContent;
  }

  function list(request: Request<'target' | 'actor'>): Reply {
    const { target_id, actor_id } = parties(request);
    const held = assignments(request.cloud)
      .where('actor_id', actor_id)
      .filter((one) => one.target_id === target_id);
    const views = held.map(({ role_id }) => entityView(request, '/roles', roles(request.cloud).require(role_id)));
    return ok(keystoneList(request, 'roles', views));
  }

  return [
    route(`list${noun}s`, `GET ${path}`, list, ADMIN),
    route(`grant${noun}`, `PUT ${path}/:role`, give, ADMIN),
    route(`check${noun}`, `HEAD ${path}/:role`, check, ADMIN),
    route(`get${noun}`, `GET ${path}/:role`, check, ADMIN),
    route(`revoke${noun}`, `DELETE ${path}/:role`, revoke, ADMIN),
  ];
}

function listAssignments(request: Request): Reply {
  const { cloud, query } = request;
  const userId = query.get('user.id');
  const effective = userId !== null && query.has('effective');
  const rows = effective
    ? assignmentsOf(cloud, userId).map((one): Assignment => ({ ...one, actor: 'user', actor_id: userId }))
    : assignments(cloud).all();
  const filters = [...query].filter(([key]) => key.endsWith('.id'));
  const matching = rows.filter(({ actor, actor_id, target, target_id, role_id }) => {
    const fields = { [`${actor}.id`]: actor_id, [`scope.${target}.id`]: target_id, 'role.id': role_id };
    return filters.every(([key, id]) => fields[key] === id);
  });
  const describe = (row: { id: string; name: string; domain_id?: string | null }): object => {
    if (!query.has('include_names')) return { id: row.id };
    return {
      id: row.id,
      name: row.name,
      domain: row.domain_id ? describe(domains(cloud).require(row.domain_id)) : undefined,
    };
  };
  const views = matching.map(({ actor, actor_id, target, target_id, role_id }) => ({
    role: describe(roles(cloud).require(role_id)),
    [actor]: describe(TABLES[actor](cloud).require(actor_id)),
    scope: { [target]: describe(TABLES[target](cloud).require(target_id)) },
  }));
  // Keystone's list limit does not apply to assignments.
  return ok({ role_assignments: views, links: { self: request.url.href, previous: null, next: null } });
}

function membershipId(cloud: CloudState, { group, user }: Record<'group' | 'user', string>): string {
  return `${groups(cloud).require(group).id}/${users(cloud).require(user).id}`;
}

function checkMember({ cloud, params }: Request<'group' | 'user'>): Reply {
  if (memberships(cloud).get(membershipId(cloud, params))) return noContent;
  throw notFound(`User '${params.user}' not found in group '${params.group}'`);
}

function addMember({ cloud, params }: Request<'group' | 'user'>): Reply {
  memberships(cloud).put({ id: membershipId(cloud, params), group_id: params.group, user_id: params.user });
  return noContent;
}

function removeMember(request: Request<'group' | 'user'>): Reply {
  checkMember(request);
  memberships(request.cloud).delete(membershipId(request.cloud, request.params));
  return noContent;
}

function listMembers(request: Request<'group'>): Reply {
  const { cloud, params } = request;
  const members = memberships(cloud).where('group_id', groups(cloud).require(params.group).id);
  const views = members.map(({ user_id }) => entityView(request, '/users', showUser(users(cloud).require(user_id))));
  return ok(keystoneList(request, 'users', views));
}

/** The user in the path, who must be the caller unless that is an administrator. */
export function ownUser({ cloud, caller, params }: Request<'user'>, action: string): string {
  if (!caller.admin && caller.userId !== params.user) throw notAuthorized(action);
  return users(cloud).require(params.user).id;
}

function listGroupsOf(request: Request<'user'>): Reply {
  const joined = memberships(request.cloud).where('user_id', ownUser(request, 'list_groups_for_user'));
  const views = joined.map(({ group_id }) => entityView(request, '/groups', groups(request.cloud).require(group_id)));
  return ok(keystoneList(request, 'groups', views));
}

function listProjectsOf(request: Request, userId: string): Reply {
  const ids = new Set(assignmentsOf(request.cloud, userId).map(({ target_id }) => target_id));
  const found = [...ids].flatMap((id) => projects(request.cloud).get(id) ?? []);
  const views = found.map((project) => entityView(request, '/projects', showProject(project)));
  return ok(keystoneList(request, 'projects', views));
}

export const assignmentRoutes: Route[] = [
  ...grantRoutes('project', 'user'),
  ...grantRoutes('project', 'group'),
  ...grantRoutes('domain', 'user'),
  ...grantRoutes('domain', 'group'),
  route('listAssignments', 'GET /role_assignments', listAssignments, ADMIN),
  route('listGroupUsers', 'GET /groups/:group/users', listMembers, ADMIN),
  route('addGroupUser', 'PUT /groups/:group/users/:user', addMember, ADMIN),
  route('checkGroupUser', 'HEAD /groups/:group/users/:user', checkMember, ADMIN),
  route('removeGroupUser', 'DELETE /groups/:group/users/:user', removeMember, ADMIN),
  route('listUserGroups', 'GET /users/:user/groups', listGroupsOf),
  route('listUserProjects', 'GET /users/:user/projects', (request) =>
    listProjectsOf(request, ownUser(request, 'list_user_projects')),
  ),
  route('listOwnProjects', 'GET /auth/projects', (request) => listProjectsOf(request, request.caller.userId)),
];
