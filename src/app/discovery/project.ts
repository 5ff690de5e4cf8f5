import { fromInstanceRecord } from '../../engine/index.ts';
import { CloudError } from '../../openstack/errors.ts';
import { type LiveObject, type LiveValue, type ObjectLink, ProjectReader, Special } from '../../provider/discovery.ts';
import { type FoundLabel, labelOn, markerIn, ownTextsOf, withoutLabels } from '../../provider/labels.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import { heatResources, heatStacks } from '../import/heat-stack.ts';
import type { Session } from '../session.ts';

/** An object of the project, with what is known about whose it is. */
export interface ProjectObject extends LiveObject {
  /** Empty if it has none. */
  readonly name: string;
  readonly tags: readonly string[];
  readonly label?: FoundLabel;
  /** Brazier created it, for some stack. */
  readonly isMarked: boolean;
  /** The stack of this state or of Heat that has it on record: `the stack web`. */
  readonly owner?: string;
}

export interface Project {
  readonly objects: readonly ProjectObject[];
  /** What could not be read. */
  readonly warnings: readonly string[];
  find(link: ObjectLink | undefined): ProjectObject | undefined;
}

/** A stack's record of an object. */
interface Claim {
  readonly id: string;
  readonly type: string;
  readonly owner: string;
}

const IDS_PER_QUERY = 500;

export function linkIn(value: LiveValue): ObjectLink | undefined {
  const special = value instanceof Special ? value.is : undefined;
  return special?.as === 'link' ? special : special?.as === 'attribute' ? special.of : undefined;
}

/** The links and settings at any depth of a value. */
export function specialsIn(value: LiveValue): Special[] {
  if (value instanceof Special) return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(specialsIn) : [];
}

async function claimsInState(session: Session, ids: readonly string[]): Promise<Claim[]> {
  const roots = await session.store.listStacks({ scope: await session.scope() });
  const names = new Map(roots.map(({ id, name }) => [id, name]));
  const claims: Claim[] = [];
  for (let from = 0; from < ids.length; from += IDS_PER_QUERY) {
    for (const record of await session.store.listInstances({ physicalIds: ids.slice(from, from + IDS_PER_QUERY) })) {
      if (!names.has(record.rootId)) continue;
      const { ownership, implementation: type, physicalId: id = '' } = fromInstanceRecord(record);
      if (ownership !== 'external') claims.push({ id, type, owner: `the stack ${names.get(record.rootId)}` });
    }
  }
  return claims;
}

async function claimsInHeat({ caller: { cloud } }: Session, warnings: string[]): Promise<Claim[]> {
  if (!(await cloud.has('heat'))) return [];
  try {
    const claims = (await heatStacks(cloud)).map(async (stack) =>
      (await heatResources(cloud, stack)).map(({ physical_resource_id: id, resource_type: type }) => ({
        id,
        type,
        owner: `Heat's stack ${stack.stack_name}`,
      })),
    );
    return (await Promise.all(claims)).flat();
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    warnings.push(`Heat could not be asked which objects its stacks own, so they may be included: ${error.message}`);
    return [];
  }
}

/** Reads every object of the caller's project that a resource module can describe. */
export async function readProject(session: Session): Promise<Project> {
  const { cloud } = session.caller;
  const { types } = session.services;
  const reader = new ProjectReader(cloud, (await cloud.identity()).projectId);
  const found = (await Promise.all(types.discoverers.map((discover) => discover(reader)))).flat();
  const warnings = reader.forbidden.map((what) => `You may not list ${what}, so those objects are missing.`);

  const byId = new Map<string, LiveObject[]>();
  for (const object of found) byId.set(object.id, [...(byId.get(object.id) ?? []), object]);
  const claims = await Promise.all([claimsInHeat(session, warnings), claimsInState(session, [...byId.keys()])]);
  const owners = new Map<LiveObject, string>();
  for (const { id, type, owner } of claims.flat()) {
    // An attachment has its volume's id, so the type decides which of the two is meant.
    const sharing = byId.get(id) ?? [];
    const exact = sharing.filter((object) => object.type === type);
    const isConnector = (types.find(type) as LeafType | undefined)?.naturalKey === true;
    for (const object of exact.length > 0 ? exact : sharing.filter(({ kind }) => !kind === isConnector))
      owners.set(object, owner);
  }

  // A clone carries the label of its source, which says nothing about the clone.
  const labelOf = ({ row = {} }: LiveObject): FoundLabel | undefined => labelOn(row);
  const originals = new Set(found.filter(({ copyOf }) => !copyOf).map((object) => labelOf(object)?.text));
  const objects = found.map((object): ProjectObject => {
    const label = labelOf(object);
    const { name, tags } = withoutLabels(object.row ?? {});
    return {
      ...object,
      name: String(name ?? ''),
      tags: Array.isArray(tags) ? tags : [],
      label: object.copyOf && originals.has(label?.text) ? undefined : label,
      isMarked: ownTextsOf(object.row ?? {}).some(markerIn),
      owner: owners.get(object),
    };
  });
  const linkable = new Map(objects.map((object) => [`${object.kind} ${object.id}`, object]));
  return { objects, warnings, find: (link) => link && linkable.get(`${link.kind} ${link.id}`) };
}
