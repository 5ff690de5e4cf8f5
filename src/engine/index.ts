// The engine's entry point: code outside this folder imports the engine from here only.

export { ADOPTION, beginOperation, type OperationDocument } from './apply/operation.ts';
export { copiesOf, deleteCopies, SNAPSHOT, type Snapshot, snapshotOf } from './apply/snapshots.ts';
export { attributeNames, readAttribute } from './evaluate/attributes.ts';
export { SHOW } from './evaluate/child-view.ts';
export { evaluateOutputs } from './evaluate/outputs.ts';
export { inOrder } from './graph/graph.ts';
export { resourceGraph } from './graph/hidden-dependencies.ts';
export { removals } from './plan/changes.ts';
export { placeOf } from './plan/diagnostic-set.ts';
export { describeDrift, findDrift, recordDrift } from './plan/drift.ts';
export {
  type Difference,
  type Drift,
  isDestructive,
  type Plan,
  type PlannedAction,
  type PlannedChange,
} from './plan/plan.ts';
export { PlanContext, type PlanContextOptions } from './plan/plan-context.ts';
export { preflight } from './plan/preflight.ts';
export { quotaWarnings } from './plan/quotas.ts';
export { planRoot } from './plan/stack.ts';
export type { Lookups } from './source/lookups.ts';
export { type Binding, ParsedSource } from './source/parsed-source.ts';
export { displayed, forHandlers } from './source/properties.ts';
export { TypeRegistry } from './source/type-registry.ts';
export { fromInstanceRecord, type Instance, type Wait } from './state/instance.ts';
export { Journal } from './state/journal.ts';
export { deadlineFrom, fromStackRecord, type Operation, type StackState, type Verb } from './state/stack-state.ts';
export { DEFINITION, decodeSource, definitionIdOf, encodeSource } from './state/stored-source.ts';
export { type StackNode, Tree } from './state/tree.ts';
export { describeError, STACK_EVENT_TYPE } from './step/events.ts';
export { redact } from './step/redact.ts';
export { identityOf, Run, type StackServices } from './step/run.ts';
export { Step } from './step/step.ts';
export type { Message, Settings } from './worker/inbox.ts';
export type { EngineServices } from './worker/stack-worker.ts';
export { ForeignStackError, WorkerPool } from './worker/worker-pool.ts';
