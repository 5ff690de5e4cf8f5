import { ResourceFailure } from '../../provider/context.ts';
import type { Discover } from '../../provider/discovery.ts';
import type { Lookup, QuotaReader, ResourceModule, ResourceType } from '../../provider/resource-type.ts';
import type { Instance } from '../state/instance.ts';
import { nestedTemplate } from './template-type.ts';

/** The resource types, look-ups and quota readers that an engine knows. Later modules override earlier ones. */
export class TypeRegistry {
  readonly #types = new Map<string, ResourceType>();
  readonly #parts = new Map<string, ResourceType>([[nestedTemplate.type, nestedTemplate]]);
  readonly lookups = new Map<string, Lookup>();
  readonly quotas = new Map<string, QuotaReader>();
  readonly discoverers: Discover[] = [];
  /** Types that Heat has and Brazier does not, with the reason. They are refused as such, not as misspellings. */
  readonly unsupported = new Map<string, string>();

  constructor(modules: readonly ResourceModule[]) {
    for (const { types, parts = [], lookups = {}, quotas = {}, unsupported = {}, discover } of modules) {
      if (discover) this.discoverers.push(discover);
      for (const type of types) this.#types.set(type.type, type);
      for (const type of parts) this.#parts.set(type.type, type);
      for (const [kind, lookup] of Object.entries(lookups)) this.lookups.set(kind, lookup);
      for (const [prefix, reader] of Object.entries(quotas)) this.quotas.set(prefix, reader);
      for (const [name, reason] of Object.entries(unsupported)) this.unsupported.set(name, reason);
    }
  }

  find(name: string): ResourceType | undefined {
    return this.#types.get(name);
  }

  all(): ResourceType[] {
    return [...this.#types.values()].sort((a, b) => (a.type < b.type ? -1 : 1));
  }

  /** Sorted, without the hidden ones. */
  names(): string[] {
    return this.all().flatMap(({ type, support }) => (support === 'HIDDEN' ? [] : [type]));
  }

  of({ implementation }: Instance): ResourceType {
    const type = this.#parts.get(implementation) ?? this.#types.get(implementation);
    if (!type) throw new ResourceFailure(`the type ${implementation} is not loaded: name its plug-in with --plugin`);
    return type;
  }
}
