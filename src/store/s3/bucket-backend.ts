import type { Clock } from '../../runtime/clock.ts';
import { systemRandom } from '../../runtime/random.ts';
import { newerFormatError, notEmptyError, StoreError, StoreSettingError } from '../contracts/errors.ts';
import type { Store } from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import { type Backend, type OnDamage, type Reencrypt, type RowVisitor, SIGNING_SECRET } from '../rows/backend.ts';
import { type Bucket, deleteAll, hasObjects } from './bucket/bucket.ts';
import { proveConditionalWrites, recheckConditionalWrites } from './bucket/conditional-writes.ts';
import { VersionedObjects } from './bucket/versioned-objects.ts';
import { BucketStore } from './bucket-store.ts';
import { noRows, type RootRows, readRows, reencryptRows, writeRows } from './copy-rows.ts';
import { INBOXES_PREFIX } from './inboxes.ts';
import { LOCKS_PREFIX } from './root/key-locks.ts';
import { DATA_PREFIX, HEADS_PREFIX } from './root/root.ts';
import { INDEX_PREFIX } from './root/search-index.ts';
import { DOCUMENTS_PREFIX } from './standalone-documents.ts';
import { type StateObjects, stateObjects } from './state-objects.ts';

/** The first format that could be in a bucket. It rises with the SQL format only when the objects change. */
const FORMAT = 2;
const MANIFEST = 'brazier-state';

interface Manifest {
  readonly format: number;
  /** The encrypted signing key, in base64. */
  readonly secret?: string;
  /** Identifies the copy that is filling this state. Until it ends, the state cannot be opened. */
  readonly copy?: string;
}

export class BucketBackend implements Backend {
  readonly name: string;
  readonly #bucket: Bucket;
  readonly #objects: StateObjects;
  readonly #manifests: VersionedObjects<Manifest>;
  #checked: Promise<void> | undefined;

  constructor(bucket: Bucket, clock: Clock) {
    this.name = bucket.name;
    this.#bucket = bucket;
    this.#objects = stateObjects(bucket, clock);
    this.#manifests = new VersionedObjects(bucket);
  }

  async readSecret(): Promise<Buffer | undefined> {
    const manifest = await this.#readManifest();
    if (manifest?.copy) {
      throw new StoreSettingError(
        `A copy into ${this.name} has not finished. Wait for it, or run it again if it was interrupted.`,
      );
    }
    return manifest?.secret === undefined ? undefined : Buffer.from(manifest.secret, 'base64');
  }

  async initialize(secret: Buffer): Promise<boolean> {
    const [hasStacks] = await Promise.all([
      hasObjects(this.#bucket, HEADS_PREFIX),
      this.#checkBucket(proveConditionalWrites),
    ]);
    // Another process may have made the state, and a stack in it, since the manifest was looked for.
    if (hasStacks && !(await this.#readManifest())) {
      throw new StoreSettingError(
        `${this.name} holds stacks, but its object ${MANIFEST} is missing. Put the object back, or restore a backup.`,
      );
    }
    const manifest = { format: FORMAT, secret: secret.toString('base64') };
    return this.#manifests.update(MANIFEST, ({ value }) => (value ? undefined : manifest), { expectNew: true });
  }

  openStore(cipher: RecordCipher, signingKey: Uint8Array): Store {
    return new BucketStore(this.#objects, cipher, signingKey, () => this.#checkBucket());
  }

  async readAll(visit: RowVisitor, onDamage: OnDamage): Promise<void> {
    const body = await this.readSecret();
    await visit({ table: 'secrets', rows: body ? [{ sequence: 1, name: SIGNING_SECRET, body }] : [] });
    await readRows(this.#objects, visit, onDamage);
  }

  async fill(source: (write: RowVisitor) => Promise<void>): Promise<void> {
    const isRetry = (await this.#readManifest())?.copy !== undefined;
    if (!isRetry && (await hasObjects(this.#bucket, HEADS_PREFIX))) throw notEmptyError(this.name, 'stacks');
    if (!isRetry && (await hasObjects(this.#bucket, DOCUMENTS_PREFIX))) throw notEmptyError(this.name, 'documents');
    await this.#checkBucket(proveConditionalWrites);
    const byRoot = new Map<string | null, RootRows>();
    await source(({ table, rows }) => {
      for (const row of rows) {
        const rootId = 'root_id' in row ? row.root_id : null;
        const group = byRoot.get(rootId) ?? noRows();
        (group[table] as object[]).push(row);
        byRoot.set(rootId, group);
      }
    });

    const copy = systemRandom.hex(16);
    await this.#manifests.update(MANIFEST, () => ({ format: FORMAT, copy }));
    const prefixes = [HEADS_PREFIX, DATA_PREFIX, INDEX_PREFIX, LOCKS_PREFIX, INBOXES_PREFIX, DOCUMENTS_PREFIX];
    if (isRetry) await Promise.all(prefixes.map((prefix) => deleteAll(this.#bucket, prefix)));
    await Promise.all(Array.from(byRoot, ([rootId, rows]) => writeRows(this.#objects, rootId, rows)));
    const secret = byRoot.get(null)?.secrets[0]?.body.toString('base64');
    await this.#manifests.update(MANIFEST, ({ value }) => {
      if (value?.copy !== copy) throw new StoreError(`Another copy into ${this.name} has started meanwhile.`);
      return { format: FORMAT, secret };
    });
  }

  async reencryptAll(reencrypt: Reencrypt, onDamage: OnDamage): Promise<void> {
    await this.#checkBucket();
    await this.#manifests.update(MANIFEST, ({ value }) => {
      const secret = value?.secret && reencrypt(Buffer.from(value.secret, 'base64'))?.toString('base64');
      return secret ? { ...value, secret } : undefined;
    });
    await reencryptRows(this.#objects, reencrypt, onDamage);
  }

  async close(): Promise<void> {
    await this.#objects.roots.finishCleanUps();
    this.#bucket.close();
  }

  async #readManifest(): Promise<Manifest | undefined> {
    const { value: manifest } = await this.#manifests.read(MANIFEST);
    if (manifest && manifest.format > FORMAT) throw newerFormatError(this.name, manifest.format, FORMAT);
    return manifest;
  }

  /** Checks once, unless the check fails. */
  #checkBucket(check = recheckConditionalWrites): Promise<void> {
    this.#checked ??= check(this.#bucket, (work) => this.#objects.roots.cleanUp(work)).catch((error: unknown) => {
      this.#checked = undefined;
      throw error;
    });
    return this.#checked;
  }
}
