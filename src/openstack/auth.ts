import type { Settings } from './settings.ts';

/** A user, project or domain, as Keystone's requests name one. */
export interface Reference {
  readonly id?: string;
  readonly name?: string;
  readonly domain?: Reference;
}

export type Scope = { readonly project: Reference } | { readonly domain: Reference } | { readonly trustId: string };

export interface CatalogEntry {
  readonly type: string;
  readonly endpoints: readonly {
    readonly interface: string;
    readonly url: string;
    readonly region?: string | null;
    readonly region_id?: string | null;
  }[];
}

/** What Keystone's replies hold under `token`. */
export interface TokenDetails {
  readonly issued_at?: string;
  readonly expires_at: string;
  readonly user: Reference;
  readonly project?: Reference;
  readonly roles?: readonly Reference[];
  readonly catalog?: readonly CatalogEntry[];
}

export type Auth =
  /** Without a scope, the user's default project is meant. */
  | { readonly kind: 'password'; readonly user: Reference; readonly password: string; readonly scope?: Scope }
  | {
      readonly kind: 'application-credential';
      readonly id?: string;
      readonly name?: string;
      readonly user?: Reference;
      readonly secret: string;
    }
  | { readonly kind: 'token'; readonly token: string; readonly scope?: Scope }
  | { readonly kind: 'validated'; readonly token: string; readonly details: TokenDetails };

export function authFromSettings(settings: Settings): Auth {
  const type = settings.text('auth_type')?.replace(/^v3/, '') ?? impliedType(settings);
  if (type === 'password') {
    const user = userOf(settings);
    return { kind: 'password', user, password: settings.required('password'), scope: scopeOf(settings) };
  }
  if (type === 'token') return { kind: 'token', token: settings.required('token'), scope: scopeOf(settings) };
  if (type === 'applicationcredential') {
    const [id, name] = [settings.text('application_credential_id'), settings.text('application_credential_name')];
    if (!id && !name) throw settings.missing('application_credential_id');
    const secret = settings.required('application_credential_secret');
    return { kind: 'application-credential', secret, ...(id ? { id } : { name, user: userOf(settings) }) };
  }
  throw settings.invalid(
    'auth_type',
    `is "${settings.text('auth_type')}", which is not supported; use password, v3applicationcredential or token`,
  );
}

/** The body of `POST /auth/tokens`. */
export function tokenRequest(auth: Exclude<Auth, { kind: 'validated' }>): object {
  if (auth.kind === 'application-credential') {
    const { kind: _kind, ...credential } = auth;
    return { auth: { identity: { methods: ['application_credential'], application_credential: credential } } };
  }
  const identity =
    auth.kind === 'password'
      ? { methods: ['password'], password: { user: { ...auth.user, password: auth.password } } }
      : { methods: ['token'], token: { id: auth.token } };
  const scope = auth.scope && 'trustId' in auth.scope ? { 'OS-TRUST:trust': { id: auth.scope.trustId } } : auth.scope;
  return { auth: { identity, scope } };
}

/** Names the credentials in a message, without their secret. */
export function describeAuth(auth: Auth): string {
  if (auth.kind === 'application-credential') return `application credential ${auth.id ?? auth.name}`;
  if (auth.kind !== 'password') return 'the token';
  const { user, scope } = auth;
  const [kind, target] = Object.entries(scope ?? {})[0] ?? [];
  const within =
    typeof target === 'string' ? ` with trust ${target}` : target && ` for ${kind} ${target.name ?? target.id}`;
  return `the password of user ${user.name ?? user.id}${within ?? ''}`;
}

function impliedType(settings: Settings): string {
  if (settings.text('password')) return 'password';
  if (settings.text('application_credential_secret')) return 'applicationcredential';
  return settings.text('token') ? 'token' : 'password';
}

function namedBy(settings: Settings, prefix: string): Reference | undefined {
  const [id, name] = [settings.text(`${prefix}_id`), settings.text(`${prefix}_name`)];
  if (id) return { id };
  return name ? { name } : undefined;
}

const domainOf = (settings: Settings, owner: 'user' | 'project'): Reference =>
  namedBy(settings, `${owner}_domain`) ??
  namedBy(settings, 'domain') ??
  namedBy(settings, 'default_domain') ?? { id: 'default' };

function userOf(settings: Settings): Reference {
  const id = settings.text('user_id');
  return id ? { id } : { name: settings.required('username'), domain: domainOf(settings, 'user') };
}

function scopeOf(settings: Settings): Scope | undefined {
  const trustId = settings.text('trust_id');
  if (trustId) return { trustId };
  const project = namedBy(settings, 'project');
  if (project) return { project: project.id ? project : { ...project, domain: domainOf(settings, 'project') } };
  const domain = namedBy(settings, 'domain');
  return domain && { domain };
}
