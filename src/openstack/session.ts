import { type Clock, steadyClock } from '../runtime/clock.ts';
import type { HttpReply } from '../runtime/transport.ts';
import { type Auth, describeAuth, type Reference, type Scope, type TokenDetails, tokenRequest } from './auth.ts';
import type { Guard } from './cloud.ts';
import type { CloudConfig } from './config.ts';
import { CloudError, CredentialError, hasStatus, isOutage } from './errors.ts';
import { RequestTracker } from './guard.ts';
import type { Sender } from './http/sender.ts';

export interface Token {
  readonly id: string;
  readonly details: TokenDetails;
  /** By our clock, which need not agree with Keystone's. */
  readonly renewAt: number;
}

const RENEWAL_MARGIN = 5 * 60_000;

/** Keeps one valid token for all requests. */
export class Session {
  readonly #config: CloudConfig;
  readonly #sender: Sender;
  readonly #clock: Clock;
  readonly #requests = new RequestTracker();
  #token: Token | undefined;
  #hasSignedIn = false;
  #signingIn: Promise<Token> | undefined;

  constructor(config: CloudConfig, sender: Sender, clock: Clock) {
    this.#config = config;
    this.#sender = sender;
    this.#clock = steadyClock(clock);
  }

  async token(guard: Guard): Promise<Token> {
    const held = this.#token;
    if (held && this.#clock.now() < held.renewAt) return held;
    return this.#requests.waitFor(this.#renewed(), guard);
  }

  async #renewed(): Promise<Token> {
    this.#signingIn ??= this.#signIn().finally(() => {
      this.#signingIn = undefined;
    });
    try {
      this.#token = await this.#signingIn;
      this.#hasSignedIn = true;
      return this.#token;
    } catch (error) {
      // Renewal is early, so the old token may well outlast Keystone's trouble.
      if (this.#token && isOutage(error)) return this.#token;
      throw error;
    }
  }

  /** A token other than the one that a service has just refused. All who were refused share one renewal. */
  async replace(refused: Token, guard: Guard): Promise<Token> {
    const { kind } = this.#config.auth;
    if (kind === 'token' || kind === 'validated') {
      throw new CredentialError(
        'the token has expired or was revoked, and a token cannot be renewed: supply a new one',
      );
    }
    if (this.#token === refused) this.#token = undefined;
    return this.token(guard);
  }

  async #signIn(): Promise<Token> {
    const { auth, authUrl } = this.#config;
    if (auth.kind === 'validated') return { id: auth.token, details: auth.details, renewAt: Infinity };
    try {
      return auth.kind === 'token' ? await this.#adopt(auth) : await this.#issue(auth);
    } catch (error) {
      // Once the address has worked, a reply from something else is an outage and not a wrong setting.
      const isForeign = error instanceof CloudError && error.details.foreignStatus !== undefined;
      if (isForeign && !this.#hasSignedIn) throw this.#notKeystone(error.reason);
      if (!hasStatus(error, 400, 401, 403, 404, 405)) throw error;
      throw new CredentialError(`Keystone at ${authUrl} refused ${describeAuth(auth)}: ${error.reason}`);
    }
  }

  /** A token that already has the wanted scope is used as it is: some kinds cannot be exchanged. */
  async #adopt(auth: Auth & { kind: 'token' }): Promise<Token> {
    const headers = { 'x-auth-token': auth.token, 'x-subject-token': auth.token };
    const details = this.#detailsIn(await this.#askKeystone('GET', headers));
    const token = hasScope(details, auth.scope) ? { id: auth.token, details } : await this.#issue(auth);
    return { ...token, renewAt: Infinity };
  }

  async #issue(auth: Exclude<Auth, { kind: 'validated' }>): Promise<Token> {
    const asked = this.#clock.now();
    const reply = await this.#askKeystone('POST', { 'content-type': 'application/json' }, tokenRequest(auth));
    const details = this.#detailsIn(reply);
    const id = reply.headers['x-subject-token'];
    if (!id) throw this.#notKeystone();
    if (!details.project && !details.catalog?.length) {
      throw new CredentialError(
        `${describeAuth(auth)} is valid, but for no project: set project_name or OS_PROJECT_NAME`,
      );
    }
    const life = Date.parse(details.expires_at) - (details.issued_at ? Date.parse(details.issued_at) : asked);
    return { id, details, renewAt: life > 0 ? asked + life - Math.min(RENEWAL_MARGIN, life / 5) : Infinity };
  }

  #askKeystone(method: 'GET' | 'POST', headers: Record<string, string>, body?: object): Promise<HttpReply> {
    return this.#sender.send({
      service: 'keystone',
      guard: { watch: this.#requests.watch },
      method,
      url: `${this.#config.authUrl}/auth/tokens`,
      headers: { accept: 'application/json', 'user-agent': 'brazier', ...headers },
      body: body && JSON.stringify(body),
      repeatable: true,
    });
  }

  #detailsIn(reply: HttpReply): TokenDetails {
    try {
      const { token } = JSON.parse(reply.body) as { token: TokenDetails };
      if (token.user) return token;
    } catch {
      // Whatever answered, it did not answer as Keystone does.
    }
    throw this.#notKeystone();
  }

  #notKeystone(evidence = 'its reply holds no token'): CredentialError {
    return new CredentialError(
      `${this.#config.authUrl} does not answer as Keystone does: check auth_url (${evidence})`,
    );
  }
}

const isSame = (wanted: Reference | undefined, actual: Reference | undefined): boolean =>
  !wanted ||
  (wanted.id ? wanted.id === actual?.id : wanted.name === actual?.name && isSame(wanted.domain, actual?.domain));

function hasScope({ project }: TokenDetails, scope: Scope | undefined): boolean {
  return project !== undefined && (!scope || ('project' in scope && isSame(scope.project, project)));
}
