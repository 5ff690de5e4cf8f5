import type { Cloud } from '../openstack/cloud.ts';
import type { Clock } from '../runtime/clock.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { Random } from '../runtime/random.ts';
import type { Store } from '../store/store.ts';
import type { Limits } from '../template/limits.ts';
import type { StackIdentity } from '../template/model.ts';
import { secretTexts } from '../template/plain.ts';
import { string, type Value } from '../template/value.ts';
import { type Binding, type Blueprint, required } from './blueprint.ts';
import { ResourceFailure } from './context.ts';
import { Holders } from './exclusives.ts';
import { Pacer } from './graph.ts';
import type { Host } from './host.ts';
import type { Instance } from './instance.ts';
import { Lookups } from './names.ts';
import type { TypeRegistry } from './registry.ts';
import { decodeChild } from './source.ts';
import type { Operation, StackState } from './stack-state.ts';
import type { StepOptions } from './step.ts';
import { type StepFailure, Stopped, StopScope } from './stop.ts';
import type { StackNode, Tree } from './tree.ts';
import { Turns } from './turns.ts';

/** What the engine works with, for one root stack. */
export interface World {
  readonly store: Store;
  readonly types: TypeRegistry;
  readonly limits: Limits;
  readonly clock: Clock;
  readonly random: Random;
  readonly cloud: Cloud;
  readonly host: Host;
  /** For `Fn::GetAZs`. */
  availabilityZones(): Promise<readonly string[]>;
}

export interface RunOptions {
  readonly world: World;
  readonly tree: Tree;
  readonly blueprint: Blueprint | undefined;
  /** Absent for a reader, who changes nothing. */
  readonly operation?: Operation;
  /** Throws unless this worker still holds the root. */
  readonly checkLease?: () => Promise<void>;
  readonly lookups?: Lookups;
  readonly parts?: StepOptions['parts'];
}

export const identityOf = ({ id, name, projectId, region }: StackState): StackIdentity => ({
  id: string(id),
  name: string(name),
  projectId: string(projectId),
  region: string(region),
});

/** One pass over a tree, by an operation or a reader: what its steps share, none of which is stored. */
export class Run {
  readonly world: World;
  readonly tree: Tree;
  readonly blueprint: Blueprint | undefined;
  readonly operation: Operation | undefined;
  readonly checkLease: () => Promise<void>;
  readonly lookups: Lookups;
  readonly scope = new StopScope();
  readonly turns = new Turns();
  readonly pacer: Pacer;
  /** Set by the first failure: no further forward step starts. */
  halted: Stopped | undefined;
  onHalt: ((reason: Stopped) => void) | undefined;
  readonly parts: StepOptions['parts'];
  readonly holders: Holders;
  /** The edges that a composite is left with once it has been cleaned up. */
  readonly finalEdges = new WeakMap<Instance, readonly string[]>();
  /** Nested stacks that have a time-out of their own. */
  readonly scopes = new Map<StackNode, StopScope>();
  /** How to show that a nested stack is being updated, once something in it turns out to change. */
  readonly announcers = new Map<StackNode, () => void>();
  /** Ends the pauses of waiting steps, after a signal. */
  readonly wakers = new Set<() => void>();
  /** The live objects last seen, from which attributes are taken. */
  readonly seen = new WeakMap<Instance, Promise<unknown>>();
  readonly compositeAttributes = new WeakMap<Instance, Map<string, Promise<Value>>>();
  /** Rises whenever an attribute is read that must not be reused. */
  liveReads = 0;
  /** For an adoption, the data to adopt; for a restore, the snapshot's copies by resource path. */
  adoption: JsonObject | undefined;
  restoration: JsonObject | undefined;

  readonly #bindings = new WeakMap<StackNode, Binding>();
  readonly #secrets = new Set<string>();
  #approved: ReadonlySet<string> | undefined;

  constructor({ world, tree, blueprint, operation, checkLease, lookups, parts }: RunOptions) {
    this.parts = parts;
    this.holders = new Holders(tree, world.types);
    this.world = world;
    this.tree = tree;
    this.blueprint = blueprint;
    this.operation = operation;
    this.checkLease = checkLease ?? (async () => undefined);
    this.lookups = lookups ?? new Lookups(world.types);
    this.pacer = new Pacer(world.clock);
  }

  get operationId(): string {
    return this.operation?.id ?? '';
  }

  halt({ failure }: StepFailure): void {
    if (this.halted) return;
    this.halted = new Stopped('failure', `stopped because ${failure.path.join('.')} failed`);
    this.onHalt?.(this.halted);
  }

  scopeOf(node: StackNode): StopScope {
    return this.scopes.get(node) ?? (node.parent ? this.scopeOf(node.parent) : this.scope);
  }

  announce(node: StackNode): void {
    const announcer = this.announcers.get(node);
    this.announcers.delete(node);
    announcer?.();
  }

  /** The stack's template as it was last asked for. Throws `TemplateError`. */
  binding(node: StackNode): Binding {
    return this.#bindings.get(node) ?? this.bind(node, this.#bindStored(node));
  }

  bind(node: StackNode, binding: Binding): Binding {
    this.#bindings.set(node, binding);
    for (const value of binding.stack.parameters.values()) this.keepSecret(value);
    return binding;
  }

  /** Frees a finished nested stack's template; it can be bound again from what is stored. */
  unbind(node: StackNode): void {
    this.#bindings.delete(node);
  }

  keepSecret(value: Value): void {
    for (const text of secretTexts(value)) this.#secrets.add(text);
  }

  /** Every secret met so far, with the instance's own. */
  secrets(instance?: Instance): string[] {
    const properties = instance ? [instance.applied, ...instance.attempts] : [];
    return [...this.#secrets, ...properties.flatMap(({ given }) => secretTexts(given))];
  }

  /** Whether the plan that was approved allows destroying this instance, or its data. */
  mayDestroy(instance: Instance): boolean {
    if (!this.operation?.approved) return true;
    this.#approved ??= new Set(this.operation.approved);
    for (let at: Instance | undefined = instance; at; at = this.tree.above(at)) {
      if (at.bornIn === this.operation.id || this.#approved.has(at.id)) return true;
    }
    return false;
  }

  #bindStored(node: StackNode): Binding {
    if (!this.blueprint) throw new ResourceFailure('the stack has no template');
    if (!node.parent) return required(this.blueprint.bindRoot(identityOf(node.state)));
    const parent = this.binding(node.parent);
    const resource = parent.stack.resources.get(node.state.path.at(-1) as string);
    if (!resource || !node.definition)
      throw new ResourceFailure(`${node.state.name} is no longer in its parent's template`);
    return required(this.blueprint.bindChild(parent, resource, decodeChild(node.definition), identityOf(node.state)));
  }
}
