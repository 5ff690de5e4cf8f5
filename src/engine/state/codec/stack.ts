import * as v from 'valibot';
import { isJsonObject } from '../../../runtime/json.ts';
import type { StackRecord } from '../../../store/contracts/store.ts';
import type { Span } from '../../../template/value/value.ts';
import type { Status } from '../heat-status.ts';
import type { StackState } from '../stack-state.ts';
import { codec, json, jsonObject, optionalFlag, optionalNumber, optionalText, texts } from './codec.ts';
import { decodeOperation, encodeOperation, storedOperation } from './operation.ts';
import { claim, departure, moveLogEntry, offer } from './reorganisation.ts';

const span = v.custom<Span>((input) => isJsonObject(input) && typeof input.file === 'string');

const bodyCodec = codec(
  'stack record',
  v.object({
    ownerId: optionalText,
    path: texts,
    description: optionalText,
    timeoutMinutes: optionalNumber,
    failure: v.optional(v.object({ path: texts, message: v.string(), kind: optionalText, span: v.optional(span) })),
    batchesBegun: optionalNumber,
    credential: v.optional(jsonObject),
    rollbackOnFailure: optionalFlag,
    operation: v.optional(storedOperation),
    revision: optionalNumber,
    requestedOperationId: optionalText,
    historyLength: optionalNumber,
    sourceIds: v.optional(texts),
    stale: optionalFlag,
    retiring: optionalFlag,
    parked: optionalText,
    definitionId: optionalText,
    goodDefinitionId: optionalText,
    goodRevision: optionalNumber,
    pending: v.optional(texts),
    protected: optionalFlag,
    moveLog: v.optional(v.array(moveLogEntry)),
    offer: v.optional(offer),
    departures: v.optional(v.array(departure)),
    pendingImports: v.optional(v.array(claim)),
    firstEventId: optionalText,
    outputs: v.optional(v.array(v.object({ key: v.string(), description: optionalText, value: json }))),
  }),
);

export function toStackRecord(state: StackState): StackRecord {
  const { id, rootId, parentId, name, cloud, region, projectId, userName, tags } = state;
  const { action, status, reason, createdAt, updatedAt, deletedAt, operation } = state;
  const unfinished = Boolean(operation ?? state.scalingDue ?? state.releasingCredential) && state.parked === undefined;
  const body = bodyCodec.encode({
    ownerId: state.ownerId,
    path: state.path,
    description: state.description,
    timeoutMinutes: state.timeoutMinutes,
    failure: state.failure,
    batchesBegun: state.batchesBegun,
    credential: state.credential,
    rollbackOnFailure: state.rollbackOnFailure,
    operation: operation && encodeOperation(operation),
    revision: state.revision,
    requestedOperationId: state.requestedOperationId,
    historyLength: state.historyLength,
    sourceIds: state.sourceIds,
    stale: state.scalingDue,
    retiring: state.releasingCredential,
    parked: state.parked,
    definitionId: state.definitionId,
    goodDefinitionId: state.goodDefinitionId,
    goodRevision: state.goodRevision,
    pending: state.pending,
    protected: state.isProtected,
    moveLog: state.moveLog,
    offer: state.offer,
    departures: state.departures,
    pendingImports: state.pendingImports,
    firstEventId: state.firstEventId,
    outputs: state.outputs,
  });
  const identity = { id, rootId, parentId, name, cloud, region, projectId, userName, tags };
  return { action, status, reason, createdAt, updatedAt, deletedAt, unfinished, body, ...identity };
}

export function fromStackRecord({ body, unfinished: _, status, ...columns }: StackRecord): StackState {
  const {
    operation,
    stale,
    retiring,
    protected: isProtected,
    ...stored
  } = bodyCodec.decode(body, `of ${columns.name}`);
  return {
    status: status as Status,
    ...stored,
    ...columns,
    operation: operation && decodeOperation(operation),
    // Version 1 had neither of these two.
    revision: stored.revision ?? (columns.parentId === undefined ? 1 : undefined),
    requestedOperationId: stored.requestedOperationId ?? operation?.id,
    isProtected,
    scalingDue: stale,
    releasingCredential: retiring,
  };
}
