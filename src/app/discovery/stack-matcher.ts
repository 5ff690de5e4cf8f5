import {
  type ImportFinder,
  type ImportRequest,
  membersNamedIn,
  type PlannedChange,
  pathText,
} from '../../engine/index.ts';
import { isOfStack, memberInLabel } from '../../provider/labels.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import { Refusal } from '../errors.ts';
import type { Session } from '../session.ts';
import { memberInName } from './generated-names.ts';
import { type Loss, lossOf } from './losses.ts';
import { candidatesFor, doubtAbout, type Search } from './match.ts';
import type { Project, ProjectObject } from './project.ts';
import type { ObjectEvidence, RecoveredResource, RecoverOptions, Recovery } from './recovery.ts';

type Found = ObjectEvidence & Pick<Recovery['matches'][number], 'by'> & { readonly object?: ProjectObject };

/** What one walk over the template found for one resource. */
interface Finding {
  readonly request: ImportRequest;
  readonly candidates: readonly Found[];
  readonly loss: Loss | undefined;
}

const resourceOf = ({ request: { path, type } }: Finding): RecoveredResource => ({ path, resource_type: type.type });

const shown = ({ physical_resource_id, evidence }: Found): ObjectEvidence => ({ physical_resource_id, evidence });

/** Whether the type's resources have an object in the cloud, and not only a record in the state. */
const hasObject = ({ service, read, local }: LeafType): boolean =>
  service !== undefined && read !== undefined && !local;

/** The resources that each resource refers to or is referred to by, and those that are referred to together with it. */
function neighboursIn(changes: readonly PlannedChange[]): Map<string, Set<string>> {
  const neighbours = new Map<string, Set<string>>();
  for (const { path, dependsOn } of changes) {
    const together = [pathText(path), ...dependsOn.map((name) => pathText([...path.slice(0, -1), name]))];
    for (const key of together) neighbours.set(key, new Set([...(neighbours.get(key) ?? []), ...together]));
  }
  return neighbours;
}

/** Answers a plan's walk with the objects of a lost stack, and collects the evidence. */
export class StackMatcher implements ImportFinder {
  readonly #session: Session;
  readonly #search: Search;
  readonly #given: ReadonlyMap<string, string>;
  readonly #toCreate: ReadonlySet<string>;
  /** The user has given an object with this stack's label, and so has said which states' labels count. */
  readonly #isStateChosen: boolean;
  /** By path, in the order of the last walk. */
  #findings = new Map<string, Finding>();
  readonly #pathsById = new Map<string, string>();
  #neighbours = new Map<string, Set<string>>();
  #matchedBefore = -1;

  constructor(
    session: Session,
    project: Project,
    stack: string,
    { imports = {}, create = [], matchNames }: RecoverOptions,
  ) {
    this.#session = session;
    this.#given = new Map(Object.entries(imports));
    this.#toCreate = new Set(create);
    const givenIds = new Set(this.#given.values());
    const stateOf = ({ label }: ProjectObject): string | undefined =>
      label && isOfStack(label, stack) ? label.state : undefined;
    const states = new Set(project.objects.flatMap((object) => (givenIds.has(object.id) && stateOf(object)) || []));
    this.#isStateChosen = states.size > 0;
    const isOfOtherState = ({ label }: ProjectObject): boolean =>
      this.#isStateChosen && !!label && !states.has(label.state);
    // An attachment has its volume's id, and is still to be found when the volume is given.
    const isGiven = ({ id, row }: ProjectObject): boolean => row !== undefined && givenIds.has(id);
    this.#search = {
      project,
      stack,
      available: project.objects.filter((object) => !object.owner && !isGiven(object) && !isOfOtherState(object)),
      hasLabels: !matchNames && project.objects.some(stateOf),
      pathOf: (id) => this.#pathsById.get(id),
      areNeighbours: (path, other) => this.#neighbours.get(path)?.has(other) === true,
      typeOf: ({ type = '' }) => session.services.types.find(type) as LeafType | undefined,
    };
  }

  membersOf(group: readonly string[]): string[] {
    const { available, stack } = this.#search;
    const found = available.flatMap(({ label, name, copyOf }) => {
      if (label) return (isOfStack(label, stack) && memberInLabel(label, group)) || [];
      return (!copyOf && memberInName(name, stack, group)) || [];
    });
    return [...new Set([...membersNamedIn(this.#given, group), ...found])];
  }

  async find(request: ImportRequest): Promise<string | undefined> {
    const { path, type, resolved } = request;
    const finding = { request, candidates: await this.#candidatesFor(request), loss: lossOf(type, resolved) };
    this.#findings.set(pathText(path), finding);
    const [only, ...others] = finding.candidates;
    if (!only || others.length > 0) return undefined;
    if (!request.locate) this.#pathsById.set(only.physical_resource_id, pathText(path));
    return only.physical_resource_id;
  }

  #isSought({ type, path }: ImportRequest): boolean {
    return hasObject(type) && !this.#toCreate.has(pathText(path));
  }

  async #candidatesFor(request: ImportRequest): Promise<Found[]> {
    const given = this.#given.get(pathText(request.path));
    if (given !== undefined) return [{ physical_resource_id: given, by: 'given', evidence: 'you gave its id' }];
    if (!this.#isSought(request)) return [];
    const located = (await request.locate?.()) ?? [];
    if (located.length > 0)
      return located.map((id) => ({
        physical_resource_id: id,
        by: 'topology',
        evidence: 'it is exactly what the template describes',
      }));
    return candidatesFor(request, this.#search).map(({ object, by, evidence }) => ({
      physical_resource_id: object.id,
      by,
      evidence,
      object,
    }));
  }

  /** Takes in the result of a walk, and says whether another walk could match more. */
  learnsFrom(changes: readonly PlannedChange[]): boolean {
    const inOrder = changes.flatMap(({ path }) => this.#findings.get(pathText(path)) ?? []);
    this.#findings = new Map(inOrder.map((finding) => [pathText(finding.request.path), finding]));
    this.#neighbours = neighboursIn(changes);
    for (const { path, physicalId } of changes)
      if (physicalId && !this.#pathsById.has(physicalId)) this.#pathsById.set(physicalId, pathText(path));
    const sought = inOrder.filter(({ request }) => this.#isSought(request));
    const matched = sought.filter(({ candidates }) => candidates.length === 1).length;
    const hasGained = matched > this.#matchedBefore;
    this.#matchedBefore = matched;
    return hasGained && matched < sought.length;
  }

  /** The objects that nearly fit a resource without a match. Creating another in their place would be a guess too. */
  #nearMisses({ request }: Finding, taken: ReadonlySet<ProjectObject | undefined>): Found[] {
    const { available, typeOf } = this.#search;
    return available.flatMap((object) => {
      if (taken.has(object) || typeOf(object)?.service !== request.type.service) return [];
      const evidence = doubtAbout(request, object, this.#search);
      return evidence ? { physical_resource_id: object.id, evidence, by: 'name', object } : [];
    });
  }

  result(): Recovery {
    const { project, available, stack } = this.#search;
    const findings = [...this.#findings.values()];
    const unknown = [...this.#toCreate].find((path) => !this.#findings.has(path));
    if (unknown) throw new Refusal('invalid', `Cannot create ${unknown}: the template has no such resource.`);
    const single = findings.flatMap((finding) =>
      finding.candidates.length === 1 ? { finding, found: finding.candidates[0] as Found } : [],
    );
    const objects = single.map(({ found }) => found.object);
    const states = [...new Set(objects.flatMap((object) => object?.label?.state ?? []))];
    const mixesStates = states.length > 1 && !this.#isStateChosen;
    const isContested = (object: ProjectObject | undefined): boolean =>
      object !== undefined &&
      (objects.indexOf(object) !== objects.lastIndexOf(object) || (mixesStates && !!object.label));
    const taken = new Set(findings.flatMap(({ candidates }) => candidates.map(({ object }) => object)));
    const ambiguous = findings.flatMap((finding) => {
      const { request, candidates } = finding;
      if (candidates.length > 1 || isContested(candidates[0]?.object)) return finding;
      const nearMisses = candidates.length === 0 && this.#isSought(request) ? this.#nearMisses(finding, taken) : [];
      return nearMisses.length > 0 ? { ...finding, candidates: nearMisses } : [];
    });
    const certain = single.filter(({ found }) => !isContested(found.object));
    const done = findings.filter(({ loss, candidates }) => loss?.isRecordedAsDone && candidates.length === 0);
    const imports = Object.fromEntries([
      ...this.#given,
      ...certain.map(({ finding, found }) => [pathText(finding.request.path), found.physical_resource_id]),
      ...done.map(({ request }) => [pathText(request.path), this.#session.services.random.uuid()]),
    ]);
    const mixed = `The labels come from the states ${states.join(' and ')}, which each had a stack ${stack}. Give the id of one object, and only its state's labels count.`;
    return {
      imports: ambiguous.length > 0 ? undefined : imports,
      matches: certain.map(({ finding, found }) => ({ ...resourceOf(finding), ...shown(found), by: found.by })),
      ambiguous: ambiguous.map((finding) => ({ ...resourceOf(finding), candidates: finding.candidates.map(shown) })),
      missing: findings
        .filter(({ request, candidates }) => candidates.length === 0 && hasObject(request.type))
        .filter(({ request }) => !ambiguous.some((each) => each.request === request))
        .map(resourceOf),
      lost: findings.flatMap((finding) =>
        finding.loss ? { ...resourceOf(finding), description: finding.loss.description } : [],
      ),
      leftovers: available
        .filter((object) => object.label && isOfStack(object.label, stack) && !taken.has(object))
        .map(({ noun, id, label }) => ({
          kind: noun,
          physical_resource_id: id,
          evidence: `it has the label ${label?.text}`,
        })),
      warnings: [...project.warnings, ...(mixesStates ? [mixed] : [])],
    };
  }
}
