import { isEmpty, type LiveValue, Special } from '../../provider/discovery.ts';
import { isOfPath, isOfStack, withoutLabels } from '../../provider/labels.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import { isGeneratedInStack, isGeneratedName } from './generated-names.ts';
import { linkIn, type Project, type ProjectObject, specialsIn } from './project.ts';

// Finds the objects that may be one resource of a lost stack, and says why.

/** A resource that is looked for. Values that are not known yet are `undefined`. */
export interface Wanted {
  readonly path: readonly string[];
  readonly type: LeafType;
  readonly given: JsonObject;
  /** With ids for names, and for the resources that have been matched. */
  readonly resolved: JsonObject;
}

export interface Candidate {
  readonly object: ProjectObject;
  /** A label is proof. A name or a place in the topology is only a reason to propose the object. */
  readonly by: 'label' | 'name' | 'topology';
  readonly evidence: string;
  /** The matched resources that it is connected to as the template says. */
  readonly connections: readonly string[];
}

/** What is known while one stack is looked for. */
export interface Search {
  readonly project: Project;
  readonly stack: string;
  /** The objects that no stack of this state or of Heat owns, and that the user has not given to a resource. */
  readonly available: readonly ProjectObject[];
  /** Some object has this stack's label, so a release that writes labels made the stack. */
  readonly hasLabels: boolean;
  /** The path of the resource that has been matched with this id. */
  pathOf(id: string): string | undefined;
  /** Whether the template connects two resources, directly or through a third that refers to both. */
  areNeighbours(path: string, other: string): boolean;
  typeOf(object: ProjectObject): LeafType | undefined;
}

/** The services that keep the label in the description, so that an object with a user's description has none. */
const LABEL_IN_DESCRIPTION: readonly unknown[] = ['designate', 'neutron'];

const textsIn = (value: Json | undefined): string[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [String(value)];

/** The id or the text that a template would give in place of a live value. */
function plainOf(value: LiveValue): unknown {
  if (!(value instanceof Special)) return value;
  return value.is.as === 'link' ? value.is.id : value.is.value;
}

/** Whether the object differs from the template in something that no update could have changed. */
function contradicts({ type, given, resolved }: Wanted, object: ProjectObject, project: Project): boolean {
  return Object.entries(object.properties ?? {}).some(([key, value]) => {
    const wanted = resolved[key];
    if (value === undefined || isEmpty(wanted) || typeof wanted === 'object' || type.properties[key]?.updatable)
      return false;
    // An image or a flavor may have been replaced by another of the same name since.
    const link = linkIn(value);
    if (key === 'name' || (link && !project.find(link))) return false;
    return ![wanted, given[key]].some((each) => String(each).toLowerCase() === String(plainOf(value)).toLowerCase());
  });
}

function connectionsOf({ path, resolved }: Wanted, object: ProjectObject, search: Search): string[] {
  const mentioned = new Set(textsIn(resolved));
  const referred = specialsIn(object.properties)
    .filter((special) => mentioned.has(String(plainOf(special))))
    .flatMap((special) => search.pathOf(linkIn(special)?.id ?? '') ?? []);
  const whole = search.pathOf(linkIn(object.partOf)?.id ?? '');
  return [...new Set([...referred, ...(whole && search.areNeighbours(path.join('/'), whole) ? [whole] : [])])];
}

/** A copy, such as a cloned volume, may have its source's name and label. It counts only if the template asks for it. */
const isStrayCopy = ({ copyOf }: ProjectObject, { resolved }: Wanted): boolean =>
  copyOf !== undefined && !Object.values(resolved).includes(copyOf);

const hasLabelFor = ({ label }: ProjectObject, stack: string, path: readonly string[]): boolean =>
  label !== undefined && isOfStack(label, stack) && isOfPath(label, path);

/** In a stack whose objects have labels, one with room for a label and no marker was let go, or was never its own. */
function lacksExpectedLabel({ type }: Wanted, object: ProjectObject, { hasLabels }: Search): boolean {
  const isDisplaced =
    LABEL_IN_DESCRIPTION.includes(type.service) && Boolean(withoutLabels(object.row ?? {}).description);
  return hasLabels && type.relabel !== undefined && !isDisplaced && !object.isMarked;
}

/** Whether the object has the name that the template gives, or else the one that was generated for the resource. */
function hasNameOf({ path, type, resolved: { name } }: Wanted, object: ProjectObject, stack: string): boolean {
  if (!name) return isGeneratedName(object.name, stack, path);
  return object.type === type.type && [object.name, object.row?.alias, plainOf(object.properties?.name)].includes(name);
}

function withoutProof(wanted: Wanted, object: ProjectObject, search: Search): Candidate | undefined {
  const { type, resolved } = wanted;
  const isNamed = hasNameOf(wanted, object, search.stack);
  // A name that the template gives may be known only once a generated value is.
  const isNameless = !resolved.name && (!object.name || 'name' in resolved || !('name' in type.properties));
  if (!isNamed && !(isNameless && object.type === type.type)) return undefined;
  const isGenerated = isNamed && !resolved.name;
  if (lacksExpectedLabel(wanted, object, search) || (!isGenerated && contradicts(wanted, object, search.project)))
    return undefined;
  const connections = connectionsOf(wanted, object, search);
  if (!isNamed && connections.length === 0) return undefined;
  const reasons = [
    isNamed && (isGenerated ? `has the generated name ${object.name}` : 'has the name that the template gives'),
    connections.length > 0 && `is connected to ${connections.join(' and ')}`,
    object.isMarked && 'was made by Brazier',
  ];
  return {
    object,
    by: isNamed ? 'name' : 'topology',
    evidence: `it ${reasons.filter(Boolean).join(', and ')}`,
    connections,
  };
}

/** Whether the object has no fixed setting that the template leaves out, as a narrower rule of the same group would. */
const saysNoMore = ({ type, resolved }: Wanted, { properties = {} }: ProjectObject): boolean =>
  Object.entries(properties).every(
    ([key, value]) => isEmpty(value) || type.properties[key]?.updatable || key in resolved,
  );

/** The objects that a resource may be. A label rules out all weaker evidence. */
export function candidatesFor(wanted: Wanted, search: Search): Candidate[] {
  const possible = search.available.filter(
    (object) => search.typeOf(object)?.service === wanted.type.service && !isStrayCopy(object, wanted),
  );
  const labelled = possible.filter((object) => hasLabelFor(object, search.stack, wanted.path));
  if (labelled.length > 0) {
    return labelled.map((object) => ({
      object,
      by: 'label',
      evidence: `it has the label ${object.label?.text}`,
      connections: [],
    }));
  }

  const found = possible.flatMap((object) => (object.label ? [] : (withoutProof(wanted, object, search) ?? [])));
  const named = found.filter(({ by }) => by === 'name');
  const exact = found.filter(({ object }) => saysNoMore(wanted, object));
  const best = [named, exact].find((some) => some.length > 0) ?? found;
  // Of two objects with one name, the one that is connected to more of the stack is not a guess.
  const isOutdone = ({ connections: own }: Candidate): boolean =>
    best.some(({ connections }) => connections.length > own.length && own.every((path) => connections.includes(path)));
  return best.filter((candidate) => !isOutdone(candidate));
}

/** The path of a matched resource whose object refers to this one. */
function userOf({ id }: ProjectObject, { available, pathOf }: Search): string | undefined {
  const user = available.find(
    (each) => pathOf(each.id) && specialsIn(each.properties).some((value) => linkIn(value)?.id === id),
  );
  return user && pathOf(user.id);
}

/** What speaks for and against an object that is no candidate, if anything speaks for it. */
export function doubtAbout(wanted: Wanted, object: ProjectObject, search: Search): string | undefined {
  const { stack } = search;
  const isNamed = !object.label && hasNameOf(wanted, object, stack);
  if (isStrayCopy(object, wanted)) {
    const resembles = isNamed || hasLabelFor(object, stack, wanted.path);
    return resembles ? `it is a copy of ${object.copyOf}, and may only have inherited its name or label` : undefined;
  }
  if (isNamed) return 'it has the name, but differs from the template or lacks the label that the others have';
  // A move or an import leaves an object with a name that the template does not predict.
  if (object.type === wanted.type.type && !object.label && !object.skip && !wanted.type.locate) {
    if (isGeneratedInStack(object.name, stack))
      return `its name ${object.name} was generated for another resource of this stack`;
    const user = userOf(object, search);
    if (user) return `it has no label, but ${user} uses it`;
  }
  const isLoose =
    object.type === wanted.type.type && object.isMarked && !object.name && !object.label && !object.partOf;
  return isLoose && !wanted.type.locate ? 'Brazier made it, but nothing ties it to this stack' : undefined;
}
