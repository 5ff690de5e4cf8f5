import {
  badRequest,
  bodyOf,
  type CloudState,
  forbidden,
  noContent,
  notFound,
  ok,
  type Reply,
  type Request,
  type Route,
  route,
  type Table,
  unauthorized,
} from '../kit/index.ts';
import { catalogFor } from './catalog.ts';
import { rolesOn, withImpliedRoles } from './grants.ts';
import {
  applicationCredentials,
  credentials,
  type Delegation,
  type Domain,
  domains,
  type Project,
  projects,
  trusts,
  type User,
  users,
} from './tables.ts';
import { type Claims, issueToken, type Token, tokenReply, tokens, validToken } from './tokens.ts';
import { PASSCODE_PERIOD, passcodeAt } from './totp.ts';

interface Reference {
  readonly id?: string;
  readonly name?: string;
  readonly domain?: Reference;
}

interface Scope {
  readonly project?: Reference;
  readonly domain?: Reference;
  readonly 'OS-TRUST:trust'?: Reference;
}

interface AuthBody {
  readonly identity?: {
    readonly methods?: readonly string[];
    readonly password?: { readonly user?: Reference & { readonly password?: string } };
    readonly totp?: { readonly user?: Reference & { readonly passcode?: string } };
    readonly token?: Reference;
    readonly application_credential?: Reference & { readonly secret?: string; readonly user?: Reference };
  };
  readonly scope?: Scope;
}

type VerifiedIdentity = Omit<Claims, 'roles'>;

function findDomain(cloud: CloudState, { id, name }: Reference): Domain | undefined {
  if (id !== undefined) return domains(cloud).get(id);
  return domains(cloud)
    .all()
    .find((domain) => domain.name.toLowerCase() === String(name).toLowerCase());
}

function findEnabled<T extends User | Project>(cloud: CloudState, table: Table<T>, reference: Reference = {}): T {
  const { id, name, domain } = reference;
  if (id === undefined && !domain) throw badRequest('Expecting to find an id, or a name and a domain.');
  const domainId = domain && findDomain(cloud, domain)?.id;
  const found = id === undefined ? table.where('name', name).find((row) => row.domain_id === domainId) : table.get(id);
  if (!found?.enabled || !domains(cloud).get(found.domain_id)?.enabled) throw unauthorized();
  return found;
}

type Identity = NonNullable<AuthBody['identity']>;

function prove(cloud: CloudState, identity: Identity = {}): VerifiedIdentity {
  const proofs = (identity.methods ?? []).map((method) => proveBy(cloud, identity, method));
  const [first] = proofs;
  if (!first) throw badRequest("Invalid input for field/attribute identity: 'methods' is required.");
  if (proofs.some(({ user_id }) => user_id !== first.user_id)) throw unauthorized();
  return Object.assign({}, ...proofs, { methods: proofs.flatMap(({ methods }) => methods) });
}

function proveBy(cloud: CloudState, identity: Identity, method: string): VerifiedIdentity {
  if (method === 'totp') {
    const user = findEnabled(cloud, users(cloud), identity.totp?.user);
    const accepted = credentials(cloud)
      .where('user_id', user.id)
      .filter(({ type }) => type === 'totp')
      .flatMap(({ blob }) => [0, PASSCODE_PERIOD].map((age) => passcodeAt(blob, cloud.now() - age)));
    if (!accepted.includes(String(identity.totp?.user?.passcode))) throw unauthorized('Invalid TOTP passcode');
    return { user_id: user.id, methods: [method] };
  }
  if (method === 'password') {
    const given = identity.password?.user;
    const user = findEnabled(cloud, users(cloud), given);
    if (!user.password || user.password !== given?.password) throw unauthorized();
    return { user_id: user.id, methods: [method] };
  }
  if (method === 'token') {
    const token = validToken(cloud, identity.token?.id);
    if (!token) throw notFound('Could not recognize Fernet token');
    if (token.trust_id) throw forbidden('Using trust-scoped token to create another token.');
    const { user_id, expires, application_credential_id } = token;
    return { user_id, expires, application_credential_id, methods: [...new Set([method, ...token.methods])] };
  }
  if (method !== 'application_credential') throw unauthorized('Attempted to authenticate with an unsupported method.');
  const { id, name, user, secret } = identity.application_credential ?? {};
  const owned = (): string | undefined =>
    applicationCredentials(cloud)
      .where('user_id', findEnabled(cloud, users(cloud), user).id)
      .find((credential) => credential.name === name)?.id;
  const credential = applicationCredentials(cloud).require(id ?? owned() ?? String(name));
  if (credential.secret !== secret) throw unauthorized();
  return { user_id: credential.user_id, application_credential_id: credential.id, methods: [method] };
}

/** A trust or application credential works only while the user who made it still has all its roles. */
function delegated(cloud: CloudState, proof: VerifiedIdentity, giverId: string, delegation: Delegation): Claims {
  const { project_id, role_ids, expires_at } = delegation;
  const ends = expires_at ? Date.parse(expires_at.replace(/Z?$/, 'Z')) : Number.POSITIVE_INFINITY;
  const held = rolesOn(cloud, findEnabled(cloud, users(cloud), { id: giverId }).id, project_id);
  if (ends <= cloud.now()) throw unauthorized();
  if (!role_ids.every((id) => held.some((role) => role.id === id))) throw forbidden('Trustee has no delegated roles.');
  const expires = Math.min(ends, proof.expires ?? ends);
  return { ...proof, project_id, roles: withImpliedRoles(cloud, role_ids), expires };
}

export function scopeClaims(cloud: CloudState, proof: VerifiedIdentity, scope: Scope = {}): Claims {
  if (proof.application_credential_id) {
    if (Object.keys(scope).length > 0) throw unauthorized('Application credentials cannot request a scope.');
    const credential = applicationCredentials(cloud).require(proof.application_credential_id);
    return delegated(cloud, proof, credential.user_id, credential);
  }
  if (scope['OS-TRUST:trust']) {
    const trust = trusts(cloud).require(String(scope['OS-TRUST:trust'].id));
    if (trust.trustee_user_id !== proof.user_id) throw forbidden('User is not a trustee.');
    const user_id = trust.impersonation ? trust.trustor_user_id : trust.trustee_user_id;
    return delegated(cloud, { ...proof, user_id, trust_id: trust.id }, trust.trustor_user_id, trust);
  }
  if (!scope.project && !scope.domain) {
    const project_id = users(cloud).require(proof.user_id).default_project_id ?? '';
    const roles = rolesOn(cloud, proof.user_id, project_id);
    return roles.length > 0 ? { ...proof, project_id, roles } : { ...proof, roles };
  }
  const target = scope.domain ? findDomain(cloud, scope.domain) : findEnabled(cloud, projects(cloud), scope.project);
  const roles = target?.enabled ? rolesOn(cloud, proof.user_id, target.id) : [];
  if (!target || roles.length === 0) throw unauthorized();
  return { ...proof, [scope.domain ? 'domain_id' : 'project_id']: target.id, roles };
}

function signIn(request: Request): Reply {
  const { identity, scope } = bodyOf<AuthBody>(request, 'auth');
  const { cloud } = request;
  const proof = prove(cloud, identity);
  const { multi_factor_auth_enabled, multi_factor_auth_rules: rules = [] } =
    users(cloud).get(proof.user_id)?.options ?? {};
  const isMet = (rule: readonly string[]): boolean => rule.every((method) => proof.methods.includes(method));
  if (multi_factor_auth_enabled && rules.length > 0 && !proof.application_credential_id && !rules.some(isMet))
    return { status: 401, body: { receipt: { methods: proof.methods }, required_auth_methods: rules } };
  const claims = scopeClaims(cloud, proof, typeof scope === 'object' && scope ? scope : undefined);
  return tokenReply(request, issueToken(cloud, claims), 201);
}

function subjectToken({ cloud, caller, headers }: Request): Token {
  const token = validToken(cloud, headers['x-subject-token']);
  if (!token) throw notFound('Failed to validate token');
  if (caller.admin || caller.roles.includes('service') || caller.userId === token.user_id) return token;
  throw forbidden('You are not authorized to perform the requested action: identity:validate_token.');
}

const validate = (request: Request): Reply => tokenReply(request, subjectToken(request), 200);

export const authRoutes: Route[] = [
  route('issueToken', 'POST /auth/tokens', signIn, { open: true }),
  route('validateToken', 'GET /auth/tokens', validate),
  route('checkToken', 'HEAD /auth/tokens', validate),
  route('revokeToken', 'DELETE /auth/tokens', (request) => {
    tokens(request.cloud).delete(subjectToken(request).id);
    return noContent;
  }),
  route('getCatalog', 'GET /auth/catalog', ({ cloud, caller }) => ok({ catalog: catalogFor(cloud, caller.projectId) })),
];
