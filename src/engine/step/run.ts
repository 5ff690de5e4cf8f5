import type { Cloud } from '../../openstack/cloud.ts';
import { ResourceFailure } from '../../provider/context.ts';
import type { Host } from '../../provider/host.ts';
import { Stopped } from '../../provider/stopped.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { KeyedMutex } from '../../runtime/keyed-mutex.ts';
import type { Random } from '../../runtime/random.ts';
import type { Store } from '../../store/contracts/store.ts';
import type { Limits } from '../../template/limits.ts';
import type { StackIdentity } from '../../template/model/model.ts';
import { secretTexts } from '../../template/value/plain.ts';
import { string, type Value } from '../../template/value/value.ts';
import { ExclusiveKeyIndex } from '../graph/exclusive-keys.ts';
import { StepScheduler } from '../graph/graph.ts';
import { Lookups } from '../source/lookups.ts';
import { type Binding, type ParsedSource, required } from '../source/parsed-source.ts';
import type { TypeRegistry } from '../source/type-registry.ts';
import type { Instance } from '../state/instance.ts';
import type { Operation, StackState } from '../state/stack-state.ts';
import { decodeChild } from '../state/stored-source.ts';
import type { StackNode, Tree } from '../state/tree.ts';
import type { StepOptions } from './step.ts';
import { type StepFailure, StopScope } from './stop.ts';

/** What the engine works with, for one root stack. */
export interface StackServices {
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
  readonly services: StackServices;
  readonly tree: Tree;
  readonly parsedSource: ParsedSource | undefined;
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
  readonly services: StackServices;
  readonly tree: Tree;
  readonly parsedSource: ParsedSource | undefined;
  readonly operation: Operation | undefined;
  readonly checkLease: () => Promise<void>;
  readonly lookups: Lookups;
  readonly scope = new StopScope();
  readonly locks = new KeyedMutex();
  readonly scheduler: StepScheduler;
  /** Set by the first failure: no further forward step starts. */
  halted: Stopped | undefined;
  onHalt: ((reason: Stopped) => void) | undefined;
  readonly parts: StepOptions['parts'];
  readonly exclusiveKeys: ExclusiveKeyIndex;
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

  constructor({ services, tree, parsedSource, operation, checkLease, lookups, parts }: RunOptions) {
    this.parts = parts;
    this.exclusiveKeys = new ExclusiveKeyIndex(tree, services.types);
    this.services = services;
    this.tree = tree;
    this.parsedSource = parsedSource;
    this.operation = operation;
    this.checkLease = checkLease ?? (async () => undefined);
    this.lookups = lookups ?? new Lookups(services.types);
    this.scheduler = new StepScheduler(services.clock);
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
    if (!this.parsedSource) throw new ResourceFailure('the stack has no template');
    if (!node.parent) return required(this.parsedSource.bindRoot(identityOf(node.state)));
    const parent = this.binding(node.parent);
    const resource = parent.stack.resources.get(node.state.path.at(-1) as string);
    if (!resource || !node.definition)
      throw new ResourceFailure(`${node.state.name} is no longer in its parent's template`);
    return required(
      this.parsedSource.bindChild(parent, resource, decodeChild(node.definition), identityOf(node.state)),
    );
  }
}
