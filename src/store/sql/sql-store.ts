import type { Clock } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { hasWorkBudget, requireBudgetForText } from '../../runtime/work-budget.ts';
import { readWithSharedValues } from '../contracts/shared-values.ts';
import {
  type ChangeListener,
  type Changes,
  type DocumentQuery,
  type DocumentRecord,
  type EventQuery,
  type EventRecord,
  type InboxMessage,
  type InstanceQuery,
  type InstanceRecord,
  type LeaseToken,
  NameTakenError,
  type PurgeCutoffs,
  type Purged,
  type RootLimits,
  StackLimitError,
  type StackQuery,
  type StackRecord,
  type Store,
} from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import {
  documentRecord,
  documentRecords,
  eventRecord,
  inboxMessage,
  instanceRecord,
  stackRecord,
  stackRecords,
  stackRow,
} from '../rows/convert.ts';
import type { DocumentRow, EventRow, InboxRow, InstanceRow, Sequenced, StackRow } from '../rows/rows.ts';
import { applyChanges } from './apply-changes.ts';
import type { Database, Notice, Sql } from './database.ts';
import { type Commit, GroupCommit } from './group-commit.ts';
import { LastRead } from './last-read.ts';
import { Leases } from './leases.ts';
import { purge } from './purge.ts';
import {
  countRows,
  documentSelection,
  eventSelection,
  instanceSelection,
  measureRows,
  type Selection,
  selectRows,
  stackSelection,
} from './queries.ts';
import { applyReservations } from './reservations.ts';

/** The store on SQLite and PostgreSQL. */
export class SqlStore implements Store {
  readonly #database: Database;
  readonly #cipher: RecordCipher;
  readonly #signingKey: Uint8Array;
  readonly #leases: Leases;
  readonly #writes: GroupCommit;
  readonly #listeners = new Set<ChangeListener>();
  readonly #lastRead = new LastRead();
  #listening = false;

  constructor(database: Database, clock: Clock, cipher: RecordCipher, signingKey: Uint8Array) {
    this.#database = database;
    this.#cipher = cipher;
    this.#signingKey = signingKey;
    this.#leases = new Leases(database, clock);
    this.#writes = new GroupCommit(
      database,
      clock,
      (sql, commits) => this.#writeCommits(sql, commits),
      (notice) => this.#announce(notice),
    );
  }

  async createRoot(stack: StackRecord, changes: Changes = {}, { maxStacks }: RootLimits = {}): Promise<void> {
    const insert = async (sql: Sql): Promise<boolean> => {
      if (maxStacks !== undefined) await this.#database.lock(sql, stack.projectId);
      const inserted = await sql
        .insertInto('stacks')
        .values(stackRow(stack, this.#cipher))
        .onConflict((conflict) => conflict.doNothing())
        .returning('id')
        .executeTakeFirst();
      if (!inserted) return false;
      if (maxStacks !== undefined) {
        const { rows } = await countRows(stackSelection(this.#database, { scope: stack })).execute(sql);
        if ((rows[0]?.count ?? 0) > maxStacks) throw new StackLimitError(maxStacks);
      }
      await applyReservations(sql, stack.id, changes);
      await this.#apply(sql, changes);
      return true;
    };
    if (!(await this.#writes.run(insert, [stack.id, 'state']))) {
      throw new NameTakenError(`A stack named ${stack.name} already exists.`);
    }
  }

  commit(lease: LeaseToken, changes: Changes): Promise<void> {
    this.#lastRead.take(lease.rootId);
    return this.#writes.commit({ lease, changes });
  }

  async getStack(id: string): Promise<StackRecord | undefined> {
    const [row] = await this.#select<StackRow>({ table: 'stacks', where: [this.#database.oneOf('id', [id])] });
    return row && stackRecord(row, this.#cipher);
  }

  async listStacks(query: StackQuery): Promise<StackRecord[]> {
    const rows = await this.#selectLarge<StackRow>(stackSelection(this.#database, query), 'body');
    return stackRecords(rows, this.#cipher, query);
  }

  countStacks(query: StackQuery): Promise<number> {
    return this.#count(stackSelection(this.#database, query));
  }

  async listInstances(query: InstanceQuery): Promise<InstanceRecord[]> {
    const { rootId, ...filters } = query;
    if (rootId === undefined || Object.keys(filters).length > 0) return this.#readInstances(query);
    const kept = this.#lastRead.take(rootId);
    if (kept) return kept;
    const epoch = await this.#database.read((sql) => this.#leases.epochAtRest(sql, rootId));
    const records = await this.#readInstances(query);
    this.#lastRead.keep(rootId, epoch, records);
    return records;
  }

  #readInstances(query: InstanceQuery): Promise<InstanceRecord[]> {
    return readWithSharedValues(this, async () => {
      const rows = await this.#select<InstanceRow>(instanceSelection(this.#database, query));
      return rows.map((row) => instanceRecord(row, this.#cipher));
    });
  }

  async listEvents(query: EventQuery): Promise<EventRecord[]> {
    return (await this.#selectLarge<EventRow>(eventSelection(this.#database, query), 'properties')).map(eventRecord);
  }

  async getDocument(kind: string, id: string): Promise<DocumentRecord | undefined> {
    const [row] = await this.#select<DocumentRow>(documentSelection(this.#database, { kind, id }));
    return row && documentRecord(row, this.#cipher);
  }

  async listDocuments(query: DocumentQuery): Promise<DocumentRecord[]> {
    const rows = await this.#selectLarge<DocumentRow>(documentSelection(this.#database, query), 'body');
    return documentRecords(rows, this.#cipher, query);
  }

  countDocuments(query: DocumentQuery): Promise<number> {
    return this.#count(documentSelection(this.#database, query));
  }

  putDocument(document: DocumentRecord): Promise<void> {
    return this.#writes.run((sql) => this.#apply(sql, { documents: [document] }));
  }

  deleteDocument(kind: string, id: string): Promise<void> {
    return this.#writes.run((sql) => this.#apply(sql, { removedDocuments: [{ kind, id }] }));
  }

  async acquire(rootId: string, leaseMilliseconds: number): Promise<LeaseToken | undefined> {
    const lease = await this.#writes.run(
      (sql) => this.#leases.acquire(sql, rootId, leaseMilliseconds),
      undefined,
      rootId,
    );
    if (lease) this.#lastRead.acquired(lease);
    return lease;
  }

  renew(lease: LeaseToken, leaseMilliseconds: number): Promise<boolean> {
    return this.#writes.run((sql) => this.#leases.renew(sql, lease, leaseMilliseconds), undefined, lease.rootId);
  }

  release(lease: LeaseToken): Promise<void> {
    this.#lastRead.take(lease.rootId);
    return this.#writes.run((sql) => this.#leases.release(sql, lease), [lease.rootId, 'state']);
  }

  isLeased(rootId: string): Promise<boolean> {
    return this.#database.read((sql) => this.#leases.isLeased(sql, rootId));
  }

  listUnleasedWork(): Promise<string[]> {
    return this.#database.read((sql) => this.#leases.listUnleasedWork(sql));
  }

  async post(rootId: string, body: JsonObject): Promise<number> {
    const row = { root_id: rootId, body: this.#cipher.encrypt(body) };
    const { sequence } = await this.#writes.run(
      (sql) => sql.insertInto('inbox').values(row).returning('sequence').executeTakeFirstOrThrow(),
      [rootId, 'inbox'],
    );
    return sequence;
  }

  async inbox(rootId: string): Promise<InboxMessage[]> {
    const rows = await this.#select<InboxRow>({ table: 'inbox', where: [this.#database.oneOf('root_id', [rootId])] });
    return rows.map((row) => inboxMessage(row, this.#cipher));
  }

  subscribe(listener: ChangeListener): () => void {
    if (!this.#listening) this.#database.listen((...notice) => this.#announce(notice));
    this.#listening = true;
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  purge(before: PurgeCutoffs): Promise<Purged> {
    return purge(this.#database, (work) => this.#writes.run(work), before);
  }

  async signingKey(): Promise<Uint8Array> {
    return this.#signingKey;
  }

  async ping(): Promise<void> {
    await this.#database.snapshot((sql) => sql.selectFrom('brazier_format').selectAll().execute());
  }

  async close(): Promise<void> {
    await this.#writes.idle();
    await this.#database.close();
  }

  #apply(sql: Sql, changes: Changes): Promise<void> {
    return applyChanges(this.#database, sql, this.#cipher, [changes]);
  }

  async #writeCommits(sql: Sql, commits: readonly Commit[]): Promise<boolean[]> {
    const epochs = await this.#leases.lockEpochs(sql, [...new Set(commits.map(({ lease }) => lease.rootId))]);
    const holds = ({ lease }: Commit): boolean => epochs.get(lease.rootId) === lease.epoch;
    const valid = commits.filter(holds);
    for (const { lease, changes } of valid) {
      if (changes.reserve || changes.releaseReservations) await applyReservations(sql, lease.rootId, changes);
    }
    await applyChanges(
      this.#database,
      sql,
      this.#cipher,
      valid.map(({ changes }) => changes),
    );
    return commits.map(holds);
  }

  #announce(notice: Notice): void {
    for (const listener of [...this.#listeners]) listener(...notice);
  }

  async #select<Row>(selection: Selection): Promise<Sequenced<Row>[]> {
    return (await this.#database.read((sql) => selectRows<Row>(selection).execute(sql))).rows;
  }

  /** Each of these rows may hold megabytes in `column`, so just fetching them could exceed a budget many times over. */
  async #selectLarge<Row>(selection: Selection, column: string): Promise<Sequenced<Row>[]> {
    if (hasWorkBudget()) {
      const { rows } = await this.#database.read((sql) => measureRows(selection, column).execute(sql));
      requireBudgetForText(Number(rows[0]?.bytes ?? 0));
    }
    return this.#select<Row>(selection);
  }

  async #count(selection: Selection): Promise<number> {
    const { rows } = await this.#database.read((sql) => countRows(selection).execute(sql));
    return rows[0]?.count ?? 0;
  }
}
