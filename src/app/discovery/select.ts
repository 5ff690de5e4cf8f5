import { Refusal } from '../errors.ts';
import { linkIn, type Project, type ProjectObject, specialsIn } from './project.ts';

/** Narrows `generate`. With none of these it takes the whole project. */
export interface Selection {
  /** Objects that have all of these tags, with their parts. */
  readonly tags?: readonly string[];
  /** Objects with one of these names, with their parts. `*` stands for any text. */
  readonly names?: readonly string[];
  /** The ids of objects to take with what uses them directly, and with all that those need. */
  readonly from?: readonly string[];
}

const matcher = (pattern: string): RegExp =>
  new RegExp(
    `^${pattern
      .split(/\*+/)
      .map((text) => text.replace(/[\\^$.+?()[\]{}|]/g, '\\$&'))
      .join('.*')}$`,
    's',
  );

function matching({ objects }: Project, { tags = [], names = [] }: Selection): ProjectObject[] {
  if (tags.length + names.length === 0) return [];
  const patterns = names.map(matcher);
  const isNamed = ({ name, row }: ProjectObject): boolean =>
    patterns.length === 0 || patterns.some((pattern) => pattern.test(name || String(row?.alias ?? '')));
  const found = objects.filter((object) => isNamed(object) && tags.every((tag) => object.tags.includes(tag)));
  if (found.length > 0) return found;
  const wanted = [
    names.length > 0 && `is named ${names.join(' or ')}`,
    tags.length > 0 && `has the tag ${tags.join(' and ')}`,
  ];
  const hint = names.some((name) => !name.includes('*')) ? ' A name must match whole; * stands for any text.' : '';
  throw new Refusal('not-found', `No object of this project ${wanted.filter(Boolean).join(' and ')}.${hint}`);
}

/** The objects that a selection asks for, including those that will be skipped. `isUsable` ends a chain of needs. */
export function select(
  project: Project,
  selection: Selection,
  isUsable: (object: ProjectObject) => boolean,
): ProjectObject[] {
  const { objects } = project;
  const { tags = [], names = [], from = [] } = selection;
  if (tags.length + names.length + from.length === 0) return [...objects];

  const needsOf = (object: ProjectObject): ProjectObject[] =>
    specialsIn(object.properties).flatMap((special) => project.find(linkIn(special)) ?? []);
  const parts = new Map<ProjectObject | undefined, ProjectObject[]>();
  for (const object of objects) {
    const whole = project.find(linkIn(object.partOf));
    if (!parts.get(whole)?.push(object)) parts.set(whole, [object]);
  }
  const closure = (
    seeds: readonly ProjectObject[],
    next: (object: ProjectObject) => ProjectObject[],
  ): Set<ProjectObject> => {
    const reached = new Set(seeds);
    for (const object of reached) for (const other of isUsable(object) ? next(object) : []) reached.add(other);
    return reached;
  };

  const starts = from.flatMap((id) => {
    const start =
      objects.find((object) => object.id === id && object.kind) ?? objects.find((object) => object.id === id);
    if (!start) throw new Refusal('not-found', `No object of this project has the id ${id}.`);
    const whole = start.inline ? project.find(linkIn(start.partOf)) : undefined;
    return [whole ?? start, ...objects.filter((object) => !object.inline && needsOf(object).includes(start))];
  });
  const chosen = new Set([
    ...closure(matching(project, selection), (object) => parts.get(object) ?? []),
    ...closure(starts, (object) => [...(parts.get(object) ?? []), ...needsOf(object)]),
  ]);
  return objects.filter((object) => chosen.has(object));
}
