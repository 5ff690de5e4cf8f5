import * as v from 'valibot';
import type { Json } from '../../../runtime/json.ts';
import type { InstanceRecord } from '../../../store/contracts/store.ts';
import { decodeValue, encodeValue } from '../../../template/value/plain.ts';
import type { MapValue } from '../../../template/value/value.ts';
import { heatStatusOf } from '../heat-status.ts';
import { Instance, type Properties, STEP_ACTIONS } from '../instance.ts';
import {
  codec,
  deletionPolicy,
  hook,
  json,
  jsonObject,
  optionalFlag,
  optionalNumber,
  optionalText,
  texts,
} from './codec.ts';
import { resourceAddress } from './reorganisation.ts';

/** The given properties, and then the resolved ones if those differ. */
const properties = v.pipe(v.array(json), v.minLength(1));

const storedInstance = v.object({
  implementation: v.string(),
  marker: v.string(),
  physicalName: v.string(),
  createdAt: v.number(),
  bornIn: v.string(),
  owner: v.optional(v.object({ id: v.string(), key: v.string() })),
  type: v.string(),
  ownership: v.picklist(['owned', 'adopted', 'external']),
  current: v.boolean(),
  phase: v.picklist(['creating', 'ready', 'deleting', 'deleted']),
  broken: optionalText,
  gone: optionalFlag,
  label: v.optional(v.object({ state: v.string(), stack: v.string(), path: texts })),
  reference: v.optional(json),
  applied: properties,
  attempts: v.array(properties),
  sentAt: optionalNumber,
  metadata: json,
  deletionPolicy,
  requires: texts,
  memo: jsonObject,
  attributes: v.optional(v.array(v.tuple([v.string(), json]))),
  released: v.optional(v.object({ keys: texts, done: v.boolean() })),
  hooks: v.optional(v.array(hook)),
  gate: v.optional(hook),
  cleared: v.optional(v.array(hook)),
  stale: optionalFlag,
  batch: v.optional(v.object({ operation: v.string(), pauseSeconds: v.number(), pauseUntil: optionalNumber })),
  deleteRestricted: optionalFlag,
  protected: optionalFlag,
  importedAt: optionalNumber,
  firstAddress: v.optional(resourceAddress),
  movedIn: optionalText,
  placeholder: optionalFlag,
  offered: optionalFlag,
  action: v.picklist(['INIT', ...STEP_ACTIONS]),
  reason: v.string(),
  actedIn: optionalText,
  startedAt: optionalNumber,
  finishedAt: optionalNumber,
  waiting: v.optional(v.object({ what: v.string(), detail: optionalText, attempts: v.number(), since: v.number() })),
});

const bodyCodec = codec('resource record', storedInstance);

function encodeProperties({ given, resolved }: Properties): Json[] {
  return given === resolved ? [encodeValue(given)] : [encodeValue(given), encodeValue(resolved)];
}

function decodeProperties(stored: readonly Json[]): Properties {
  const [given, resolved = given] = stored.map(decodeValue) as [MapValue, MapValue?];
  return { given, resolved };
}

export function toInstanceRecord(instance: Instance, rootId: string): InstanceRecord {
  const { id, stackId, name, physicalId, reference, attributes, lastStep } = instance;
  const body = bodyCodec.encode({
    implementation: instance.implementation,
    marker: instance.marker,
    physicalName: instance.physicalName,
    createdAt: instance.createdAt,
    bornIn: instance.createdByOperation,
    owner: instance.owner,
    type: instance.type,
    ownership: instance.ownership,
    current: instance.current,
    phase: instance.phase,
    broken: instance.taintReason,
    gone: instance.gone,
    label: instance.label,
    reference: reference && encodeValue(reference),
    applied: encodeProperties(instance.applied),
    attempts: instance.pendingUpdates.map(encodeProperties),
    sentAt: instance.createSentAt,
    metadata: encodeValue(instance.metadata),
    deletionPolicy: instance.deletionPolicy,
    requires: instance.requires,
    memo: instance.memo,
    attributes: attributes && Array.from(attributes, ([key, value]) => [key, encodeValue(value)] as const),
    released: instance.released,
    hooks: instance.hooks,
    gate: instance.pausedOn,
    cleared: instance.clearedHooks,
    stale: instance.scalingDue,
    batch: instance.batch,
    deleteRestricted: instance.isDeleteRestricted,
    protected: instance.isProtected,
    importedAt: instance.importedAt,
    firstAddress: instance.firstAddress,
    movedIn: instance.movedByOperation,
    placeholder: instance.isPlaceholder,
    offered: instance.isOffered,
    action: lastStep?.action ?? 'INIT',
    reason: lastStep?.reason ?? '',
    actedIn: lastStep?.operationId,
    startedAt: lastStep?.startedAt,
    finishedAt: lastStep?.finishedAt,
    waiting: instance.waiting,
  });
  return { id, rootId, stackId, name, physicalId, status: heatStatusOf(instance).status, body };
}

export function fromInstanceRecord({ id, stackId, name, physicalId, status, body }: InstanceRecord): Instance {
  const stored = bodyCodec.decode(body, id);
  const { action, reason, actedIn, startedAt, finishedAt, reference, attributes } = stored;
  const outcome = status === 'IN_PROGRESS' ? 'running' : status === 'FAILED' ? 'failed' : 'succeeded';
  return new Instance({
    id,
    stackId,
    name,
    physicalId,
    implementation: stored.implementation,
    marker: stored.marker,
    // Version 1 could cut a name in the middle of a character, which no request can carry.
    physicalName: stored.physicalName.replace(/\p{Surrogate}/gu, ''),
    createdAt: stored.createdAt,
    createdByOperation: stored.bornIn,
    owner: stored.owner,
    type: stored.type,
    ownership: stored.ownership,
    current: stored.current,
    // Version 1 had no phase `deleted`, and showed it only in the status.
    phase: action === 'DELETE' && outcome === 'succeeded' ? 'deleted' : stored.phase,
    taintReason: stored.broken,
    gone: stored.gone,
    label: stored.label,
    reference: reference === undefined ? undefined : decodeValue(reference),
    applied: decodeProperties(stored.applied),
    pendingUpdates: stored.attempts.map(decodeProperties),
    createSentAt: stored.sentAt,
    metadata: decodeValue(stored.metadata),
    deletionPolicy: stored.deletionPolicy,
    requires: stored.requires,
    memo: stored.memo,
    attributes: attributes && new Map(attributes.map(([key, value]) => [key, decodeValue(value)])),
    released: stored.released,
    hooks: stored.hooks,
    pausedOn: stored.gate,
    clearedHooks: stored.cleared,
    scalingDue: stored.stale,
    batch: stored.batch,
    isDeleteRestricted: stored.deleteRestricted,
    isProtected: stored.protected,
    importedAt: stored.importedAt,
    firstAddress: stored.firstAddress,
    movedByOperation: stored.movedIn,
    isPlaceholder: stored.placeholder,
    isOffered: stored.offered,
    lastStep: action === 'INIT' ? undefined : { action, outcome, reason, operationId: actedIn, startedAt, finishedAt },
    waiting: stored.waiting,
  });
}
