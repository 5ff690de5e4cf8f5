import { createHash } from 'node:crypto';
import type { Cloud } from '../../openstack/cloud.ts';
import { CredentialError, hasStatus, ignoreNotFound } from '../../openstack/errors.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { Refusal } from '../errors.ts';
import { ExpiringCache } from './expiring-cache.ts';
import type { ServiceUser } from './service-user.ts';
import type { ValidToken } from './token-validator.ts';
import type { Trust, TrustLedger } from './trust-ledger.ts';

export type ApplicationCredential = { readonly id: string; readonly secret: string };

/** How the server acts for a tenant after the request has ended. It is stored, encrypted, with the root stack. */
type Delegation = {
  /** The id and role ids of the user who delegated. */
  readonly giver: string;
} & (
  | { readonly kind: 'trust'; readonly id: string; readonly expiresAt?: number; readonly borrowed?: true }
  | ({ readonly kind: 'application-credential' } & ApplicationCredential)
  | { readonly kind: 'token'; readonly token: string; readonly details?: JsonObject }
);

const SESSIONS_KEPT = 500;
const SESSION_MILLISECONDS = 30 * 60_000;

const rolesOf = ({ details }: ValidToken): string[] => (details.roles ?? []).map(({ id }) => id ?? '').sort();
const giverOf = (token: ValidToken): string => [token.details.user.id, ...rolesOf(token)].join(' ');
const keyOf = (credential: JsonObject): string => createHash('sha256').update(JSON.stringify(credential)).digest('hex');

/** Makes, uses and ends the credentials that stacks are run with in Keystone mode. */
export class Delegations {
  readonly #service: ServiceUser;
  readonly #clock: Clock;
  readonly #ledger: TrustLedger;
  readonly #sessions: ExpiringCache<Cloud>;

  constructor(service: ServiceUser, clock: Clock, ledger: TrustLedger) {
    this.#service = service;
    this.#ledger = ledger;
    this.#clock = clock;
    this.#sessions = new ExpiringCache(clock, SESSIONS_KEPT);
  }

  /**
   * The credential for a stack that this token's user is changing. The stored one is kept only if the same user gave
   * it with the same roles and it still works, so nobody's change runs with another's rights.
   */
  async obtain(
    token: ValidToken,
    rootId: string,
    stored?: JsonObject,
    offered?: ApplicationCredential,
  ): Promise<JsonObject> {
    const giver = giverOf(token);
    if (!offered && stored?.giver === giver && stored.kind !== 'token' && (await this.#works(stored))) return stored;
    if (stored?.kind === 'trust' && !stored.borrowed) await this.#ledger.recordReplaced(rootId, String(stored.id));
    if (offered) return this.#verified(token, { kind: 'application-credential', giver, ...offered });
    // Keystone may not let a token that cannot make a trust look itself up either, so its details are kept with it.
    const details = token.details as unknown as JsonObject;
    return (await this.#trust(token, giver, rootId)) ?? { kind: 'token', giver, token: token.id, details };
  }

  connect(credential: JsonObject): Cloud {
    const key = keyOf(credential);
    const cloud = this.#sessions.get(key) ?? this.#open(credential as Delegation);
    this.#sessions.set(key, cloud, this.#clock.now() + SESSION_MILLISECONDS);
    return cloud;
  }

  /** Deletes a trust that no stack needs any more. */
  async release(credential: JsonObject): Promise<void> {
    const delegation = credential as Delegation;
    try {
      if (delegation.kind !== 'trust' || delegation.borrowed) return;
      await ignoreNotFound(this.connect(credential).service('keystone').delete(`/OS-TRUST/trusts/${delegation.id}`));
    } catch (error) {
      // A trust that can no longer be used grants nothing, so failing to delete it is harmless.
      if (!(error instanceof CredentialError)) throw error;
    } finally {
      this.#sessions.delete(keyOf(credential));
    }
  }

  /** Deletes the trusts that a server made or replaced just before it died, or whose reply was lost. */
  releaseLeaked(): Promise<void> {
    const { cloud } = this.#service;
    return this.#ledger.sweep({
      async listTrusts() {
        const query = { trustee_user_id: (await cloud.identity()).userId };
        return cloud.service('keystone').list<Trust>('/OS-TRUST/trusts', 'trusts', { query });
      },
      deleteTrust: (id) => this.release({ kind: 'trust', id }),
    });
  }

  #open(delegation: Delegation): Cloud {
    switch (delegation.kind) {
      case 'trust':
        return this.#service.connectByTrust(delegation.id);
      case 'application-credential':
        return this.#service.connectAs({ kind: delegation.kind, id: delegation.id, secret: delegation.secret });
      case 'token': {
        const { token, details } = delegation as { token: string; details?: ValidToken['details'] };
        return this.#service.connectAs(details ? { kind: 'validated', token, details } : { kind: 'token', token });
      }
      default:
        throw new CredentialError('the stack was last changed from a command line, whose credentials the server lacks');
    }
  }

  async #works(credential: JsonObject): Promise<boolean> {
    try {
      await this.connect(credential).identity();
      return true;
    } catch (error) {
      if (error instanceof CredentialError) return false;
      throw error;
    }
  }

  async #verified({ details }: ValidToken, delegation: Delegation): Promise<Delegation> {
    const owner = (await this.#works(delegation)) ? await this.connect(delegation).identity() : undefined;
    if (owner && owner.userId === details.user.id && owner.projectId === details.project?.id) return delegation;
    throw new Refusal('invalid', "The application credential is not a valid one of this token's user and project.");
  }

  /** Creates a trust. Undefined if Keystone does not let this kind of token create one. */
  async #trust(token: ValidToken, giver: string, rootId: string): Promise<Delegation | undefined> {
    const { user, project, 'OS-TRUST:trust': origin } = token.details;
    const { userId: trustee } = await this.#service.cloud.identity();
    // A remote stack is requested with its parent's trust. That trust outlives it, so it is reused.
    if (origin?.trustee_user.id === trustee) return { kind: 'trust', giver, id: origin.id, borrowed: true };
    const expiresAt = await this.#ledger.recordNew(rootId, user.id ?? '');
    const trust = {
      expires_at: new Date(expiresAt).toISOString(),
      trustor_user_id: user.id,
      trustee_user_id: trustee,
      project_id: project?.id,
      impersonation: true,
      roles: rolesOf(token).map((id) => ({ id })),
    };
    try {
      const made = await token.cloud.service('keystone').post<{ trust: { id: string } }>('/OS-TRUST/trusts', { trust });
      return { kind: 'trust', giver, id: made.trust.id, expiresAt };
    } catch (error) {
      if (hasStatus(error, 403, 404)) return undefined;
      throw error;
    }
  }
}
