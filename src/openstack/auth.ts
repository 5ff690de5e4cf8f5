/** A user, project or domain, as Keystone's requests name one. */
export interface Reference {
  readonly id?: string;
  readonly name?: string;
  readonly domain?: Reference;
}

export type Scope =
  | { readonly project: Reference }
  | { readonly domain: Reference }
  | { readonly system: { readonly all: true } }
  | { readonly trustId: string };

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

/** A client that is registered with an OpenID Connect provider. */
export interface OidcClient {
  readonly id: string;
  readonly secret?: string;
  readonly scope: string;
  readonly discoveryUrl?: string;
  readonly tokenUrl?: string;
  readonly deviceUrl?: string;
  /** The field of the provider's reply that Keystone is given: `access_token` or `id_token`. */
  readonly tokenField: string;
}

/** How a token is obtained from an OpenID Connect provider. */
export type OidcGrant = { readonly client: OidcClient } & (
  | { readonly flow: 'client-credentials' }
  | { readonly flow: 'password'; readonly username: string; readonly password?: string; readonly otpField?: string }
  | { readonly flow: 'authorization-code'; readonly code: string; readonly redirectUri?: string }
  | { readonly flow: 'device'; readonly codeChallengeMethod?: string }
);

/** A password or passcode that is left out is asked for. Without a scope, the user's default project is meant. */
export type Auth =
  | { readonly kind: 'password'; readonly user: Reference; readonly password?: string; readonly scope?: Scope }
  | {
      readonly kind: 'totp';
      readonly user: Reference;
      readonly passcode?: string;
      /** The other factors, which are sent in the same request. */
      readonly others: readonly Factor[];
      readonly scope?: Scope;
    }
  | {
      readonly kind: 'application-credential';
      readonly id?: string;
      readonly name?: string;
      readonly user?: Reference;
      readonly secret: string;
    }
  | {
      readonly kind: 'oidc';
      readonly identityProvider: string;
      readonly protocol: string;
      readonly grant: OidcGrant | { readonly flow: 'access-token'; readonly token: string };
      readonly scope?: Scope;
    }
  | { readonly kind: 'token'; readonly token: string; readonly scope?: Scope }
  | { readonly kind: 'validated'; readonly token: string; readonly details: TokenDetails };

/** Credentials that Keystone checks itself, and that need no passcode. */
export type Factor = Auth & { readonly kind: 'password' | 'token' | 'application-credential' };

/** The person who is signing in. */
export interface Prompter {
  /** Reads a line without showing it. Absent if there is no terminal. */
  readonly askSecret?: (question: string) => Promise<string | undefined>;
  tell(message: string): void;
}

/** True if the same credentials give a new token at any time, with nobody present. */
export function isRenewable(auth: Auth): boolean {
  if (auth.kind !== 'oidc') return auth.kind === 'password' || auth.kind === 'application-credential';
  const { grant } = auth;
  return grant.flow === 'client-credentials' || (grant.flow === 'password' && !grant.otpField);
}

function describeScope(scope: Scope | undefined): string {
  if (!scope) return '';
  if ('trustId' in scope) return ` with trust ${scope.trustId}`;
  if ('system' in scope) return ' for the system';
  const [kind, target] = 'project' in scope ? ['project', scope.project] : ['domain', scope.domain];
  return ` for ${kind} ${target.name ?? target.id}`;
}

/** Names the credentials in a message, without their secret. */
export function describeAuth(auth: Auth): string {
  if (auth.kind === 'application-credential') return `application credential ${auth.id ?? auth.name}`;
  if (auth.kind === 'token' || auth.kind === 'validated') return 'the token';
  if (auth.kind === 'oidc') return `the sign-in through ${auth.identityProvider}${describeScope(auth.scope)}`;
  const secrets = auth.kind === 'totp' ? [...auth.others.map(({ kind }) => kind), 'passcode'] : ['password'];
  return `the ${secrets.join(' and ')} of user ${auth.user.name ?? auth.user.id}${describeScope(auth.scope)}`;
}
