import type { StackView } from '../../app/views.ts';
import type { Exact } from '../../provider/resource-type.ts';
import { toJsonText } from '../../template/value/json-text.ts';
import { entityNotFound } from '../http/api-error.ts';
import type { Call } from '../http/route.ts';
import type { Rule } from '../policy/default-rules.ts';
import { missingParameter } from './errors.ts';
import { wantsJson } from './format.ts';
import type { Params } from './signature.ts';

export interface ActionCall extends Call {
  /** Those with an empty value are left out, which is how clients send an empty list. */
  readonly params: Params;
}

export type ActionName = Rule extends infer Each ? (Each extends `cloudformation:${infer Name}` ? Name : never) : never;

/** Returns the content of the reply's `…Result` element. */
export type Action = (call: ActionCall) => Promise<object>;

export function requiredParam({ params }: ActionCall, name: string): string {
  const value = params[name];
  if (value === undefined) throw missingParameter(`The request must have ${name}.`);
  return value;
}

/** The items of a list, which comes as `Tags.member.1.Key`. An item that is a plain value has it under `''`. */
export function membersOf({ params }: ActionCall, list: string): Params[] {
  const pattern = new RegExp(`^${list}\\.member\\.(\\d+)(?:\\.(\\w+))?$`);
  const members = new Map<number, Params>();
  for (const [key, value] of Object.entries(params)) {
    const [, index, field = ''] = pattern.exec(key) ?? [];
    if (index) members.set(Number(index), { ...members.get(Number(index)), [field]: value });
  }
  return [...members].sort(([a], [b]) => a - b).map(([, member]) => member);
}

const ARN = /^arn:openstack:heat::[^:]*:stacks\/([^/]+)\/([^/]+)$/;

/** The stack that `StackName` names. Only its id or ARN finds a deleted one. */
export async function namedStack(call: ActionCall): Promise<StackView> {
  const given = requiredParam(call, 'StackName');
  const [, name, id = given] = ARN.exec(given) ?? [];
  const stack = await call.stacks.get(id);
  if (name !== undefined && name !== stack.stack_name) throw entityNotFound('Stack', name);
  return stack;
}

/** A value that has a structure of its own is JSON text inside XML. */
export const embedded = (params: Params, exact: Exact): Exact | string =>
  wantsJson(params) ? exact : toJsonText(exact.value, { python: true });
