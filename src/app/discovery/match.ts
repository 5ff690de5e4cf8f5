import type { PlannedChange } from '../../engine/index.ts';
import { isEmpty, type LiveValue, Special } from '../../provider/discovery.ts';
import { isOfPath, isOfStack, withoutLabels } from '../../provider/labels.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import { linkIn, type Project, type ProjectObject } from './project.ts';

// Finds the objects that may be a lost stack's resource, and says why.

export interface Candidate {
  readonly object: ProjectObject;
  /** `label` is proof. A name or a position is only a reason to propose the object. */
  readonly by: 'label' | 'name' | 'topology';
  readonly evidence: string;
}

/** What is known while one stack is being recovered. */
export interface Search {
  readonly project: Project;
  readonly stack: string;
  /** The objects that no stack of this state or of Heat owns. */
  readonly available: readonly ProjectObject[];
  /** The paths of the objects that have been matched so far. */
  readonly matched: ReadonlyMap<ProjectObject, string>;
  /** Some object has this stack's label, so a release that writes labels made the stack. */
  readonly hasLabels: boolean;
}

const UNKNOWN = '(known later)';
const RANDOM_PART = '?'.repeat(12);

/** Whether a name is the one that Brazier or Heat makes up for a resource. A long one keeps its start and its end. */
function isGeneratedName(name: string, stack: string, path: readonly string[]): boolean {
  const pattern = [stack, ...path.flatMap((step) => [step, RANDOM_PART])].join('-');
  const wanted =
    name.length < pattern.length && name.length > 40
      ? `${pattern.slice(0, 2)}-${pattern.slice(3 - name.length)}`
      : pattern;
  return name.length === wanted.length && wanted.split('').every((each, at) => each === '?' || each === name[at]);
}

const plainOf = (value: LiveValue): unknown =>
  value instanceof Special && 'value' in value.is ? value.is.value : value;

/** The matched resources that the object is connected to as the template says, or `undefined` if it contradicts the template. */
function connections(
  { properties }: PlannedChange,
  type: LeafType,
  object: ProjectObject,
  search: Search,
): string[] | undefined {
  const connected: string[] = [];
  for (const [key, value] of Object.entries(object.properties ?? {})) {
    const wanted = properties[key];
    if (key === 'name' || value === undefined || wanted === UNKNOWN || isEmpty(wanted) || typeof wanted === 'object')
      continue;
    const link = linkIn(value);
    const other = search.project.find(link);
    if (value instanceof Special && value.is.as === 'link') {
      if (other && wanted !== other.id && wanted !== other.name) return undefined;
    } else if (!type.properties[key]?.updatable && String(plainOf(value)) !== String(wanted)) return undefined;
    if (other && search.matched.has(other)) connected.push(search.matched.get(other) as string);
  }
  const whole = search.matched.get(search.project.find(linkIn(object.partOf)) as ProjectObject);
  return [...new Set([...connected, ...(whole ? [whole] : [])])];
}

/** A copy, such as a cloned volume, takes the name and the label of its source, unless the template asked for the copy. */
export const isStrayCopy = ({ copyOf }: ProjectObject, { properties }: PlannedChange): boolean =>
  copyOf !== undefined && !Object.values(properties).includes(copyOf);

export const hasLabelFor = ({ label }: ProjectObject, stack: string, path: readonly string[]): boolean =>
  label !== undefined && isOfStack(label, stack) && isOfPath(label, path);

function withoutProof(
  change: PlannedChange,
  type: LeafType,
  object: ProjectObject,
  search: Search,
): Candidate | undefined {
  const connected = connections(change, type, object, search);
  if (!connected) return undefined;
  const position = connected.length > 0 ? `is connected to ${connected.join(' and ')}` : undefined;
  const found = (by: Candidate['by'], ...reasons: (string | undefined)[]): Candidate => ({
    object,
    by,
    evidence: `it ${[...reasons, object.isMarked && 'was made by Brazier'].filter(Boolean).join(', and ')}`,
  });
  const { name } = change.properties;
  if (!name && isGeneratedName(object.name, search.stack, change.path))
    return found('name', `has the generated name ${object.name}`, position);

  // Where the stack's other objects have labels, an object with room for one and no sign of Brazier is somebody else's.
  const hasRoom = type.relabel && !withoutLabels(object.row ?? {}).description;
  if (search.hasLabels && hasRoom && !object.isMarked) return undefined;
  const names = [object.name, object.row?.alias, plainOf(object.properties?.name)];
  if (name && name !== UNKNOWN) return names.includes(name) ? found('name', `is named ${name}`, position) : undefined;
  const isSettled = Object.keys(object.properties ?? {}).every(
    (key) => change.properties[key] !== UNKNOWN || !linkIn(object.properties?.[key]),
  );
  const isNameless = name === UNKNOWN || !object.name || !('name' in type.properties);
  return position && isSettled && isNameless ? found('topology', position) : undefined;
}

/** The objects that this resource may be. A label rules out all weaker evidence. */
export function candidatesFor(change: PlannedChange, type: LeafType, search: Search): Candidate[] {
  const free = search.available.filter((object) => !search.matched.has(object) && !isStrayCopy(object, change));
  const labelled = free.filter((object) => hasLabelFor(object, search.stack, change.path));
  if (labelled.length > 0)
    return labelled.map((object) => ({ object, by: 'label', evidence: `it has the label ${object.label?.text}` }));

  const found = free
    .filter((object) => object.type === type.type && !object.label)
    .flatMap((object) => withoutProof(change, type, object, search) ?? []);
  // Of several rules of one group, say, the one that has nothing beyond what the template says.
  const exact = found.filter(
    ({ by, object }) =>
      by === 'topology' &&
      Object.entries(object.properties ?? {}).every(
        ([key, value]) => isEmpty(value) || type.properties[key]?.updatable || key in change.properties,
      ),
  );
  return exact.length > 0 && found.every(({ by }) => by === 'topology') ? exact : found;
}
