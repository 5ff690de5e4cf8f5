import { milliseconds } from '../faults/schema.ts';
import { type Caller, type CloudState, defineTable, type Reply, type Request, type Row } from '../kit/index.ts';
import { catalogFor } from './catalog.ts';
import { applicationCredentials, domains, projects, trusts, users } from './tables.ts';

export interface Token extends Row {
  readonly user_id: string;
  readonly project_id?: string;
  readonly domain_id?: string;
  readonly methods: readonly string[];
  readonly roles: readonly { readonly id: string; readonly name: string }[];
  readonly trust_id?: string;
  readonly application_credential_id?: string;
  readonly issued: number;
  readonly expires: number;
}

export const tokens = defineTable<Token>('keystone.token', { internal: true });

export function validToken(cloud: CloudState, id: string | undefined): Token | undefined {
  const token = id === undefined ? undefined : tokens(cloud).get(id);
  if (!token || token.expires <= cloud.now()) return undefined;
  const { user_id, project_id, trust_id, application_credential_id: credential } = token;
  const stands =
    users(cloud).get(user_id)?.enabled &&
    (!project_id || projects(cloud).get(project_id)?.enabled) &&
    (!trust_id || trusts(cloud).get(trust_id)) &&
    (!credential || applicationCredentials(cloud).get(credential));
  return stands ? token : undefined;
}

/** The token that the request was made with. */
export const tokenOf = ({ cloud, headers }: Request): Token => tokens(cloud).require(headers['x-auth-token'] ?? '');

export function callerOf(cloud: CloudState, id: string | undefined): Caller | undefined {
  const token = validToken(cloud, id);
  if (!token) return undefined;
  const roles = token.roles.map(({ name }) => name);
  return { userId: token.user_id, projectId: token.project_id ?? '', roles, admin: roles.includes('admin') };
}

export type Claims = Omit<Token, 'id' | 'issued' | 'expires'> & { readonly expires?: number };

export function issueToken(cloud: CloudState, claims: Claims): Token {
  const issued = cloud.now();
  for (const { id, expires } of tokens(cloud).all()) if (expires <= issued) tokens(cloud).delete(id);
  const lifetime = milliseconds(cloud.faults.settings.tokenLifetime ?? '1h');
  return tokens(cloud).put({
    ...claims,
    id: `gAAAAA${cloud.random.hex(48)}`,
    roles: claims.roles.map(({ id, name }) => ({ id, name })),
    issued,
    expires: Math.min(issued + lifetime, claims.expires ?? Number.POSITIVE_INFINITY),
  });
}

export function revokeTokensOf(cloud: CloudState, userId: string): void {
  for (const { id } of tokens(cloud).where('user_id', userId)) tokens(cloud).delete(id);
}

const timeText = (time: number): string => new Date(time).toISOString().replace('Z', '000Z');

export function tokenReply({ cloud, query }: Request, token: Token, status: number): Reply {
  const domainOf = (id: string): object => ({ id, name: domains(cloud).get(id)?.name });
  const user = users(cloud).require(token.user_id);
  const project = projects(cloud).get(token.project_id ?? '');
  const trust = trusts(cloud).get(token.trust_id ?? '');
  const credential = applicationCredentials(cloud).get(token.application_credential_id ?? '');
  const scoped = project !== undefined || token.domain_id !== undefined;
  const view = {
    methods: token.methods,
    user: { id: user.id, name: user.name, domain: domainOf(user.domain_id), password_expires_at: null },
    audit_ids: [token.id.slice(-8)],
    issued_at: timeText(token.issued),
    expires_at: timeText(token.expires),
    project: project && { id: project.id, name: project.name, domain: domainOf(project.domain_id) },
    is_domain: project && false,
    domain: token.domain_id && domainOf(token.domain_id),
    roles: scoped ? token.roles : undefined,
    catalog: scoped && !query.has('nocatalog') ? catalogFor(cloud, project?.id) : undefined,
    application_credential: credential && {
      id: credential.id,
      name: credential.name,
      restricted: !credential.unrestricted,
    },
    'OS-TRUST:trust': trust && {
      id: trust.id,
      impersonation: trust.impersonation,
      trustor_user: { id: trust.trustor_user_id },
      trustee_user: { id: trust.trustee_user_id },
    },
  };
  return { status, headers: { 'x-subject-token': token.id }, body: { token: view } };
}
