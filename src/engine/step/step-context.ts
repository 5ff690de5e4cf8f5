import type { Cloud } from '../../openstack/cloud.ts';
import { isOutage } from '../../openstack/errors.ts';
import type { Context, Memo, ObjectContext, Parts, Peer } from '../../provider/context.ts';
import type { Json } from '../../runtime/json.ts';
import type { Value } from '../../template/value/value.ts';
import { inheritedEnvironmentOf } from '../source/inherited-environment.ts';
import { forHandlers, own } from '../source/properties.ts';
import { heatStatusOf } from '../state/heat-status.ts';
import type { Instance } from '../state/instance.ts';
import type { Tree } from '../state/tree.ts';
import { logEvent } from './events.ts';
import { lookUp } from './look-up.ts';
import type { StackReader } from './stack-reader.ts';
import type { Waiter } from './waiter.ts';

export type PartChanges = Omit<Parts, 'ids'>;

/** What a context needs from its step. */
interface ContextSource {
  readonly run: StackReader;
  readonly instance: Instance;
  readonly waiter: Waiter;
  readonly cloud: Cloud;
  readonly metadata: Value | undefined;
  readonly unflushed: boolean;
  partChanges(): PartChanges | undefined;
  withLock<T>(key: string, work: () => Promise<T>): Promise<T>;
}

const cannotChangeParts = (): Promise<never> => Promise.reject(new Error('parts cannot be changed from this handler'));
const READ_ONLY_PARTS = { ensure: cannotChangeParts, record: cannotChangeParts, remove: cannotChangeParts };

function memoOf({ run: { tree }, unflushed }: ContextSource, instance: Instance): Memo {
  const get = <T extends Json>(key: string): T | undefined => own(instance.memo, key) as T | undefined;
  const set = async (key: string, value: Json | undefined): Promise<void> => {
    instance.setMemo({ ...instance.memo, [key]: value });
    if (!unflushed) await tree.journal.flush();
  };
  const once = async <T extends Json>(key: string, make: () => T | Promise<T>): Promise<T> => {
    if (get(key) === undefined) await set(key, await make());
    return get(key) as T;
  };
  return { get, set, once };
}

const staysInCloud = (tree: Tree, instance: Instance | undefined): boolean =>
  instance !== undefined && (instance.isRetained || staysInCloud(tree, tree.above(instance)));

function peerOf(step: ContextSource, instance: Instance): Peer {
  const { tree, services } = step.run;
  const { name, implementation: type, stackId, physicalId: id, lastStep } = instance;
  const { operation } = tree.root.state;
  const emptying = operation?.verb === 'delete' || (operation?.verb === 'rollback' && !operation.definitionId);
  return {
    name,
    type,
    stackId,
    id,
    ...heatStatusOf(instance),
    finishedAt: lastStep?.finishedAt,
    outgoing: (emptying || step.run.isOutgoing(instance)) && !staysInCloud(tree, instance),
    properties: forHandlers(services.types.of(instance).properties, instance.applied.resolved),
    memo: memoOf(step, instance),
    childStackName: tree.childOf(instance)?.state.name,
    members: () =>
      (tree.childOf(instance)?.instances() ?? [])
        .filter(({ current }) => current)
        .map((member) => peerOf(step, member)),
    reconverge: () => tree.requestScaling(instance),
  };
}

/** The `ctx` that handlers receive. Most handlers use little of it, so each member is made when it is asked for. */
export class StepContext implements ObjectContext {
  readonly name: string;
  readonly physicalName: string;
  readonly marker: string;
  readonly clock: Context['clock'];
  readonly random: Context['random'];
  readonly host: Context['host'];
  readonly #step: ContextSource;

  constructor(step: ContextSource) {
    this.#step = step;
    // A moved resource keeps its first name and stack for its handlers, so the URLs and keys made from them stay valid.
    this.name = (step.instance.firstAddress ?? step.instance).name;
    ({ physicalName: this.physicalName, marker: this.marker } = step.instance);
    ({ clock: this.clock, random: this.random, host: this.host } = step.run.services);
  }

  get id(): string {
    return this.#step.instance.physicalId as string;
  }

  get label(): Context['label'] {
    return this.#step.instance.label;
  }

  get metadata(): Value {
    return this.#step.metadata ?? this.#step.instance.metadata;
  }

  get cloud(): Cloud {
    return this.#step.cloud;
  }

  get stack(): Context['stack'] {
    const { id, name, rootId, projectId } = this.#step.run.tree.stackOf(this.#step.instance).state;
    const first = this.#step.instance.firstAddress;
    return { id: first?.stackId ?? id, name: first?.stackName ?? name, rootId, projectId };
  }

  get memo(): Memo {
    return memoOf(this.#step, this.#step.instance);
  }

  get parts(): Parts {
    const { run, instance } = this.#step;
    const ids = (): Map<string, string> =>
      new Map(
        [...run.tree.partsOf(instance)].flatMap(([key, { physicalId }]) =>
          physicalId ? [[key, physicalId] as const] : [],
        ),
      );
    return { ...(this.#step.partChanges() ?? READ_ONLY_PARTS), ids };
  }

  // These are getters rather than methods, so that handlers can destructure them from the context.

  get until(): Context['until'] {
    return (what, probe, options) => this.#step.waiter.until(what, probe, options);
  }

  get retry(): Context['retry'] {
    // An outage is not retried here but by the engine, which knows whether the request may be sent again.
    return (what, isRetryable, call) =>
      this.#step.waiter.retry(what, (error) => !isOutage(error) && isRetryable(error), call);
  }

  get sleepUntil(): Context['sleepUntil'] {
    return (what, time) => this.#step.waiter.sleepUntil(what, time);
  }

  get withLock(): Context['withLock'] {
    return (key, work) => this.#step.withLock(key, work);
  }

  get lookup(): Context['lookup'] {
    const { run, waiter } = this.#step;
    return async (kind, nameOrId) => (run.tree.hasOwnId(nameOrId) ? nameOrId : lookUp(run, waiter, kind, nameOrId));
  }

  get peer(): Context['peer'] {
    return (reference) => this.#peer(this.#step.run.tree.byHandle(reference));
  }

  get isWithdrawn(): Context['isWithdrawn'] {
    return (key) => this.#step.run.outgoingProviders(key).length > 0;
  }

  get willImport(): Context['willImport'] {
    const { operation, plannedImportIds } = this.#step.run;
    return (id) => plannedImportIds.has(id) || operation?.claims?.some(({ physicalId }) => physicalId === id) === true;
  }

  get sibling(): Context['sibling'] {
    return (name) => this.#peer(this.#step.run.tree.stackOf(this.#step.instance).current(name));
  }

  get inheritedEnvironment(): Context['inheritedEnvironment'] {
    const { run, instance } = this.#step;
    return () => inheritedEnvironmentOf(run.parsedSource, run.bindings.get(run.tree.stackOf(instance)), instance.name);
  }

  get note(): Context['note'] {
    const { run, instance } = this.#step;
    return (message) =>
      logEvent(run, (instance.owner && run.tree.above(instance)) || instance, run.secrets.redact(message, instance));
  }

  #peer(found: Instance | undefined): Peer | undefined {
    return found && peerOf(this.#step, found);
  }
}
