import { looksLikeId } from '../../openstack/find.ts';
import { type LiveValue, Special } from '../../provider/discovery.ts';
import { linkIn, type Project, type ProjectObject } from './project.ts';

const LONGEST_NAME = 48;

/** `Café DB #2` becomes `cafe_db_2`. */
export function identifier(text: string): string {
  const plain = looksLikeId(text) ? '' : text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return plain
    .replace(/[^a-z0-9]+/g, '_')
    .slice(0, LONGEST_NAME)
    .replace(/^_|_$/g, '');
}

/** Hands out names, each only once. */
export class NamePool {
  readonly #taken = new Set<string>();

  take(wanted: string): string {
    let name = wanted;
    for (let number = 2; this.#taken.has(name); number++) name = `${wanted}_${number}`;
    this.#taken.add(name);
    return name;
  }
}

/** `web` and `server` give `web_server`, and so do `web_server` and `server`. */
export function joined(first: string, second: string): string {
  if (!first || `${second}_`.startsWith(`${first}_`)) return second;
  return !second || `_${first}`.endsWith(`_${second}`) ? first : `${first}_${second}`;
}

/** Names each resource after its object. An object without a name is named after the one that it is a part of. */
export function resourceNames(project: Project, objects: readonly ProjectObject[]): Map<ProjectObject, string> {
  const nounsByName = new Map<string, Set<string>>();
  for (const { name, noun } of objects)
    nounsByName.set(identifier(name), (nounsByName.get(identifier(name)) ?? new Set<string>()).add(noun));

  const pool = new NamePool();
  const names = new Map<ProjectObject, string>();
  const wordOf = (value: LiveValue): string => {
    if (Array.isArray(value)) return value.map(wordOf).reduce(joined, '');
    if (!(value instanceof Special)) return identifier(String(value ?? ''));
    const object = project.find(linkIn(value));
    return object ? stemOf(object) : '';
  };
  const stemOf = (object: ProjectObject): string =>
    identifier(object.name) || joined(wordOf(object.partOf), wordOf(object.suffix ?? object.noun));

  // Named objects choose first, so that a derived name never takes one of theirs.
  for (const object of objects.toSorted((a, b) => Number(!identifier(a.name)) - Number(!identifier(b.name)))) {
    const [stem, noun] = [stemOf(object), identifier(object.noun)];
    const isShared = identifier(object.name) !== '' && (nounsByName.get(stem)?.size ?? 0) > 1;
    names.set(object, pool.take(/^\d/.test(stem) ? `${noun}_${stem}` : isShared ? joined(stem, noun) : stem));
  }
  return names;
}
