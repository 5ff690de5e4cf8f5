import { errorText, StoreError } from '../contracts/errors.ts';
import type { DocumentId, DocumentRecord, InboxMessage, InstanceRecord, StackRecord } from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import type { RowBatch } from './backend.ts';
import { documentRecord, eventRecord, inboxMessage, instanceRecord, stackRecord } from './convert.ts';
import type { TableName } from './rows.ts';

/** Checks the contents of decrypted records, which only their writer understands. Each method throws on a bad one. */
export interface RecordValidator {
  /** Returns the documents that the stack cannot do without. */
  stack(record: StackRecord): readonly DocumentId[];
  instance(record: InstanceRecord): void;
  document(record: DocumentRecord): void;
  message(message: InboxMessage): void;
}

export interface Damage {
  /** `storage` is the database file or an object in the bucket. */
  readonly kind: 'stack' | 'resource' | 'document' | 'message' | 'event' | 'storage';
  readonly id?: string;
  readonly rootId?: string;
  /** The name of the root stack, if its row is there. */
  readonly stackName?: string;
  readonly problem: string;
}

export interface AuditReport {
  readonly counts: Record<TableName, number>;
  readonly damage: Damage[];
}

type Subject = Omit<Damage, 'problem'>;

const documentKey = ({ kind, id }: DocumentId): string => `${kind} ${id}`;

/** Counts the rows of a state and collects everything that is wrong with them. */
export class Audit {
  readonly #cipher: RecordCipher;
  readonly #validator: RecordValidator | undefined;
  readonly #counts = { secrets: 0, stacks: 0, instances: 0, documents: 0, inbox: 0, events: 0, reservations: 0 };
  readonly #damage: Damage[] = [];
  readonly #stackNames = new Map<string, string>();
  readonly #documents = new Set<string>();
  /** The ids of the stacks and the keys of the documents that other rows refer to, each with the id of its root. */
  readonly #neededStacks = new Map<string, string>();
  readonly #neededDocuments = new Map<string, string>();

  constructor(cipher: RecordCipher, validator?: RecordValidator) {
    this.#cipher = cipher;
    this.#validator = validator;
  }

  addStorageDamage(problem: string): void {
    this.#damage.push({ kind: 'storage', problem });
  }

  add({ table, rows }: RowBatch): void {
    const [cipher, validator] = [this.#cipher, this.#validator];
    this.#counts[table] += rows.length;
    if (table === 'stacks') {
      for (const row of rows) {
        this.#stackNames.set(row.id, row.name);
        if (row.deleted_at === null) this.#neededStacks.set(row.parent_id ?? row.root_id, row.root_id);
        this.#check({ kind: 'stack', id: row.id, rootId: row.root_id }, () => {
          const record = stackRecord(row, cipher);
          for (const needed of validator?.stack(record) ?? [])
            this.#neededDocuments.set(documentKey(needed), row.root_id);
        });
      }
    } else if (table === 'instances') {
      for (const row of rows) {
        this.#neededStacks.set(row.stack_id, row.root_id);
        const subject = { kind: 'resource', id: row.id, rootId: row.root_id } as const;
        this.#check(subject, () => instanceRecord(row, cipher), validator?.instance);
      }
    } else if (table === 'documents') {
      for (const row of rows) {
        this.#documents.add(documentKey(row));
        const subject = { kind: 'document', id: documentKey(row), rootId: row.root_id ?? undefined } as const;
        this.#check(subject, () => documentRecord(row, cipher), validator?.document);
      }
    } else if (table === 'inbox') {
      for (const row of rows) {
        const subject = { kind: 'message', id: String(row.sequence), rootId: row.root_id } as const;
        this.#check(subject, () => inboxMessage(row, cipher), validator?.message);
      }
    } else if (table === 'events') {
      for (const row of rows) this.#check({ kind: 'event', id: row.id, rootId: row.root_id }, () => eventRecord(row));
    }
  }

  report(): AuditReport {
    const missing = (
      kind: Damage['kind'],
      needed: Map<string, string>,
      found: { has(id: string): boolean },
    ): Damage[] =>
      [...needed]
        .filter(([id]) => !found.has(id))
        .map(([id, rootId]) => ({ kind, id, rootId, problem: `The ${kind} ${id} is missing, but is still needed.` }));
    const damage = [
      ...this.#damage,
      ...missing('stack', this.#neededStacks, this.#stackNames),
      ...missing('document', this.#neededDocuments, this.#documents),
    ];
    return {
      counts: this.#counts,
      damage: damage.map((found) => ({ ...found, stackName: this.#stackNames.get(found.rootId ?? '') })),
    };
  }

  #check<T>(subject: Subject, read: () => T, validate?: (record: T) => void): void {
    try {
      const record = read();
      validate?.(record);
    } catch (error) {
      // Only a StoreError's message is known to quote nothing of the record, which may hold secrets.
      const problem =
        error instanceof StoreError ? errorText(error) : `The ${subject.kind} ${subject.id} is malformed.`;
      this.#damage.push({ ...subject, problem });
    }
  }
}
