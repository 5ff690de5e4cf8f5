import { Refusal } from '../../../app/errors.ts';
import type { StackView } from '../../../app/views.ts';
import { entityNotFound } from '../../http/api-error.ts';
import type { Call } from '../../http/route.ts';

export const STACK_PATH = '/stacks/:stack_name/:stack_id';

export interface StackCall extends Call {
  readonly params: { readonly stack_name: string; readonly stack_id: string };
}

/** Reads the stack that a URL names; both its name and its id must match. It may be a deleted one. */
export async function readStackInPath<View extends StackView>(
  { params }: StackCall,
  read: (id: string) => Promise<View>,
): Promise<View> {
  try {
    const stack = await read(params.stack_id);
    if (stack.id === params.stack_id && stack.stack_name === params.stack_name) return stack;
  } catch (error) {
    if (!(error instanceof Refusal && error.kind === 'stack-not-found')) throw error;
  }
  throw entityNotFound('Stack', params.stack_name);
}

export const anyStack = (call: StackCall): Promise<StackView> => readStackInPath(call, (id) => call.stacks.get(id));

export async function liveStack(call: StackCall): Promise<StackView> {
  const stack = await anyStack(call);
  if (stack.deletion_time !== null) throw entityNotFound('Stack', stack.stack_name);
  return stack;
}
