import type { Auth, Factor, OidcClient, Reference, Scope } from '../auth.ts';
import type { Settings } from '../settings.ts';

type OidcAuth = Auth & { kind: 'oidc' };

const FACTORS: Readonly<Record<string, (settings: Settings) => Factor>> = {
  password: (settings) => ({
    kind: 'password',
    user: userOf(settings),
    password: settings.secret('password'),
    scope: scopeOf(settings),
  }),
  token: (settings) => ({ kind: 'token', token: settings.required('token'), scope: scopeOf(settings) }),
  applicationcredential(settings) {
    const [id, name] = [settings.text('application_credential_id'), settings.text('application_credential_name')];
    if (!id && !name) throw settings.missing('application_credential_id');
    const secret = settings.required('application_credential_secret');
    return { kind: 'application-credential', secret, ...(id ? { id } : { name, user: userOf(settings) }) };
  },
};

const oidc =
  (grantOf: (settings: Settings) => OidcAuth['grant']) =>
  (settings: Settings): OidcAuth => ({
    kind: 'oidc',
    identityProvider: settings.required('identity_provider'),
    protocol: settings.required('protocol'),
    grant: grantOf(settings),
    scope: scopeOf(settings),
  });

/** By `auth_type`, without its `v3`. */
const AUTH_TYPES: Readonly<Record<string, (settings: Settings) => Auth>> = {
  ...FACTORS,
  totp: (settings) => withPasscode(settings, []),
  multifactor,
  // Keystone's OAuth 2.0 clients are application credentials.
  oauth2clientcredential: (settings) => ({
    kind: 'application-credential',
    id: settings.required('oauth2_client_id'),
    secret: settings.required('oauth2_client_secret'),
  }),
  oidcaccesstoken: oidc((settings) => ({ flow: 'access-token', token: settings.required('access_token') })),
  oidcclientcredentials: oidc((settings) => ({ flow: 'client-credentials', client: clientOf(settings) })),
  oidcpassword: oidc((settings) => ({
    flow: 'password',
    client: clientOf(settings),
    username: settings.required('username'),
    password: settings.secret('password'),
    otpField: settings.text('idp_otp_key'),
  })),
  oidcauthcode: oidc((settings) => ({
    flow: 'authorization-code',
    client: clientOf(settings),
    code: settings.required('code'),
    redirectUri: settings.text('redirect_uri'),
  })),
  oidcdeviceauthz: oidc((settings) => {
    const [client, codeChallengeMethod] = [clientOf(settings), settings.text('code_challenge_method')];
    if (!client.discoveryUrl && !client.deviceUrl) throw settings.missing('device_authorization_endpoint');
    if (codeChallengeMethod && !['S256', 'plain'].includes(codeChallengeMethod))
      throw settings.invalid('code_challenge_method', 'must be S256 or plain');
    return { flow: 'device', client, codeChallengeMethod };
  }),
};

const withoutVersion = (type: string): string => type.replace(/^v3/, '');

/** Throws `CredentialError`. */
export function authFromSettings(settings: Settings): Auth {
  const given = settings.text('auth_type');
  const type = given === undefined ? impliedType(settings) : withoutVersion(given);
  const read = Object.hasOwn(AUTH_TYPES, type) && AUTH_TYPES[type];
  if (read) return read(settings);
  const problem = type.includes('kerb')
    ? 'and Brazier cannot use Kerberos'
    : `which is not supported. Brazier has v3${Object.keys(AUTH_TYPES).join(', v3')}`;
  throw settings.invalid(
    'auth_type',
    `is "${given}", ${problem}. Sign in once with the openstack command, and give Brazier an application credential ` +
      '("openstack application credential create brazier") or a token ("openstack token issue", with auth_type: token)',
  );
}

function impliedType(settings: Settings): string {
  if (settings.text('password')) return settings.text('passcode') ? 'multifactor' : 'password';
  if (settings.text('application_credential_secret')) return 'applicationcredential';
  return settings.text('token') ? 'token' : 'password';
}

function multifactor(settings: Settings): Auth {
  const methods = (settings.list('auth_methods') ?? ['password', 'totp']).map(withoutVersion);
  const others = methods
    .filter((method) => method !== 'totp')
    .map((method) => {
      const read = Object.hasOwn(FACTORS, method) && FACTORS[method];
      if (read) return read(settings);
      throw settings.invalid('auth_methods', 'may list only v3totp, v3password, v3token and v3applicationcredential');
    });
  if (methods.includes('totp')) return withPasscode(settings, others);
  if (others[0] && others.length === 1) return others[0];
  throw settings.invalid('auth_methods', 'must list one method, or v3totp and others');
}

function withPasscode(settings: Settings, others: readonly Factor[]): Auth {
  const passcode = settings.secret('passcode');
  return { kind: 'totp', user: userOf(settings), passcode, others, scope: scopeOf(settings) };
}

function clientOf(settings: Settings): OidcClient {
  const [discoveryUrl, tokenUrl] = [settings.url('discovery_endpoint'), settings.url('access_token_endpoint')];
  if (!discoveryUrl && !tokenUrl) throw settings.missing('discovery_endpoint');
  return {
    id: settings.required('client_id'),
    secret: settings.text('client_secret'),
    scope: settings.text('openid_scope') ?? 'openid profile',
    discoveryUrl,
    tokenUrl,
    deviceUrl: settings.url('device_authorization_endpoint'),
    tokenField: settings.text('access_token_type') ?? 'access_token',
  };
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
  if (settings.text('system_scope')) return { system: { all: true } };
  const domain = namedBy(settings, 'domain');
  return domain && { domain };
}
