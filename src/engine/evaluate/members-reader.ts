import { selectPath } from '../../template/value/select-path.ts';
import { cachedByContent, type ListValue, list, NULL, type Value } from '../../template/value/value.ts';
import { type LiveReads, ReadCache } from '../step/read-cache.ts';
import { pathKey, type Resources } from './expression.ts';

function lengthOf(value: Value): number {
  if (value.kind === 'unknown') return Infinity;
  return value.kind === 'list' ? value.items.length : value.kind === 'string' ? value.value.length : 0;
}

const longestItem = cachedByContent(({ items }: ListValue) =>
  items.reduce((longest, item) => Math.max(longest, lengthOf(item)), 0),
);

const nullForEach = cachedByContent(({ items }: ListValue) => list(items.map(() => NULL)));

/** Reads an attribute of all the members of a group, so that many readers cost little more than one. */
export class MembersReader {
  readonly #resources: Resources;
  readonly #members: readonly string[];
  readonly #cache: ReadCache<ListValue>;
  #hasGroups: boolean | undefined;

  constructor(resources: Resources, members: readonly string[], counter: LiveReads) {
    this.#resources = resources;
    this.#members = members;
    this.#cache = new ReadCache(counter);
  }

  async read(path: readonly Value[]): Promise<ListValue> {
    const [name, index] = path;
    if (name?.kind !== 'string' || index?.kind !== 'integer' || !this.#selectsFromValue(name.value))
      return this.#fromEach(path);
    const whole = await this.#fromEach([name]);
    if (index.value >= longestItem(whole)) return nullForEach(whole);
    const keys = path.slice(1);
    return list(whole.items.map((item) => selectPath(item, keys)));
  }

  /** Whether an index after the attribute's name selects from its value. A group passes the index on to its members. */
  #selectsFromValue(attribute: string): boolean {
    const { resources } = this.#resources.bound();
    this.#hasGroups ??= this.#members.some(
      (name) => this.#resources.isComposite(name) && resources.get(name)?.implementation.kind !== 'template',
    );
    return !this.#hasGroups && !attribute.startsWith('resource.');
  }

  #fromEach(path: readonly Value[]): Promise<ListValue> {
    // A secret key makes what it selects secret, so it must not share an entry with the same key in the open.
    const key = `${path.map(({ secret }) => secret)} ${pathKey(path)}`;
    return this.#cache.get(key, async () =>
      list(await Promise.all(this.#members.map(async (member) => this.#resources.attribute(member, path)))),
    );
  }
}
