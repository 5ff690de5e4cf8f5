import { AsyncLocalStorage } from 'node:async_hooks';
import { DEFINITION } from '../../app/model.ts';
import { type Store, StoreError } from '../../app/state.ts';
import { hasWorkBudget, liftWorkBudget, withWorkBudget } from '../../runtime/work-budget.ts';

// The main thread answers a read itself only while that read is small. It counts the records that each request reads and
// the work that it does, and gives up as soon as that is too much. The request is then answered by a worker thread.

/** Each costs the main thread about 40 ms at most. */
const MAX_RECORDS = 500;
const MAX_SOURCE_CHARACTERS = 50_000;
const MAX_WORK = 40_000;

/** It is a `StoreError` so that no query takes it for the failure of one resource or output. */
export class ReadBudgetError extends StoreError {
  constructor() {
    super('The request reads too much for the main thread.');
  }
}

const budgets = new AsyncLocalStorage<{ records: number }>();

/** Runs `work` so that it rejects with `ReadBudgetError` once it has read or computed too much. */
export const withReadBudget = <T>(work: () => Promise<T>): Promise<T> =>
  budgets.run({ records: MAX_RECORDS }, () => withWorkBudget(MAX_WORK, () => new ReadBudgetError(), work));

const currentBudget = (): { records: number } | undefined => (hasWorkBudget() ? budgets.getStore() : undefined);

async function counted<Query extends { readonly limit?: number }, Item>(
  list: (query: Query) => Promise<Item[]>,
  query: Query,
): Promise<Item[]> {
  const budget = currentBudget();
  if (!budget) return list(query);
  const found = await list({ ...query, limit: Math.min(query.limit ?? Infinity, budget.records + 1) });
  if (found.length > budget.records) throw new ReadBudgetError();
  budget.records -= found.length;
  return found;
}

/** The same store, whose listings and sources count against the budget of the request that reads them. */
export function budgeted(store: Store): Store {
  const limited: Partial<Store> = {
    listStacks: (query) => counted((each) => store.listStacks(each), query),
    listInstances: (query) => counted((each) => store.listInstances(each), query),
    listEvents: (query) => counted((each) => store.listEvents(each), query),
    listDocuments: (query) => counted((each) => store.listDocuments(each), query),
    post(rootId, body) {
      // Answered anew, the request would send its message twice.
      liftWorkBudget();
      return store.post(rootId, body);
    },
    async getDocument(kind, id) {
      const document = await store.getDocument(kind, id);
      const isLimited = document && kind === DEFINITION && hasWorkBudget();
      if (isLimited && JSON.stringify(document.body).length > MAX_SOURCE_CHARACTERS) throw new ReadBudgetError();
      return document;
    },
  };
  return new Proxy(store, { get: (_, name: keyof Store) => limited[name] ?? store[name]?.bind(store) });
}
