import { LRUCache } from 'lru-cache';
import { DEFINITION, decodeSource, ParsedSource, type TypeRegistry } from '../engine/index.ts';
import type { Store } from '../store/contracts/store.ts';
import type { Limits } from '../template/limits.ts';

/** Characters of source to keep parsed. A parsed template takes some tens of times its size. */
const BUDGET = 2_000_000;
const LEAST_WEIGHT = 2_000;

function weightOf({ source: { template, environments, files } }: ParsedSource): number {
  const texts = [template.text, ...environments.map(({ text }) => text), ...files.values()];
  return texts.reduce((sum, text) => sum + text.length, LEAST_WEIGHT);
}

/** Stored sources, with the ones used last kept parsed. */
export class SourceCache {
  readonly #store: Store;
  readonly #types: TypeRegistry;
  readonly #limits: Limits;
  readonly #kept = new LRUCache<string, ParsedSource>({
    maxSize: BUDGET,
    // A source that exceeds the budget is still kept, alone.
    sizeCalculation: (parsedSource) => Math.min(BUDGET, weightOf(parsedSource)),
  });

  constructor(store: Store, types: TypeRegistry, limits: Limits) {
    this.#store = store;
    this.#types = types;
    this.#limits = limits;
  }

  async get(definitionId: string | undefined): Promise<ParsedSource | undefined> {
    if (definitionId === undefined) return undefined;
    const kept = this.#kept.get(definitionId);
    if (kept) return kept;
    const document = await this.#store.getDocument(DEFINITION, definitionId);
    return document && this.keep(definitionId, new ParsedSource(decodeSource(document), this.#types, this.#limits));
  }

  keep(definitionId: string, parsedSource: ParsedSource): ParsedSource {
    this.#kept.set(definitionId, parsedSource);
    return parsedSource;
  }
}
