import { createHash } from 'node:crypto';
import type { TokenDetails } from '../../openstack/auth.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import { hasStatus } from '../../openstack/errors.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { SignedRequest } from '../../runtime/ec2-signature.ts';
import { ExpiringCache } from './expiring-cache.ts';
import type { ServiceUser } from './service-user.ts';

interface FullTokenDetails extends TokenDetails {
  /** Only where the cloud names one project as the administrators'. */
  readonly is_admin_project?: boolean;
  readonly 'OS-TRUST:trust'?: { readonly id: string; readonly trustee_user: { readonly id: string } };
}

export interface ValidToken {
  readonly id: string;
  readonly details: FullTokenDetails;
  /** A session that uses this token. */
  readonly cloud: Cloud;
}

const CAPACITY = 2000;
const PLAUSIBLE_TOKEN = /^[\x21-\x7e]{1,8192}$/;

/** Keystone looks for `Authorization` and `X-Amz-Date` under exactly these spellings. */
const capitalized = (headers: SignedRequest['headers'] = {}): SignedRequest['headers'] =>
  Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()), value]),
  );

/** Validates tokens with Keystone. Results are cached, and concurrent requests with one token share one call. */
export class TokenValidator {
  readonly #service: ServiceUser;
  readonly #clock: Clock;
  readonly #cacheMilliseconds: number;
  readonly #valid: ExpiringCache<ValidToken>;
  readonly #pending = new Map<string, Promise<ValidToken | undefined>>();

  constructor(service: ServiceUser, clock: Clock, cacheMilliseconds: number) {
    this.#service = service;
    this.#clock = clock;
    this.#cacheMilliseconds = cacheMilliseconds;
    this.#valid = new ExpiringCache(clock, CAPACITY);
  }

  /** `undefined` if Keystone does not know the token. Throws if Keystone cannot be asked. */
  async validate(token: string, { fresh = false } = {}): Promise<ValidToken | undefined> {
    if (!PLAUSIBLE_TOKEN.test(token)) return undefined;
    const key = createHash('sha256').update(token).digest('base64');
    if (fresh) this.#valid.delete(key);
    const known = this.#valid.get(key);
    if (known) return known;
    const pending = this.#pending.get(key) ?? this.#ask(token, key).finally(() => this.#pending.delete(key));
    this.#pending.set(key, pending);
    return pending;
  }

  /** A token for the owner of the EC2 credential that signed a request. Undefined if Keystone refuses it. */
  async exchangeSignature(request: SignedRequest): Promise<string | undefined> {
    try {
      const { headers } = await this.#service.cloud.service('keystone').request('POST', '/ec2tokens', {
        body: { ec2Credentials: { ...request, headers: capitalized(request.headers) } },
      });
      return headers['x-subject-token'];
    } catch (error) {
      if (hasStatus(error, 400, 401, 404)) return undefined;
      throw error;
    }
  }

  async #ask(token: string, key: string): Promise<ValidToken | undefined> {
    try {
      const { token: details } = await this.#service.cloud
        .service('keystone')
        .get<{ token: FullTokenDetails }>('/auth/tokens', { headers: { 'x-subject-token': token } });
      const valid = { id: token, details, cloud: this.#service.connectAs({ kind: 'validated', token, details }) };
      const until = Math.min(this.#clock.now() + this.#cacheMilliseconds, Date.parse(details.expires_at));
      this.#valid.set(key, valid, until);
      return valid;
    } catch (error) {
      if (hasStatus(error, 400, 404)) return undefined;
      throw error;
    }
  }
}
