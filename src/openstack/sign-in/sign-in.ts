import type { Clock } from '../../runtime/clock.ts';
import { isJsonObject, parseJson } from '../../runtime/json.ts';
import { once } from '../../runtime/promises.ts';
import type { HttpReply } from '../../runtime/transport.ts';
import {
  type Auth,
  describeAuth,
  type Factor,
  type OidcGrant,
  type Prompter,
  type Reference,
  type Scope,
  type TokenDetails,
} from '../auth.ts';
import type { Guard } from '../cloud.ts';
import type { CloudConfig } from '../config.ts';
import { CloudError, CredentialError, hasStatus } from '../errors.ts';
import type { Sender } from '../http/sender.ts';
import { SecretPrompts } from './secret-prompts.ts';

export interface IssuedToken {
  readonly id: string;
  readonly details: TokenDetails;
}

interface SignInOptions {
  readonly config: CloudConfig;
  readonly sender: Sender;
  readonly clock: Clock;
  readonly guard: Guard;
  readonly prompter?: Prompter;
}

/** The entries of a token request's `identity`, by method. */
type Proofs = Record<string, object>;

/** Turns the configured credentials into a Keystone token. */
export class SignIn {
  readonly #options: SignInOptions;
  readonly #prompts: SecretPrompts;
  #oidcToken: (() => Promise<() => Promise<string>>) | undefined;
  #hasSucceeded = false;

  constructor(options: SignInOptions) {
    this.#options = options;
    this.#prompts = new SecretPrompts(options.prompter);
  }

  /** Throws unless these credentials could give a second token. */
  checkRepeatable(): void {
    const { kind } = this.#options.config.auth;
    const problem = 'the token has expired or was revoked';
    if (kind === 'totp') throw new CredentialError(`${problem}, and a passcode works only once: supply a new one`);
    if (kind === 'token' || kind === 'validated')
      throw new CredentialError(`${problem}, and a token cannot be renewed: supply a new one`);
  }

  async run(): Promise<IssuedToken> {
    const { auth, authUrl } = this.#options.config;
    try {
      const token = await this.#tokenFor(auth);
      this.#hasSucceeded = true;
      return token;
    } catch (error) {
      // Once the address has worked, a reply from something else is an outage and not a wrong setting.
      const isForeign = error instanceof CloudError && error.details.foreignStatus !== undefined;
      if (isForeign && !this.#hasSucceeded) throw this.#notKeystone(error.reason);
      if (!hasStatus(error, 400, 401, 403, 404, 405)) throw error;
      const advice =
        error.type === 'MissingAuthMethods'
          ? '. Set auth_type to v3multifactor, and auth_methods to those methods, such as "v3password,v3totp"'
          : '';
      throw new CredentialError(`Keystone at ${authUrl} refused ${describeAuth(auth)}: ${error.reason}${advice}`);
    }
  }

  async #tokenFor(auth: Auth): Promise<IssuedToken> {
    switch (auth.kind) {
      case 'validated':
        return { id: auth.token, details: auth.details };
      case 'token':
        return this.#adopt(auth);
      case 'oidc':
        return this.#issue({ token: { id: await this.#federatedToken(auth) } }, auth.scope);
      case 'totp': {
        const proofs: Proofs = {};
        for (const factor of auth.others) Object.assign(proofs, await this.#proofOf(factor));
        // The passcode is asked for last, because it is valid only briefly.
        const passcode = auth.passcode ?? (await this.#prompts.ask('Passcode', auth.user.name ?? auth.user.id));
        return this.#issue({ ...proofs, totp: { user: { ...auth.user, passcode } } }, auth.scope);
      }
      default:
        return this.#issue(await this.#proofOf(auth), 'scope' in auth ? auth.scope : undefined);
    }
  }

  async #proofOf(factor: Factor): Promise<Proofs> {
    if (factor.kind === 'token') return { token: { id: factor.token } };
    if (factor.kind === 'password') {
      const password = factor.password ?? (await this.#prompts.ask('Password', factor.user.name ?? factor.user.id));
      return { password: { user: { ...factor.user, password } } };
    }
    const { kind: _kind, ...credential } = factor;
    return { application_credential: credential };
  }

  /** A token that already has the wanted scope is used as it is: some kinds cannot be exchanged. */
  async #adopt({ token, scope }: Auth & { kind: 'token' }): Promise<IssuedToken> {
    const headers = { 'x-auth-token': token, 'x-subject-token': token };
    const details = this.#detailsIn(await this.#askKeystone('GET', '/auth/tokens', headers));
    return hasScope(details, scope) ? { id: token, details } : this.#issue({ token: { id: token } }, scope);
  }

  /** The unscoped token that Keystone gives for the identity provider's. */
  async #federatedToken({ identityProvider, protocol, grant }: Auth & { kind: 'oidc' }): Promise<string> {
    const bearer = grant.flow === 'access-token' ? grant.token : await this.#providerToken(grant);
    const [provider, name] = [identityProvider, protocol].map(encodeURIComponent);
    const path = `/OS-FEDERATION/identity_providers/${provider}/protocols/${name}/auth`;
    return this.#tokenIn(await this.#askKeystone('POST', path, { authorization: `Bearer ${bearer}` })).id;
  }

  async #providerToken(grant: OidcGrant): Promise<string> {
    this.#oidcToken ??= once(async () => {
      const { oidcTokenSource } = await this.#options.clock.during(import('./oidc.ts'));
      return oidcTokenSource(grant, { ...this.#options, prompts: this.#prompts });
    });
    return (await this.#oidcToken())();
  }

  async #issue(proofs: Proofs, scope: Scope | undefined): Promise<IssuedToken> {
    const auth = {
      identity: { methods: Object.keys(proofs), ...proofs },
      scope: scope && 'trustId' in scope ? { 'OS-TRUST:trust': { id: scope.trustId } } : scope,
    };
    const headers = { 'content-type': 'application/json' };
    const token = this.#tokenIn(await this.#askKeystone('POST', '/auth/tokens', headers, { auth }));
    if (token.details.project || token.details.catalog?.length) return token;
    throw new CredentialError(
      `${describeAuth(this.#options.config.auth)} is valid, but for no project: set project_name or OS_PROJECT_NAME`,
    );
  }

  #askKeystone(
    method: 'GET' | 'POST',
    path: string,
    headers: Record<string, string>,
    body?: object,
  ): Promise<HttpReply> {
    const { sender, guard, config } = this.#options;
    return sender.send({
      service: 'keystone',
      guard,
      method,
      url: config.authUrl + path,
      headers: { accept: 'application/json', 'user-agent': 'brazier', ...headers },
      body: body && JSON.stringify(body),
      repeatable: true,
    });
  }

  #tokenIn(reply: HttpReply): IssuedToken {
    const id = reply.headers['x-subject-token'];
    if (!id) throw this.#notKeystone();
    return { id, details: this.#detailsIn(reply) };
  }

  #detailsIn(reply: HttpReply): TokenDetails {
    const body = parseJson(reply.body);
    const token = isJsonObject(body) ? body.token : undefined;
    if (isJsonObject(token) && token.user) return token as unknown as TokenDetails;
    throw this.#notKeystone();
  }

  #notKeystone(evidence = 'its reply holds no token'): CredentialError {
    const { authUrl } = this.#options.config;
    return new CredentialError(`${authUrl} does not answer as Keystone does: check auth_url (${evidence})`);
  }
}

const isSame = (wanted: Reference | undefined, actual: Reference | undefined): boolean =>
  !wanted ||
  (wanted.id ? wanted.id === actual?.id : wanted.name === actual?.name && isSame(wanted.domain, actual?.domain));

function hasScope({ project }: TokenDetails, scope: Scope | undefined): boolean {
  return project !== undefined && (!scope || ('project' in scope && isSame(scope.project, project)));
}
