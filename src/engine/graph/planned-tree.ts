import type { ResourceType } from '../../provider/resource-type.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { list, type MapValue, map, string, type Value } from '../../template/value/value.ts';
import { forHandlers } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import type { Tree } from '../state/tree.ts';
import { Declarations, type Declarer } from './declarations.ts';
import type { TreeShape } from './tree-order.ts';

type Path = readonly string[];

export const pathId = (path: Path): string => JSON.stringify(path);

/** What a plan expects to become of one resource. */
export interface PlannedStep {
  readonly path: Path;
  readonly resource: ResourceDefinition;
  readonly type: ResourceType;
  readonly properties: MapValue;
  readonly action: 'create' | 'update' | 'replace' | 'keep';
  /** False if the action rests on values that are not known yet. */
  readonly certain: boolean;
  /** The instance that is kept, updated or replaced. */
  readonly instance?: Instance;
}

/** Objects that do not exist yet get ids without spaces or colons, which separate the parts of keys. */
const placeholderFor = (id: string): string => `planned-${Buffer.from(id).toString('base64url')}`;

/** The whole tree as a plan expects it to end up, with the declarations of its objects. */
export class PlannedTree implements TreeShape {
  readonly declarations: Declarations<PlannedStep>;
  readonly #tree: Tree | undefined;
  readonly #operationId: string | undefined;
  readonly #steps = new Map<string, PlannedStep>();
  readonly #bySelf = new Map<string, PlannedStep>();
  readonly #described = new Map<PlannedStep, Declarer>();
  readonly #sequential = new Set<string>();
  readonly #dropped = new Set<Instance>();
  /** Outgoing instances that the plan makes current again, as a rollback does. */
  readonly #returning = new Set<Instance>();

  constructor(tree?: Tree, operationId?: string) {
    this.#tree = tree;
    this.#operationId = operationId;
    this.declarations = new Declarations<PlannedStep>(
      [],
      (step) => this.describe(step),
      (id) => this.describe(this.#bySelf.get(id)),
    );
  }

  get steps(): Iterable<PlannedStep> {
    return this.#steps.values();
  }

  /** The first plan for a path stands. */
  add(step: PlannedStep): void {
    const { path, instance, action } = step;
    if (this.at(path)) return;
    this.#steps.set(pathId(path), step);
    this.#bySelf.set(this.#selfOf(step), step);
    this.declarations.invalidate(step);
    if (instance && action === 'replace') this.drop(instance);
    else if (instance && this.#tree?.isOutgoing(instance)) this.#returning.add(instance);
  }

  /** Records that the plan deletes this instance, and all that is below it. */
  drop(instance: Instance): void {
    this.#dropped.add(instance);
  }

  markSequential(path: Path): void {
    this.#sequential.add(pathId(path));
  }

  at(path: Path): PlannedStep | undefined {
    return this.#steps.get(pathId(path));
  }

  prerequisites(path: Path): readonly string[] {
    return this.at(path)?.resource.dependsOn ?? [];
  }

  isSequential(path: Path): boolean {
    return this.#sequential.has(pathId(path));
  }

  get dropsAnything(): boolean {
    return this.#dropped.size > 0;
  }

  /** Whether the plan deletes this instance or one that it belongs to. */
  isDropped(instance: Instance): boolean {
    for (let at: Instance | undefined = instance; at; at = this.#tree?.above(at))
      if (this.#dropped.has(at)) return true;
    return false;
  }

  isReturning(instance: Instance): boolean {
    return this.#returning.has(instance);
  }

  keys(declaration: 'holds' | 'provides' | 'needs', step: PlannedStep | undefined): string[] {
    return this.declarations.keys(declaration, this.describe(step));
  }

  /** The other resources that provide what this one needs. */
  providersFor(step: PlannedStep, needs: readonly string[] = this.keys('needs', step)): PlannedStep[] {
    const found = needs.flatMap((key) => this.declarations.providers.matching(key).map(([provider]) => provider));
    return [...new Set(found)].filter((provider) => provider !== step);
  }

  describe(step: PlannedStep | undefined): Declarer | undefined {
    if (step?.type.kind !== 'leaf') return undefined;
    const { type, properties } = step;
    const described = this.#described.get(step) ?? {
      type,
      self: this.#selfOf(step),
      properties: [forHandlers(type.properties, this.#withIds(properties) as MapValue)],
    };
    this.#described.set(step, described);
    return described;
  }

  /** An object that only may be replaced keeps its id here: if it is replaced, nothing contends for keys with that id. */
  #selfOf({ path, instance, action, certain }: PlannedStep): string {
    return (action !== 'replace' || !certain ? instance?.physicalId : undefined) ?? placeholderFor(pathId(path));
  }

  /** Gives each object one id throughout, whether it was planned before or after the running operation created it. */
  #withIds(value: Value): Value {
    if (value.kind === 'list') return list(value.items.map((item) => this.#withIds(item)));
    if (value.kind === 'map')
      return map(Array.from(value.entries, ([key, item]) => [key, this.#withIds(item)] as const));
    const step = this.#steps.get((value.kind === 'unknown' ? value.idOf : this.#pathOfNewObject(value)) ?? '');
    return step ? string(this.#selfOf(step)) : value;
  }

  #pathOfNewObject(value: Value): string | undefined {
    const instance = value.kind === 'string' ? this.#tree?.byHandle(value.value) : undefined;
    const isNew = instance?.current && !instance.owner && instance.createdByOperation === this.#operationId;
    return isNew && this.#tree ? pathId(pathOf(this.#tree, instance)) : undefined;
  }
}

/** The names of an instance's resource and of those above it, from the root down. */
export const pathOf = (tree: Tree, instance: Instance): string[] => [
  ...tree.stackOf(instance).state.path,
  instance.name,
];
