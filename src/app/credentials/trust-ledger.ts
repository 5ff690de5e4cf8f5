import { UNSETTLED_TRUST, type UnsettledTrust, unsettledTrustCodec } from '../../engine/index.ts';
import type { Clock } from '../../runtime/clock.ts';
import { isJsonObject, type Json } from '../../runtime/json.ts';
import { once } from '../../runtime/promises.ts';
import type { Random } from '../../runtime/random.ts';
import type { DocumentRecord, Store } from '../../store/contracts/store.ts';
import { hasDied, newProcessIdentity } from '../../store/rows/process-identity.ts';

/** After this long, a request that is still alive has either stored its trust or given up. */
const GRACE_MILLISECONDS = 10 * 60_000;

const FIRST_EXPIRY = Date.UTC(3000, 0);
const EXPIRY_DAYS = 2_000_000;

export interface Trust {
  readonly id: string;
  readonly trustor_user_id: string;
  readonly expires_at: string | null;
}

export interface TrustService {
  /** Every trust to the service user. */
  listTrusts(): Promise<Trust[]>;
  deleteTrust(id: string): Promise<void>;
}

const isTrust = (credential: Json | undefined, entry: UnsettledTrust): boolean =>
  isJsonObject(credential) && ('id' in entry ? credential.id === entry.id : credential.expiresAt === entry.expiresAt);

/**
 * Records each trust before it is made or replaced, so that it is deleted even if the server dies before its stack is
 * stored. Keystone has no label for a trust, so a random expiry, centuries away, tells it from all others.
 */
export class TrustLedger {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #random: Random;
  readonly #process = newProcessIdentity();

  constructor(store: Store, clock: Clock, random: Random) {
    this.#store = store;
    this.#clock = clock;
    this.#random = random;
  }

  /** Returns the expiry to make the trust with. The stack's credential must keep it as `expiresAt`. */
  async recordNew(rootId: string, trustor: string): Promise<number> {
    const seconds = this.#random.below(EXPIRY_DAYS) * 86_400 + this.#random.below(86_400);
    const expiresAt = FIRST_EXPIRY + seconds * 1000;
    await this.#record({ rootId, trustor, expiresAt, process: this.#process });
    return expiresAt;
  }

  recordReplaced(rootId: string, id: string): Promise<void> {
    return this.#record({ rootId, id, process: this.#process });
  }

  /** Deletes the recorded trusts that no stack has, once the request that recorded them cannot be running. */
  async sweep(keystone: TrustService): Promise<void> {
    const trusts = once(() => keystone.listTrusts());
    async function idOf(entry: UnsettledTrust): Promise<string | undefined> {
      if ('id' in entry) return entry.id;
      const isAskedFor = ({ trustor_user_id, expires_at }: Trust): boolean =>
        trustor_user_id === entry.trustor && Date.parse(expires_at ?? '') === entry.expiresAt;
      return (await trusts()).find(isAskedFor)?.id;
    }

    const failures: unknown[] = [];
    for (const record of await this.#store.listDocuments({ kind: UNSETTLED_TRUST, skipDamaged: true }))
      await this.#settle(record, idOf, keystone).catch((error: unknown) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  }

  async #settle(
    record: DocumentRecord,
    idOf: (entry: UnsettledTrust) => Promise<string | undefined>,
    keystone: TrustService,
  ): Promise<void> {
    const entry = unsettledTrustCodec.decode(record.body, record.id);
    const isOld = this.#clock.now() - record.createdAt >= GRACE_MILLISECONDS;
    if (!isOld && !hasDied(entry.process)) return;
    const holder = await this.#holderOf(entry);
    if (holder === 'undecided') return;
    if (holder === 'none') {
      const id = await idOf(entry);
      // Keystone may yet make the trust that a dead process asked for.
      if (id === undefined && !isOld) return;
      if (id !== undefined) await keystone.deleteTrust(id);
    }
    await this.#store.deleteDocument(UNSETTLED_TRUST, record.id);
  }

  async #holderOf(entry: UnsettledTrust): Promise<'stack' | 'undecided' | 'none'> {
    // The inbox is read first, because a credential moves from there to the stack.
    const commands = await this.#store.inbox(entry.rootId);
    if (commands.some(({ body }) => isJsonObject(body.settings) && body.settings.credential)) return 'undecided';
    const root = await this.#store.getStack(entry.rootId);
    return isTrust(root?.body.credential, entry) ? 'stack' : 'none';
  }

  #record(body: UnsettledTrust): Promise<void> {
    const record = { kind: UNSETTLED_TRUST, id: this.#random.uuid(), projectId: '', createdAt: this.#clock.now() };
    return this.#store.putDocument({ ...record, body });
  }
}
