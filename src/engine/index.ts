// The engine's entry point: code outside this folder imports the engine from here only.

export { entryBeforeHistory, readHistory } from './apply/history.ts';
export { beginOperation } from './apply/operation-status.ts';
export { copiesOf, deleteCopies } from './apply/snapshots.ts';
export { offerIsOpen, settleOffer } from './apply/transfer.ts';
export { attributeNames, readAttribute } from './evaluate/attributes.ts';
export { SHOW } from './evaluate/child-view.ts';
export { evaluateOutputs } from './evaluate/outputs.ts';
export { inOrder, withOptionalEdges } from './graph/graph.ts';
export type { PlannedTree } from './graph/planned-tree.ts';
export { pathOf } from './graph/planned-tree.ts';
export { removals } from './plan/changes.ts';
export { settingChanges } from './plan/definition-changes.ts';
export { placeOf } from './plan/diagnostic-set.ts';
export { describeDrift, inspectStack } from './plan/drift.ts';
export {
  changesAnything,
  type Difference,
  type Drift,
  isChanged,
  isDestructive,
  isDrifted,
  isRefused,
  type Plan,
  type PlannedAction,
  type PlannedChange,
} from './plan/plan.ts';
export type { PlannedImport } from './plan/plan-context.ts';
export { type ImportFinder, type ImportRequest, PlanContext, type PlanContextOptions } from './plan/plan-context.ts';
export { preflight } from './plan/preflight.ts';
export { quotaWarnings } from './plan/quotas.ts';
export { recheckGone, refresh } from './plan/refresh.ts';
export { withCascades } from './plan/reorganise/cascades.ts';
export { detectMoves } from './plan/reorganise/detect-moves.ts';
export { isImported } from './plan/reorganise/imports.ts';
export { objectsLeftSince } from './plan/reorganise/left-objects.ts';
export { applyMoves, instancesAt } from './plan/reorganise/moves.ts';
export {
  describeReservation,
  holderOf,
  nameOwner,
  ownershipConflict,
  ownershipKey,
} from './plan/reorganise/ownership.ts';
export { obstacleToReversal, retainedWith, reversalTo } from './plan/reorganise/retention.ts';
export { instanceFinder, refusedWhole, withNamedObjectsKept, withSafeguards } from './plan/reorganise/safeguards.ts';
export { targetsWithNeeds } from './plan/reorganise/targets.ts';
export { copyTransferred } from './plan/reorganise/transfer-copies.ts';
export { planOffline, planRoot } from './plan/stack.ts';
export type { DiffEntry, Hunk } from './plan/value-diff.ts';
export { identityOf } from './source/bindings.ts';
export { Lookups } from './source/lookups.ts';
export { type Binding, ParsedSource } from './source/parsed-source.ts';
export { displayed, forHandlers, own } from './source/properties.ts';
export { markEchoes } from './source/secrets.ts';
export { templateType } from './source/template-type.ts';
export { TypeRegistry } from './source/type-registry.ts';
export { codec, json, jsonObject, optionalText, RecordError } from './state/codec/codec.ts';
export {
  ADOPTION,
  DEFINITION,
  OPERATION,
  type OperationRecord,
  operationRecordCodec,
  REFUSAL,
  refusalCodec,
  refusalIdOf,
  SNAPSHOT,
  type Snapshot,
  snapshotCodec,
  snapshotOf,
} from './state/codec/documents.ts';
export { configCodec, deploymentCodec, feedCodec, SIGNAL_ORIGIN, signalOriginCodec } from './state/codec/guests.ts';
export { fromInstanceRecord } from './state/codec/instance.ts';
export { decodeMessage, encodeMessage } from './state/codec/message.ts';
export { FORWARDING, forwardingCodec, forwardingKey } from './state/codec/reorganisation.ts';
export { decodeSource, definitionIdOf, encodeSource } from './state/codec/source.ts';
export { fromStackRecord } from './state/codec/stack.ts';
export { UNSETTLED_TRUST, type UnsettledTrust, unsettledTrustCodec } from './state/codec/trusts.ts';
export { recordValidator } from './state/codec/validator.ts';
export { heatStatusOf, statusText } from './state/heat-status.ts';
export type { Instance, Wait } from './state/instance.ts';
export { Journal } from './state/journal.ts';
export type { Approval, Command, ContinueCommand, Message, Observation, OperateCommand } from './state/messages.ts';
export type { UpdateOperation } from './state/operation.ts';
export {
  type ActionCounts,
  type Claim,
  deadlineFrom,
  isConverging,
  nestedStackOf,
  type Operation,
  type OperationDocument,
  type RestoreOperation,
  type RollbackOperation,
  raisesRevision,
  targetsOf,
  type Verb,
} from './state/operation.ts';
export type { ResourcePath } from './state/path.ts';
export { isAtOrBelow, isTargeted, membersNamedIn, pathText } from './state/path.ts';
export { protectorOf } from './state/protection.ts';
export { takeRefusal } from './state/refusals.ts';
export type { Move, MoveBatch, ResourceAddress, Transfer } from './state/reorganisation.ts';
export { pathAfter, reversed } from './state/reorganisation.ts';
export { isBeingDeleted, isBusy, type Settings, type StackState } from './state/stack-state.ts';
export { stateIdOf } from './state/state-id.ts';
export { type StackNode, Tree } from './state/tree.ts';
export { describeError, STACK_EVENT_TYPE } from './step/events.ts';
export { StackReader, type StackServices } from './step/stack-reader.ts';
export { Step } from './step/step.ts';
export { StepContext } from './step/step-context.ts';
export { operationHasEnded } from './worker/admission.ts';
export { approvalOf, changeOfRoot, stalePlan } from './worker/approval.ts';
export type { EngineServices } from './worker/engine-services.ts';
export { inProgress, obstacleTo } from './worker/preconditions.ts';
export { obstacleToDelete } from './worker/protect.ts';
export { ForeignStackError, WorkerPool } from './worker/worker-pool.ts';
