import type { Label } from '../../provider/labels.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { DeletionPolicy, Hook } from '../../template/model/model.ts';
import { type MapValue, map, NULL, type Value } from '../../template/value/value.ts';
import type { ResourceAddress } from './reorganisation.ts';

export interface Properties {
  /** As the template gave them, checked and with defaults. */
  readonly given: MapValue;
  /** With names turned into ids. */
  readonly resolved: MapValue;
}

/** What a step is waiting for, as `why` shows it. */
export interface Wait {
  readonly what: string;
  /** The cloud's last answer. */
  readonly detail?: string;
  readonly attempts: number;
  readonly since: number;
}

export const STEP_ACTIONS = ['CREATE', 'ADOPT', 'UPDATE', 'DELETE', 'SUSPEND', 'RESUME', 'CHECK', 'SNAPSHOT'] as const;
export type StepAction = (typeof STEP_ACTIONS)[number];
export type StepOutcome = 'running' | 'succeeded' | 'failed';

/** The latest piece of work on an instance. Heat's resource status is derived from it, for display only. */
export interface StepRecord {
  readonly action: StepAction;
  readonly outcome: StepOutcome;
  readonly reason: string;
  readonly operationId?: string;
  readonly startedAt?: number;
  readonly finishedAt?: number;
}

/** What identifies an instance, and where it is in its tree. */
export interface InstanceIdentity {
  readonly id: string;
  readonly stackId: string;
  readonly name: string;
  /** The registered type's name. */
  readonly implementation: string;
  readonly marker: string;
  readonly physicalName: string;
  readonly createdAt: number;
  readonly createdByOperation: string;
  /** Set for a part: an object that was made on another instance's behalf. */
  readonly owner?: { readonly id: string; readonly key: string };
}

/** What the template says about an instance, and no handler has to act on. */
export interface InstanceDefinition {
  /** As the template wrote it. */
  readonly type: string;
  readonly metadata: Value;
  readonly deletionPolicy: DeletionPolicy;
  readonly hooks?: readonly Hook[];
  /** The environment has `restricted_actions: delete` for it. */
  readonly isDeleteRestricted?: boolean;
  /** Ids of the instances that it depended on when it was last applied. Deletes follow these edges in reverse. */
  readonly requires: readonly string[];
}

export interface InstanceFields extends InstanceIdentity, InstanceDefinition {
  readonly ownership: 'owned' | 'adopted' | 'external';
  /** False once the instance has been replaced or dropped from the template, and only waits to be deleted. */
  readonly current: boolean;
  /** A `deleted` instance is still on record because it is paused on its post-delete hook. */
  readonly phase: 'creating' | 'ready' | 'deleting' | 'deleted';
  /** Why the next update must replace it: its create failed for good, it vanished, or it was marked unhealthy. */
  readonly taintReason?: string;
  /** The service said that the object does not exist. */
  readonly gone?: boolean;
  readonly physicalId?: string;
  /** The label that the object was last given. It differs from the instance's place after a move, until it is rewritten. */
  readonly label?: Label;
  /** What `get_resource` gives, where that is not the physical id. */
  readonly reference?: Value;
  /** The properties that were last applied in full, or that it is being created with. */
  readonly applied: Properties;
  /** Updates that began and did not end, and drift that was seen. The live object may hold any of these. */
  readonly pendingUpdates: readonly Properties[];
  /** When the last create request went out, for as long as its outcome is not recorded. */
  readonly createSentAt?: number;
  readonly memo: JsonObject;
  /** Attribute values that stay the same until the object is changed. */
  readonly attributes?: ReadonlyMap<string, Value>;
  /** The keys that it gave up when it stepped aside, and whether the cloud has confirmed that. */
  readonly released?: { readonly keys: readonly string[]; readonly done: boolean };
  readonly pausedOn?: Hook;
  /** The hooks that were cleared in the running operation. */
  readonly clearedHooks?: readonly Hook[];
  /** Set on a group whose memo a signal has changed, until the group has been expanded again. */
  readonly scalingDue?: boolean;
  /** The cursor of a rolling update: the child's stored definition is a batch, with this pause after it. */
  readonly batch?: { readonly operation: string; readonly pauseSeconds: number; readonly pauseUntil?: number };
  /** Set by `protect` and `unprotect`. If it is absent, the setting of the enclosing resource or stack counts. */
  readonly isProtected?: boolean;
  /** The revision at which its object was imported. */
  readonly importedAt?: number;
  /** Where it was before its first move. Guests keep using that address. */
  readonly firstAddress?: ResourceAddress;
  readonly movedByOperation?: string;
  /** A composite that was added only to receive moved resources, and has yet to be given its type. */
  readonly isPlaceholder?: boolean;
  /** Its stack has offered it to another, which may own it already. */
  readonly isOffered?: boolean;
  /** The running operation must not delete it. This is stored with the operation, not with the instance. */
  readonly isRetainedByOperation?: boolean;
  /** Absent until work on the instance begins. */
  readonly lastStep?: StepRecord;
  readonly waiting?: Wait;
}

export type NewInstance = InstanceIdentity & Pick<InstanceFields, 'type'> & Partial<InstanceFields>;

const NO_PROPERTIES = map();
const NOTHING_APPLIED: Properties = { given: NO_PROPERTIES, resolved: NO_PROPERTIES };

/**
 * The record of one physical object. A resource's name has any number of instances, at most one of them current.
 * Its fields change only through the methods below, each of which tells the tree to store the instance.
 */
export class Instance implements InstanceFields {
  // `InstanceFields` documents these. Each is declared here because V8 turns an object that gets this many properties
  // from `Object.assign` into a hash table, which is several times slower and larger.
  readonly id!: string;
  readonly stackId!: string;
  readonly name!: string;
  readonly implementation!: string;
  readonly marker!: string;
  readonly physicalName!: string;
  readonly createdAt!: number;
  readonly createdByOperation!: string;
  readonly type!: string;
  readonly ownership: InstanceFields['ownership'] = 'owned';
  readonly current: boolean = true;
  readonly phase: InstanceFields['phase'] = 'creating';
  readonly applied: Properties = NOTHING_APPLIED;
  readonly pendingUpdates: readonly Properties[] = [];
  readonly metadata: Value = NULL;
  readonly deletionPolicy: DeletionPolicy = 'Delete';
  readonly requires: readonly string[] = [];
  readonly memo: JsonObject = {};
  readonly owner?: InstanceFields['owner'];
  readonly hooks?: InstanceFields['hooks'];
  readonly taintReason?: InstanceFields['taintReason'];
  readonly gone?: InstanceFields['gone'];
  readonly physicalId?: InstanceFields['physicalId'];
  readonly label?: InstanceFields['label'];
  readonly reference?: InstanceFields['reference'];
  readonly createSentAt?: InstanceFields['createSentAt'];
  readonly attributes?: InstanceFields['attributes'];
  readonly released?: InstanceFields['released'];
  readonly pausedOn?: InstanceFields['pausedOn'];
  readonly clearedHooks?: InstanceFields['clearedHooks'];
  readonly scalingDue?: InstanceFields['scalingDue'];
  readonly batch?: InstanceFields['batch'];
  readonly isDeleteRestricted?: InstanceFields['isDeleteRestricted'];
  readonly isProtected?: InstanceFields['isProtected'];
  readonly importedAt?: InstanceFields['importedAt'];
  readonly firstAddress?: InstanceFields['firstAddress'];
  readonly movedByOperation?: InstanceFields['movedByOperation'];
  readonly isPlaceholder?: InstanceFields['isPlaceholder'];
  readonly isOffered?: InstanceFields['isOffered'];
  readonly isRetainedByOperation?: InstanceFields['isRetainedByOperation'];
  readonly lastStep?: InstanceFields['lastStep'];
  readonly waiting?: InstanceFields['waiting'];
  #onChange: ((instance: Instance, changes: Partial<InstanceFields>) => void) | undefined;

  constructor(fields: NewInstance) {
    Object.assign(this, fields);
  }

  /** Called by the tree that holds the instance. Without a listener, changes are not stored. */
  onChange(listener: ((instance: Instance, changes: Partial<InstanceFields>) => void) | undefined): void {
    this.#onChange = listener;
  }

  get isRunning(): boolean {
    return this.lastStep?.outcome === 'running';
  }

  get hasFailed(): boolean {
    return this.lastStep?.outcome === 'failed';
  }

  /** The last step is under way or has failed. */
  get isUnsettled(): boolean {
    return this.isRunning || this.hasFailed;
  }

  /** It has been suspended, and no resume of it has succeeded since. */
  get mayBeSuspended(): boolean {
    const { action, outcome } = this.lastStep ?? {};
    return action === 'SUSPEND' || (action === 'RESUME' && outcome !== 'succeeded');
  }

  get isDeleting(): boolean {
    return this.phase === 'deleting' || this.phase === 'deleted';
  }

  /** Whether the cloud has, or may have, an object for this instance. */
  get mayExist(): boolean {
    return !this.gone && (this.physicalId !== undefined || this.createSentAt !== undefined);
  }

  /** Whether the object stays in the cloud when the stack drops it. `Retain` does not keep a half-created object. */
  get isRetained(): boolean {
    if (this.isRetainedByOperation) return true;
    return this.ownership === 'external' || (this.deletionPolicy === 'Retain' && this.phase === 'ready');
  }

  /** Whether its last step belongs to this operation and has this outcome. */
  stepIs(outcome: StepOutcome, operationId: string): boolean {
    return this.lastStep?.outcome === outcome && this.lastStep.operationId === operationId;
  }

  // The object's life.

  /** A create request is about to go out. `undefined` records that no request took effect. */
  markCreateSent(time: number | undefined): void {
    this.#set({ createSentAt: time });
  }

  markCreated(physicalId: string): void {
    this.#set({ physicalId, createSentAt: undefined });
  }

  /** The live object may from now on hold these properties: an update is about to be sent, or drift was seen. */
  markUpdating(properties: Properties): void {
    if (this.pendingUpdates.includes(properties)) return;
    this.#set({ pendingUpdates: [...this.pendingUpdates, properties], attributes: undefined });
  }

  /** The object is as these properties say. */
  markReady(applied: Properties, reference: Value | undefined): void {
    this.#set({ phase: 'ready', applied, pendingUpdates: [], attributes: undefined, reference });
  }

  setLabel(label: Label | undefined): void {
    if (label || this.label) this.#set({ label });
  }

  markDeleting(): void {
    if (!this.isDeleting) this.#set({ phase: 'deleting', attributes: undefined });
  }

  /** The cloud has refused every request to delete the object, so it is as it was. */
  markDeleteRefused(): void {
    this.#set({ phase: 'ready' });
  }

  markDeleted(): void {
    this.#set({ phase: 'deleted' });
  }

  taint(reason: string, { gone = this.gone } = {}): void {
    this.#set({ taintReason: reason, gone: gone || undefined });
  }

  untaint(): void {
    this.#set({ taintReason: undefined, gone: undefined });
  }

  // Its place in the stack.

  setCurrent(current: boolean): void {
    this.#set({ current });
  }

  /** Only the tree calls this, because it lists instances by stack and name. */
  relocate(place: Pick<InstanceFields, 'stackId' | 'name' | 'firstAddress'>): void {
    this.#set(place);
  }

  markMoved(operationId: string): void {
    this.#set({ movedByOperation: operationId });
  }

  /** Leaves a composite nothing but its members, so that it can take another type. */
  makePlaceholder(): void {
    this.#set({ isPlaceholder: true, memo: {}, batch: undefined });
  }

  /** Gives a placeholder its type, and the properties that a later operation compares with if this one does not finish. */
  assignType(implementation: string, applied: Properties): void {
    this.#set({ implementation, applied, isPlaceholder: undefined });
  }

  setOffered(isOffered: boolean): void {
    this.#set({ isOffered: isOffered || undefined });
  }

  setProtected(isProtected: boolean | undefined): void {
    if (isProtected !== this.isProtected) this.#set({ isProtected });
  }

  setRetainedByOperation(isRetained: boolean): void {
    Object.assign(this, { isRetainedByOperation: isRetained || undefined });
  }

  setOwnership(ownership: InstanceFields['ownership']): void {
    this.#set({ ownership });
  }

  /** Records changes that need no request to the cloud. `applied` may only be another spelling of the same values. */
  redefine(changes: Partial<InstanceDefinition & Pick<InstanceFields, 'applied'>>): void {
    this.#set(changes);
  }

  setReleased(released: InstanceFields['released']): void {
    this.#set({ released, attributes: undefined });
  }

  // What handlers and readers remember.

  setMemo(memo: JsonObject): void {
    this.#set({ memo });
  }

  cacheAttribute(name: string, value: Value): void {
    this.#set({ attributes: new Map(this.attributes).set(name, value) });
  }

  forgetAttributes(): void {
    this.#set({ attributes: undefined });
  }

  // Progress within an operation.

  recordStep(step: StepRecord): void {
    this.#set({ lastStep: step, waiting: undefined });
  }

  /** The end of a wait is not worth a commit of its own: the step's next change stores it. */
  setWaiting(waiting: Wait | undefined): void {
    if (waiting) this.#set({ waiting });
    else Object.assign(this, { waiting });
  }

  /** `undefined` ends the pause without counting the hook as cleared. */
  pause(hook: Hook | undefined): void {
    if (hook !== this.pausedOn) this.#set({ pausedOn: hook });
  }

  clearHook(hook: Hook): void {
    this.#set({ pausedOn: undefined, clearedHooks: [...(this.clearedHooks ?? []), hook] });
  }

  /** Each operation pauses on the hooks anew. */
  resetHooks(): void {
    if (this.pausedOn || this.clearedHooks) this.#set({ pausedOn: undefined, clearedHooks: undefined });
  }

  setScalingDue(due: boolean): void {
    if (due || this.scalingDue) this.#set({ scalingDue: due || undefined });
  }

  setBatch(batch: InstanceFields['batch']): void {
    if (batch !== this.batch) this.#set({ batch });
  }

  #set(changes: Partial<InstanceFields>): void {
    Object.assign(this, changes);
    this.#onChange?.(this, changes);
  }
}
