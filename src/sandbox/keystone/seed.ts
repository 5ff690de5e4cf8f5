import { ACCOUNTS, type CloudState, PASSWORD } from '../kit/index.ts';
import { regionsOf, registerService } from './catalog.ts';
import { grant } from './grants.ts';
import { type Assignment, domains, projects, regions, roles, users } from './tables.ts';

const ROLES = ['admin', 'member', 'reader', 'service', 'heat_stack_user'];

export function seedKeystone(cloud: CloudState): void {
  const newId = (): string => cloud.random.hex(32);
  const roleIds = new Map(ROLES.map((name) => [name, roles(cloud).put({ id: newId(), name, domain_id: null }).id]));

  function addProject(id: string, name: string): Pick<Assignment, 'target' | 'target_id'> {
    projects(cloud).put({
      id,
      name,
      description: '',
      enabled: true,
      domain_id: 'default',
      parent_id: 'default',
      tags: [],
    });
    return { target: 'project', target_id: id };
  }

  function addUser(id: string, name: string, on: ReturnType<typeof addProject>, roleNames: string[]): void {
    const domain_id = on.target === 'domain' ? on.target_id : 'default';
    users(cloud).put({ id, name, domain_id, enabled: true, password: PASSWORD });
    for (const role of roleNames)
      grant(cloud, { ...on, actor: 'user', actor_id: id, role_id: roleIds.get(role) as string });
  }

  domains(cloud).put({ id: 'default', name: 'Default', description: 'The default domain', enabled: true });
  for (const [name, { userId, projectId }] of Object.entries(ACCOUNTS)) {
    addUser(userId, name, addProject(projectId, name), [name === 'admin' ? 'admin' : 'member']);
  }

  // For an orchestration server: a user to validate tokens and be a trustee, and a domain for stacks' own users.
  addUser(newId(), 'orchestrator', addProject(newId(), 'service'), ['admin', 'service']);
  const heat = domains(cloud).put({ id: newId(), name: 'heat', description: '', enabled: true });
  addUser(newId(), 'stack_domain_admin', { target: 'domain', target_id: heat.id }, ['admin']);

  for (const { name, type, root, rootInCatalog } of cloud.services) {
    const path = rootInCatalog ? root.replace('{project}', '%(project_id)s') : '';
    registerService(cloud, { name, type, url: `/${name}${path}` });
  }
}

export function declareRegions(cloud: CloudState): void {
  for (const id of regionsOf(cloud))
    if (!regions(cloud).get(id)) regions(cloud).put({ id, description: '', parent_region_id: null });
}
