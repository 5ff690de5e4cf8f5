import type { Json, JsonObject } from '../../runtime/json.ts';
import type { InstanceRecord } from '../../store/contracts/store.ts';
import type { DeletionPolicy, Hook } from '../../template/model/model.ts';
import { decodeValue, encodeValue } from '../../template/value/plain.ts';
import { type MapValue, map, NULL, type Value } from '../../template/value/value.ts';

export interface Properties {
  /** As the template gave them, checked and with defaults. */
  readonly given: MapValue;
  /** With names turned into ids. */
  readonly resolved: MapValue;
}

export interface Wait {
  readonly what: string;
  readonly detail?: string;
  readonly attempts: number;
  readonly since: number;
}

export type Status = 'IN_PROGRESS' | 'COMPLETE' | 'FAILED';

/** One physical object's record. A name has any number of instances, at most one of them current. */
export interface Instance {
  readonly id: string;
  readonly stackId: string;
  readonly name: string;
  /** The registered type's name. */
  readonly implementation: string;
  readonly marker: string;
  readonly physicalName: string;
  readonly createdAt: number;
  /** The operation that made it. */
  readonly bornIn: string;
  /** Set for an object made on another instance's behalf. */
  readonly owner?: { readonly id: string; readonly key: string };

  /** As the template wrote it. */
  type: string;
  ownership: 'owned' | 'adopted' | 'external';
  current: boolean;
  phase: 'creating' | 'ready' | 'deleting';
  /** Why it must not be used again: its create failed for good, it vanished, or it was marked unhealthy. */
  broken?: string;
  /** Its object is known not to exist. */
  gone?: boolean;
  physicalId?: string;
  /** What `get_resource` gives, where that is not the physical id. */
  reference?: Value;

  /** What it was last given in full; while it is being created, what it is being created with. */
  applied: Properties;
  /** Updates that began and did not end, and drift that was seen. The live object may hold any of these. */
  attempts: readonly Properties[];
  /** When a create request last went out whose outcome is not recorded. */
  sentAt?: number;
  metadata: Value;
  deletionPolicy: DeletionPolicy;
  /** Ids of the instances that it depended on then. */
  requires: readonly string[];
  memo: JsonObject;
  attributes?: ReadonlyMap<string, Value>;
  /** Exclusive things given up to another instance. */
  released?: { readonly keys: readonly string[]; readonly done: boolean };

  hooks?: readonly Hook[];
  /** The hook that it is paused on. */
  gate?: Hook;
  /** Hooks cleared in the running operation. */
  cleared?: readonly Hook[];
  /** A composite whose memo changed since it was expanded. */
  stale?: boolean;
  /** The cursor of a rolling update: the child's stored definition is a batch, with this pause after it. */
  batch?: { readonly operation: string; readonly pauseSeconds: number; readonly pauseUntil?: number };

  action: string;
  status: Status;
  reason: string;
  /** The operation that set the status. */
  actedIn?: string;
  startedAt?: number;
  finishedAt?: number;
  waiting?: Wait;
}

/** Whether there is, or may be, something in the cloud for it. */
export const mayExist = (instance: Instance): boolean =>
  !instance.gone && (instance.physicalId !== undefined || instance.sentAt !== undefined);

/** Whether the object stays in the cloud when the stack lets go of it. A create that never ended leaves nothing worth keeping. */
export const isKept = ({ ownership, deletionPolicy, phase }: Instance): boolean =>
  ownership === 'external' || (deletionPolicy === 'Retain' && phase === 'ready');

function encodeProperties({ given, resolved }: Properties): Json {
  return given === resolved ? [encodeValue(given)] : [encodeValue(given), encodeValue(resolved)];
}

function decodeProperties(json: Json): Properties {
  const [given, resolved = given] = (json as Json[]).map(decodeValue) as [MapValue, MapValue?];
  return { given, resolved };
}

const NO_PROPERTIES = map();

/**
 * An instance that nothing has been done for yet. Each has every field from the start, and none is made by spreading,
 * because objects of one shape are several times faster and smaller, and a tree can have tens of thousands.
 */
export function blankInstance(fields: Partial<Instance>): Instance {
  const blank: Record<keyof Instance, unknown> & Instance = {
    id: '',
    stackId: '',
    name: '',
    implementation: '',
    marker: '',
    physicalName: '',
    createdAt: 0,
    bornIn: '',
    type: '',
    ownership: 'owned',
    current: true,
    phase: 'creating',
    applied: { given: NO_PROPERTIES, resolved: NO_PROPERTIES },
    attempts: [],
    metadata: NULL,
    deletionPolicy: 'Delete',
    requires: [],
    memo: {},
    action: 'INIT',
    status: 'COMPLETE',
    reason: '',
    owner: undefined,
    broken: undefined,
    gone: undefined,
    physicalId: undefined,
    reference: undefined,
    sentAt: undefined,
    attributes: undefined,
    released: undefined,
    hooks: undefined,
    gate: undefined,
    cleared: undefined,
    stale: undefined,
    batch: undefined,
    actedIn: undefined,
    startedAt: undefined,
    finishedAt: undefined,
    waiting: undefined,
  };
  return Object.assign(blank, fields);
}

export function toInstanceRecord(instance: Instance, rootId: string): InstanceRecord {
  const { id, stackId, name, physicalId, status, applied, attempts, metadata, reference, attributes } = instance;
  const body = Object.assign<object, object>(blankInstance(instance), {
    // These have columns of their own.
    id: undefined,
    stackId: undefined,
    name: undefined,
    physicalId: undefined,
    status: undefined,
    applied: encodeProperties(applied),
    attempts: attempts.map(encodeProperties),
    metadata: encodeValue(metadata),
    reference: reference && encodeValue(reference),
    attributes: attributes && Array.from(attributes, ([key, value]) => [key, encodeValue(value)]),
  });
  return { id, rootId, stackId, name, physicalId, status, body: body as JsonObject };
}

export function fromInstanceRecord({ id, stackId, name, physicalId, status, body }: InstanceRecord): Instance {
  const attributes = body.attributes as [string, Json][] | undefined;
  return Object.assign(blankInstance(body as Partial<Instance>), {
    id,
    stackId,
    name,
    physicalId,
    status: status as Status,
    applied: decodeProperties(body.applied as Json),
    attempts: (body.attempts as Json[]).map(decodeProperties),
    metadata: decodeValue(body.metadata ?? null),
    reference: body.reference === undefined ? undefined : decodeValue(body.reference),
    attributes: attributes && new Map(attributes.map(([key, value]) => [key, decodeValue(value)])),
  });
}
