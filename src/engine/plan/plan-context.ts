import type { InheritedEnvironment } from '../../provider/context.ts';
import type { FoundLabel } from '../../provider/labels.ts';
import type { LeafType, ResourceType } from '../../provider/resource-type.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { WORK_FACTOR } from '../../template/bind/evaluator.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { Limits } from '../../template/limits.ts';
import type { ResourceDefinition, StackIdentity } from '../../template/model/model.ts';
import { tooManyResources } from '../../template/value/measure.ts';
import type { MapValue, Span } from '../../template/value/value.ts';
import type { PlannedDisplacement } from '../graph/displacement.ts';
import { StepScheduler } from '../graph/graph.ts';
import { PlannedTree } from '../graph/planned-tree.ts';
import type { Lookups } from '../source/lookups.ts';
import type { ParsedSource } from '../source/parsed-source.ts';
import type { Instance } from '../state/instance.ts';
import type { Claim } from '../state/operation.ts';
import type { ResourcePath } from '../state/path.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { DiagnosticSet } from './diagnostic-set.ts';

/** A leaf without an object. In its properties, what is not known yet is `undefined`. */
export interface ImportRequest {
  readonly path: ResourcePath;
  readonly type: LeafType;
  readonly given: JsonObject;
  /** With ids for names. */
  readonly resolved: JsonObject;
  /** Set if only its properties identify its object. Gives the ids of the objects that have them. */
  readonly locate: (() => Promise<readonly string[]>) | undefined;
}

/** Chooses objects to import while the plan is made, so that each resource sees the ids of those that it refers to. */
export interface ImportFinder {
  find(request: ImportRequest): Promise<string | undefined>;
  /** The names of the members that exist of a group, for groups that name their members at random. */
  membersOf(group: ResourcePath): readonly string[];
}

export interface PlanContextOptions {
  readonly parsedSource: ParsedSource;
  readonly identity: StackIdentity;
  readonly limits: Limits;
  readonly clock: Clock;
  /** A reader of the stack as it is, and of its cloud. Without one the template is only validated. */
  readonly run?: StackReader;
  readonly rollback?: boolean;
  /**
   * Treats all attributes of new resources as unknown, so that a fault in their use fails the resource later, as in
   * Heat.
   */
  readonly blind?: boolean;
  /** As in `OperationRun`. */
  readonly adoption?: JsonObject;
  readonly restoration?: JsonObject;
  /** The ids of the objects to import, by `pathText`. */
  readonly importIds?: ReadonlyMap<string, string>;
  /** The paths of those that this request did not name. One of them that cannot be made is skipped, and refuses nothing. */
  readonly optionalImports?: ReadonlySet<string>;
  /** What earlier plans of the same tree found out about those, which this one adds to. */
  readonly plannedImports?: Map<string, PlannedImport>;
  /** Decides on all imports, in place of `importIds`. */
  readonly finder?: ImportFinder;
  /** Only these resources are planned, and those that enclose them or lie inside them. */
  readonly confinedTo?: readonly ResourcePath[];
  /** Takes the place of the reader's own look-ups. */
  readonly lookups?: Lookups;
}

/** A resource that is going to be given new properties, for checking against the cloud. */
export interface PendingWrite {
  readonly stackPath: readonly string[];
  readonly resource: ResourceDefinition;
  readonly type: ResourceType;
  /** With ids for the names that could be resolved. */
  readonly properties: MapValue;
  /** Set if it is updated in place. */
  readonly instance?: Instance;
  inheritedEnvironment(): InheritedEnvironment;
}

/** What a plan found out about one import. */
export interface PlannedImport {
  readonly claim: Claim;
  readonly notCompared?: readonly string[];
  /** Why the object cannot be imported. */
  readonly refusal?: string;
  /** Why an optional import is not made. `isHarmful` if the object could be had, but would be replaced or wiped. */
  readonly skipped?: { readonly why: string; readonly isHarmful?: boolean };
  /** The object's label, if another state wrote it. */
  readonly foreignLabel?: FoundLabel;
}

/** A name that must stand for a cloud object, and the place to report if it does not. */
export interface NameUse {
  readonly stackPath: readonly string[];
  readonly kind: string;
  readonly name: string;
  readonly secret: boolean;
  readonly subject: string;
  readonly span?: Span;
}

/** For every this many resources, a tree may handle another `valueNodes` values. */
const RESOURCES_PER_ALLOWANCE = 200;

/** The options of one plan, and what its walk over the tree collects. */
export class PlanContext {
  readonly options: PlanContextOptions;
  readonly scheduler: StepScheduler;
  diagnostics = new DiagnosticSet();
  planned: PlannedTree;
  /** The instances that stay, but that an earlier walk found to come back changed after stepping aside. */
  readonly displaced = new Map<Instance, PlannedDisplacement>();
  readonly pendingWrites: PendingWrite[] = [];
  readonly nameUses: NameUse[] = [];
  /** The types in use, each with a resource that has it. */
  readonly types = new Map<ResourceType, ResourceDefinition>();
  /** Ids of the instances that the plan may destroy. */
  readonly destroyableIds: string[] = [];
  readonly claims: Claim[] = [];
  readonly imports: Map<string, PlannedImport>;
  /** The objects that the template refers to by `external_id`. */
  readonly externalObjects: Omit<Claim, 'path'>[] = [];
  /** How many resources have been looked at. */
  visited = 0;
  #resources = 0;
  #effort = 0;

  constructor(options: PlanContextOptions, planned = new PlannedTree(options.run?.tree)) {
    this.options = options;
    this.planned = planned;
    this.imports = options.plannedImports ?? new Map();
    this.scheduler = new StepScheduler(options.clock);
  }

  /** Records that the plan deletes this instance. */
  drop(instance: Instance): void {
    this.destroyableIds.push(instance.id);
    this.planned.drop(instance);
  }

  /** Forgets what the walk has collected, so that it can be taken again in the knowledge of these displacements. */
  restart(displacements: readonly PlannedDisplacement[]): void {
    for (const displacement of displacements) this.displaced.set(displacement.instance, displacement);
    this.diagnostics = new DiagnosticSet();
    this.planned = new PlannedTree(this.options.run?.tree);
    for (const list of [this.pendingWrites, this.nameUses, this.destroyableIds, this.claims]) list.length = 0;
    this.visited = this.#resources = this.#effort = 0;
  }

  /** A limit was passed, and nothing more is expanded. */
  get overLimit(): boolean {
    return this.diagnostics.overLimit;
  }

  /** Faults that spoil only an output do not keep a stack from being created. */
  get severityInOutputs(): Diagnostic['severity'] {
    return this.options.run ? 'warning' : 'error';
  }

  /** Counts a stack's resources, and says whether it is within the limits. */
  admit(resources: number, depth: number, span?: Span): boolean {
    const { limits } = this.options;
    this.#resources += resources;
    if (depth > limits.nestingDepth) {
      const help = 'does a template include itself? The limit is nestingDepth';
      this.#refuse(`Recursion depth exceeds ${limits.nestingDepth}.`, span, help);
    }
    if (this.#resources > limits.resources) {
      this.#refuse(tooManyResources(limits), span, 'the limit is resources');
    }
    return !this.overLimit;
  }

  /** Counts values handled. The allowance grows with each resource, so that a large tree is not refused for its size. */
  charge(values: number, span?: Span): void {
    const { valueNodes } = this.options.limits;
    this.#effort += values;
    const allowed = valueNodes * (WORK_FACTOR + this.visited / RESOURCES_PER_ALLOWANCE);
    if (this.#effort <= allowed) return;
    const message = `The stack and its nested stacks handle more than ${Math.round(allowed)} values in all (limit valueNodes).`;
    this.#refuse(message, span);
  }

  #refuse(message: string, span: Span | undefined, help?: string): void {
    this.diagnostics.add([{ severity: 'error', code: 'limit-exceeded', message, span, help }]);
  }
}
