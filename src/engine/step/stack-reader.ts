import type { Cloud } from '../../openstack/cloud.ts';
import { RequestTracker } from '../../openstack/guard.ts';
import type { ChildView } from '../../provider/composite-type.ts';
import type { Host } from '../../provider/host.ts';
import { type Clock, steadyClock } from '../../runtime/clock.ts';
import { KeyedMutex } from '../../runtime/keyed-mutex.ts';
import type { Random } from '../../runtime/random.ts';
import { RepeatedValues } from '../../store/contracts/repeated-values.ts';
import type { Store } from '../../store/contracts/store.ts';
import type { Limits } from '../../template/limits.ts';
import type { Value } from '../../template/value/value.ts';
import { StepScheduler } from '../graph/graph.ts';
import { Bindings } from '../source/bindings.ts';
import { Lookups } from '../source/lookups.ts';
import type { ParsedSource } from '../source/parsed-source.ts';
import { SecretSet } from '../source/secrets.ts';
import type { TypeRegistry } from '../source/type-registry.ts';
import type { Instance } from '../state/instance.ts';
import type { Operation } from '../state/operation.ts';
import type { StackNode, Tree } from '../state/tree.ts';
import type { ReadCache } from './read-cache.ts';
import { StopScope } from './stop.ts';

/** What the engine needs from its surroundings to work on one root stack. */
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

export interface ReaderOptions {
  readonly services: StackServices;
  readonly tree: Tree;
  readonly parsedSource: ParsedSource | undefined;
  /** Throws unless this worker still has the root's lease. Absent outside a worker. */
  readonly checkLease?: () => Promise<void>;
  readonly lookups?: Lookups;
  /** What the reader's clock starts from; by default the present time. */
  readonly startTime?: number;
}

/** Attribute values and live objects that have been read, so that each is read only once. */
class AttributeCache {
  readonly liveObjects = new WeakMap<Instance, Promise<unknown>>();
  /** For each composite, the view of its child and its attributes by their paths. */
  readonly ofComposites = new WeakMap<Instance, { view: ChildView | Promise<ChildView>; values: ReadCache<Value> }>();
  /** Counts the reads of attributes that can change at any time. A value is reusable if computing it added none. */
  liveReads = 0;
}

/** A tree with all that is needed to evaluate it and to call its types' handlers. None of this is stored. */
export class StackReader {
  /** Its clock is steady, so no wait depends on how the time is set. Its cloud masks the tree's secrets in logs. */
  readonly services: StackServices;
  /** The cloud for a step to put its own guard on. */
  readonly cloud: Cloud;
  /** The machine's own clock, for times that outlive this reader. */
  readonly wallClock: Clock;
  /** The requests made through `services.cloud`, which belong to no single step. */
  readonly sharedRequests = new RequestTracker();
  /** The waits that have been reported in an event of the stack. */
  readonly announcedWaits = new Set<string>();
  /** For a plan, the ids of the objects that it imports. An operation has those in its `claims`. */
  readonly plannedImportIds = new Set<string>();
  readonly tree: Tree;
  readonly parsedSource: ParsedSource | undefined;
  readonly checkLease: () => Promise<void>;
  readonly lookups: Lookups;
  readonly secrets = new SecretSet();
  readonly bindings: Bindings;
  readonly attributes = new AttributeCache();
  readonly repeatedValues = new RepeatedValues();
  readonly scheduler: StepScheduler;
  /** A lock's holder can say what it is doing. */
  readonly locks = new KeyedMutex<() => string>();
  /** Stops every step. */
  readonly scope = new StopScope();
  /** Functions that each end the pause of one waiting step. They are called when a signal arrives. */
  readonly wakers = new Set<() => void>();
  /** Set only in an `OperationRun`. */
  readonly operation: Operation | undefined;

  constructor({ services, tree, parsedSource, checkLease, lookups, startTime }: ReaderOptions) {
    this.cloud = services.cloud;
    this.wallClock = services.clock;
    this.services = {
      ...services,
      clock: steadyClock(services.clock, startTime),
      cloud: services.cloud.guarded({ watch: this.sharedRequests.watch, redact: (text) => this.secrets.redact(text) }),
    };
    this.tree = tree;
    this.parsedSource = parsedSource;
    this.checkLease = checkLease ?? (async () => undefined);
    this.lookups = lookups ?? new Lookups(services.types);
    this.bindings = new Bindings(parsedSource, this.secrets);
    this.scheduler = new StepScheduler(this.services.clock);
  }

  get operationId(): string {
    return this.operation?.id ?? '';
  }

  /** Whether the instance is going to be deleted. */
  isOutgoing(instance: Instance): boolean {
    return this.tree.isOutgoing(instance);
  }

  /** The instances that provide a match for this key, and that the running operation is going to delete. */
  outgoingProviders(_key: string): Instance[] {
    return [];
  }

  /** The scope that stops the steps of this stack. */
  scopeOf(_node: StackNode): StopScope {
    return this.scope;
  }
}
