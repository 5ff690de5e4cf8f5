import { defineTable, notFound, type Row, type TableOf } from '../kit/index.ts';

export interface Domain extends Row {
  readonly name: string;
  readonly description: string | null;
  readonly enabled: boolean;
}

export interface Project extends Domain {
  readonly domain_id: string;
  /** The parent project, or the domain for a top-level project. */
  readonly parent_id: string;
  readonly tags: readonly string[];
}

export interface User extends Row {
  readonly name: string;
  readonly domain_id: string;
  readonly enabled: boolean;
  readonly password?: string | null;
  readonly default_project_id?: string | null;
  readonly options?: {
    readonly multi_factor_auth_enabled?: boolean;
    readonly multi_factor_auth_rules?: readonly (readonly string[])[];
  };
}

export interface Group extends Row {
  readonly name: string;
  readonly domain_id: string;
  readonly description: string | null;
}

export interface Membership extends Row {
  readonly user_id: string;
  readonly group_id: string;
}

export interface Role extends Row {
  readonly name: string;
  readonly domain_id: string | null;
}

export interface Assignment extends Row {
  readonly actor: 'user' | 'group';
  readonly actor_id: string;
  readonly target: 'project' | 'domain';
  readonly target_id: string;
  readonly role_id: string;
}

export interface Region extends Row {
  readonly description: string | null;
  readonly parent_region_id: string | null;
}

export interface Service extends Row {
  readonly name: string;
  readonly type: string;
  readonly enabled: boolean;
}

export interface Endpoint extends Row {
  readonly service_id: string;
  readonly interface: string;
  readonly region_id: string | null;
  /** The sandbox's own services have a path alone, which follows the address that the client used. */
  readonly url: string;
  readonly enabled: boolean;
}

/** A trust or an application credential: it gives its holder some of a user's roles on a project. */
export interface Delegation extends Row {
  readonly project_id: string;
  readonly role_ids: readonly string[];
  readonly expires_at: string | null;
}

export interface Trust extends Delegation {
  readonly trustor_user_id: string;
  readonly trustee_user_id: string;
  readonly impersonation: boolean;
  readonly allow_redelegation: boolean;
}

export interface ApplicationCredential extends Delegation {
  readonly name: string;
  readonly description: string | null;
  readonly user_id: string;
  readonly secret: string;
  readonly unrestricted: boolean;
}

export interface Credential extends Row {
  readonly user_id: string;
  readonly type: string;
  readonly blob: string;
}

function keystoneTable<T extends Row>(noun: string): TableOf<T> {
  return defineTable<T>(`keystone.${noun}`, { missing: (id) => notFound(`Could not find ${noun}: ${id}.`) });
}

export const domains = keystoneTable<Domain>('domain');
export const projects = keystoneTable<Project>('project');
export const users = keystoneTable<User>('user');
export const groups = keystoneTable<Group>('group');
export const memberships = keystoneTable<Membership>('membership');
export const roles = keystoneTable<Role>('role');
export const assignments = keystoneTable<Assignment>('assignment');
export const regions = keystoneTable<Region>('region');
export const services = keystoneTable<Service>('service');
export const endpoints = keystoneTable<Endpoint>('endpoint');
export const trusts = keystoneTable<Trust>('trust');
export const applicationCredentials = keystoneTable<ApplicationCredential>('application_credential');
export const credentials = keystoneTable<Credential>('credential');
