// Operations that need no plan.

import {
  type Approval,
  approvalOf,
  nestedStackOf,
  type OperateCommand,
  obstacleTo,
  type StackState,
} from '../../engine/index.ts';
import type { MapValue } from '../../template/value/value.ts';
import { refuseFor } from '../errors.ts';
import { exported } from '../queries/definition.ts';
import { wait } from '../queries/events.ts';
import { getOperation } from '../queries/operation-views.ts';
import type { Opened, Session } from '../session.ts';
import type { Expected, OperationOptions, StartedView } from '../stacks.ts';
import { continueOperation, newOperation, type OperationRequest, submit, whenFree } from './submit.ts';

export async function operate(
  session: Session,
  state: StackState,
  request: OperationRequest,
  options: OperationOptions & Partial<Pick<OperateCommand, 'documents' | 'approval'>>,
): Promise<StartedView> {
  const { documents = [], approval } = options;
  const operation = await newOperation(session, state, request, options);
  return submit(session, state, { kind: 'operate', operation, settings: {}, documents, approval });
}

function approvalFor({ run, node: { state } }: Opened, expected: Expected | undefined): Approval {
  const { id: stackId = state.id, revision = state.revision ?? 0 } = expected ?? {};
  return { ...approvalOf(run.tree), stackId, revision };
}

export async function perform(
  session: Session,
  stack: string,
  verb: 'suspend' | 'resume' | 'check',
  options: OperationOptions & { expected?: Expected } = {},
): Promise<StartedView> {
  const state = await whenFree(session, await session.live(stack), options);
  const { id: rootId, operation } = await session.rootOf(state);
  const isUnderWay = operation?.verb === verb && (nestedStackOf(operation) ?? rootId) === state.id;
  if (isUnderWay) return continueOperation(session, state, { operationId: operation.id });
  const approval = options.expected && approvalFor(await session.open(state), options.expected);
  return operate(session, state, { verb }, { ...options, approval });
}

export async function abandon(
  session: Session,
  stack: string,
  options: OperationOptions & { expected?: Expected } = {},
): Promise<MapValue> {
  const state = await whenFree(session, await session.live(stack), options);
  refuseFor(obstacleTo('abandon', await session.rootOf(state), state));
  const opened = await session.open(state);
  // The data must describe all that is forgotten, so the request is bound to the state that it was read from.
  const approval = approvalFor(opened, options.expected);
  const data = exported(opened, true);
  const { operation_id } = await operate(session, state, { verb: 'abandon' }, { ...options, approval });
  const { stack_status, stack_status_reason } = await wait(session, state.id, { operation: operation_id });
  const { result } = await getOperation(session, state.id, operation_id);
  if (result !== 'complete')
    throw new Error(`Abandoning ${state.name} did not finish. It is ${stack_status}: ${stack_status_reason}`);
  return data;
}
