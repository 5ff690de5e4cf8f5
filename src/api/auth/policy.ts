import type { Caller } from '../../app/caller.ts';
import type { Proposal, Stacks } from '../../app/stacks.ts';
import { forbidden } from '../http/api-error.ts';
import { type Rule, TYPE_RULE_PREFIX } from '../policy/default-rules.ts';
import type { Permissions } from '../policy/policy.ts';

export type { Rule };

/** An `admin` passes the rule `context_is_admin`. A `guest` is a server's own account, confined to its resource. */
export type AccessLevel = 'admin' | 'user' | 'guest';

export interface Principal {
  readonly userId: string;
  readonly userName: string;
  readonly projectId: string;
  readonly accessLevel: AccessLevel;
  readonly permissions: Permissions;
  /** For `brazier.as(caller)`. */
  readonly caller: Caller;
}

/** A request's sender after authentication, and a `Stacks` that acts as the sender. */
export interface Admission {
  readonly principal: Principal;
  readonly stacks: Stacks;
}

/** A rule, or several of which one must pass. With several, the route then enforces the one that fits the request. */
export type RouteRule = Rule | readonly [Rule, ...Rule[]];

export const rulesOf = (rule: RouteRule): readonly [Rule, ...Rule[]] => (typeof rule === 'string' ? [rule] : rule);

export const allows = ({ permissions }: Principal, rule: RouteRule): boolean => rulesOf(rule).some(permissions.allows);

export function enforce(principal: Principal, rule: RouteRule): void {
  if (!allows(principal, rule)) throw forbidden(rulesOf(rule)[0]);
}

export const allowsType = ({ permissions }: Principal, type: string): boolean => permissions.allowsType(type);

export function enforceType(principal: Principal, type: string): void {
  if (!allowsType(principal, type)) throw forbidden(TYPE_RULE_PREFIX + type);
}

const RULE_OF_VERB: Readonly<Record<string, Rule>> = {
  create: 'stacks:create',
  adopt: 'stacks:create',
  delete: 'stacks:delete',
  forget: 'stacks:abandon',
  restore: 'stacks:restore_snapshot',
};

/** For a route that plans or applies any kind of change, and then calls `enforceProposal`. */
export const CHANGE_RULES: RouteRule = [
  'stacks:update',
  'stacks:create',
  'stacks:delete',
  'stacks:restore_snapshot',
  'stacks:abandon',
];

/** Whoever applies a saved plan may not be who made it, so its resource types are checked too. */
export function enforceProposal(principal: Principal, { verb, plan }: Proposal): void {
  enforce(principal, RULE_OF_VERB[verb] ?? 'stacks:update');
  // A create that moves resources in changes the stack that they come from.
  if (plan.changes.some(({ movedFrom }) => movedFrom !== undefined)) enforce(principal, 'stacks:update');
  const written = plan.changes.filter(
    ({ action, importId }) => importId !== undefined || !['delete', 'forget', 'keep'].includes(action),
  );
  for (const type of new Set(written.map(({ type }) => type))) enforceType(principal, type);
}
