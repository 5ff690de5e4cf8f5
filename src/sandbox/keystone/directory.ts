import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  type CloudState,
  forbidden,
  type Request,
  type Route,
  type Row,
  type Table,
} from '../kit/index.ts';
import { entityRoutes, invalid, requireFreeName, requireText } from './entity.ts';
import {
  applicationCredentials,
  assignments,
  credentials,
  type Domain,
  domains,
  type Group,
  groups,
  memberships,
  type Project,
  projects,
  type Role,
  roles,
  trusts,
  type User,
  users,
} from './tables.ts';
import { revokeTokensOf, tokenOf } from './tokens.ts';

function deleteWhere<T extends Row>(table: Table<T>, field: keyof T & string, value: string): void {
  for (const { id } of table.where(field, value)) table.delete(id);
}

function forgetProject(cloud: CloudState, id: string): void {
  deleteWhere(assignments(cloud), 'target_id', id);
  deleteWhere(trusts(cloud), 'project_id', id);
  deleteWhere(applicationCredentials(cloud), 'project_id', id);
  deleteWhere(credentials(cloud), 'project_id', id);
  for (const user of users(cloud).where('default_project_id', id)) {
    users(cloud).update(user.id, { default_project_id: undefined });
  }
  projects(cloud).delete(id);
}

function forgetUser(cloud: CloudState, id: string): void {
  deleteWhere(assignments(cloud), 'actor_id', id);
  deleteWhere(memberships(cloud), 'user_id', id);
  deleteWhere(trusts(cloud), 'trustor_user_id', id);
  deleteWhere(trusts(cloud), 'trustee_user_id', id);
  deleteWhere(applicationCredentials(cloud), 'user_id', id);
  deleteWhere(credentials(cloud), 'user_id', id);
  users(cloud).delete(id);
}

function forgetGroup(cloud: CloudState, id: string): void {
  deleteWhere(assignments(cloud), 'actor_id', id);
  deleteWhere(memberships(cloud), 'group_id', id);
  groups(cloud).delete(id);
}

function forgetRole(cloud: CloudState, id: string): void {
  deleteWhere(assignments(cloud), 'role_id', id);
  roles(cloud).delete(id);
}

function checkNamed<T extends Domain | User | Group | Role>(cloud: CloudState, table: Table<T>, row: T): void {
  const longest = table.spec.kind === 'keystone.user' || table.spec.kind === 'keystone.role' ? 255 : 64;
  requireText(row as unknown as JsonObject, 'name', longest);
  if ('domain_id' in row && row.domain_id !== null) domains(cloud).require(row.domain_id);
  if ('enabled' in row && typeof row.enabled !== 'boolean') throw invalid('enabled', "It is not of type 'boolean'");
  requireFreeName(table, row);
}

const callersDomain = (request: Request): string => tokenOf(request).domain_id ?? 'default';

const domainRoutes = entityRoutes<Domain>({
  noun: 'Domain',
  table: domains,
  defaults(_, { explicit_domain_id: id }) {
    if (id !== undefined && !/^[0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15}$/.test(String(id))) {
      throw badRequest('Domain ID does not conform to required UUID format.');
    }
    return { id: id as string | undefined, description: '', enabled: true };
  },
  check: (cloud, domain) => checkNamed(cloud, domains(cloud), domain),
  readable: ({ cloud, caller }, { id }) => projects(cloud).get(caller.projectId)?.domain_id === id,
  show: (_, domain) => ({ tags: [], options: {}, ...domain }),
  remove({ cloud }, { id, enabled }) {
    if (enabled) throw forbidden('Cannot delete a domain that is enabled, please disable it first.');
    for (const project of projects(cloud).where('domain_id', id)) forgetProject(cloud, project.id);
    for (const user of users(cloud).where('domain_id', id)) forgetUser(cloud, user.id);
    for (const group of groups(cloud).where('domain_id', id)) forgetGroup(cloud, group.id);
    for (const role of roles(cloud).where('domain_id', id)) forgetRole(cloud, role.id);
    deleteWhere(assignments(cloud), 'target_id', id);
  },
});

function checkProject(cloud: CloudState, project: Project): void {
  const { tags, parent_id, domain_id, enabled, id } = project;
  if (!domains(cloud).get(domain_id)) throw badRequest(`Could not find domain: ${domain_id}.`);
  if (parent_id !== (projects(cloud).get(id) ?? project).parent_id)
    throw forbidden('Update of `parent_id` is not allowed.');
  checkNamed(cloud, projects(cloud), project);
  if (!Array.isArray(tags) || tags.length > 80 || !tags.every((tag) => /^[^,/]{1,255}$/.test(tag))) {
    throw invalid('tags', 'At most 80 tags are allowed, without commas or slashes.');
  }
  const parent = parent_id === domain_id ? undefined : projects(cloud).require(parent_id);
  if (parent && parent.domain_id !== domain_id) {
    throw badRequest('Cannot create project, the parent is in another domain.');
  }
  if (parent && !parent.enabled && enabled) throw badRequest('Cannot enable a project in a disabled branch.');
  if (
    !enabled &&
    projects(cloud)
      .where('parent_id', id)
      .some((child) => child.enabled)
  ) {
    throw forbidden(`Cannot disable project ${id} since its subtree contains enabled projects.`);
  }
}

export const showProject = (project: Project): object => ({ is_domain: false, options: {}, ...project });

const projectRoutes = entityRoutes<Project>({
  noun: 'Project',
  table: projects,
  indexed: ['name'],
  immutable: ['domain_id'],
  defaults(request, input) {
    const parent = projects(request.cloud).get(String(input.parent_id));
    const domain_id = String(input.domain_id ?? parent?.domain_id ?? callersDomain(request));
    return { domain_id, parent_id: domain_id, description: '', enabled: true, tags: [] };
  },
  check: checkProject,
  readable: ({ caller }, { id }) => caller.projectId === id,
  show: (_, project) => showProject(project),
  remove({ cloud }, { id }) {
    if (projects(cloud).count('parent_id', id) > 0) {
      throw forbidden(`Cannot delete the project ${id} since it is not a leaf in the hierarchy.`);
    }
    forgetProject(cloud, id);
  },
});

export const showUser = (user: User): object => ({
  options: {},
  password_expires_at: null,
  ...user,
  default_project_id: user.default_project_id ?? undefined,
  password: undefined,
});

const userRoutes = entityRoutes<User>({
  noun: 'User',
  table: users,
  indexed: ['name'],
  immutable: ['domain_id'],
  defaults: (request) => ({ domain_id: callersDomain(request), enabled: true }),
  check: (cloud, user) => checkNamed(cloud, users(cloud), user),
  readable: ({ caller }, { id }) => caller.userId === id,
  show: (_, user) => showUser(user),
  changed(cloud, { id }, input) {
    if ('password' in input) revokeTokensOf(cloud, id);
  },
  remove: ({ cloud }, { id }) => forgetUser(cloud, id),
});

const groupRoutes = entityRoutes<Group>({
  noun: 'Group',
  table: groups,
  immutable: ['domain_id'],
  defaults: (request) => ({ domain_id: callersDomain(request), description: '' }),
  check: (cloud, group) => checkNamed(cloud, groups(cloud), group),
  remove: ({ cloud }, { id }) => forgetGroup(cloud, id),
});

const roleRoutes = entityRoutes<Role>({
  noun: 'Role',
  table: roles,
  immutable: ['domain_id'],
  defaults: () => ({ domain_id: null }),
  check: (cloud, role) => checkNamed(cloud, roles(cloud), role),
  // A domain's own roles are listed only when the domain is asked for.
  listed: ({ query }, { domain_id }) => domain_id === query.get('domain_id'),
  show: (_, role) => ({ description: null, options: {}, ...role }),
  remove: ({ cloud }, { id }) => forgetRole(cloud, id),
});

export const directoryRoutes: Route[] = [
  ...domainRoutes,
  ...projectRoutes,
  ...userRoutes,
  ...groupRoutes,
  ...roleRoutes,
];
