import { checkStackName } from '../../app/commands/create.ts';
import { Refusal } from '../../app/errors.ts';
import { isDestructive, isRefused } from '../../app/model.ts';
import type { Expected, Proposal, Stacks } from '../../app/stacks.ts';
import type { StackView } from '../../app/views.ts';
import { isError, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { pythonText } from '../../template/value/python.ts';
import { CHANGE_RULES, enforce, enforceProposal, type Rule } from '../auth/policy.ts';
import { badRequest } from '../http/api-error.ts';
import { count, flag, mapping, oneOf, required, text, texts, type ValuesOf, withDefault } from '../http/fields.ts';
import { type Call, type Route, route } from '../http/route.ts';
import { DRAFT, resolveDraft, storedSourceOf } from './editor/draft.ts';
import type { Action, ApplyResponse, PlanResponse, PlanSummary } from './protocol.ts';

const PLAN_REQUEST = {
  ...DRAFT,
  kind: required(oneOf(['change', 'delete', 'rollback', 'repair'], 'What to do.')),
  name: text("A new stack's name."),
  timeout: count('Minutes that the operation may take.'),
  rollback: flag('Roll back if it fails.'),
  moves: mapping('New paths by old path.'),
  to: count('The revision that a rollback goes back to.'),
};

async function summarize(proposal: Proposal): Promise<PlanSummary> {
  const { action, plan, stack, supersedes } = proposal;
  const destructive = plan.changes.filter(isDestructive).length;
  const approval = plan.changes.some(isRefused) ? undefined : { stack: stack.id, saved: await proposal.save() };
  return { ...plan, action, supersedes, destructive, approval };
}

async function planDraft(call: Call, request: ValuesOf<typeof PLAN_REQUEST>): Promise<PlanSummary> {
  const { stack, name = '', version } = request;
  if (stack === undefined) checkStackName(name);
  const { source, diagnostics } = await resolveDraft(call, request);
  // The command line may fetch a missing nested template later, which the server never does.
  const errors = diagnostics.filter((each) => isError(each) || each.code === 'missing-file');
  if (errors.length > 0) throw new TemplateError(errors);
  const proposal = await call.stacks.propose(stack ?? name, source, {
    only: stack === undefined ? 'create' : 'update',
    timeoutMinutes: request.timeout || undefined,
    rollback: request.rollback,
    moves: Object.fromEntries(Array.from(request.moves?.entries ?? [], ([from, to]) => [from, pythonText(to)])),
    quotas: true,
    // The plan is shown even if a change in it is not allowed, and then comes with no approval.
    failLate: stack !== undefined,
  });
  // Read after planning, so that a change between the two cannot go unmentioned.
  const now = stack === undefined ? undefined : await storedSourceOf(call, stack);
  return { ...(await summarize(proposal)), isDraftStale: now && version !== undefined && now.version !== version };
}

async function plan(call: Call, request: ValuesOf<typeof PLAN_REQUEST>): Promise<PlanSummary> {
  const { stacks } = call;
  const { kind, stack } = request;
  enforce(
    call.principal,
    kind === 'delete' ? 'stacks:delete' : stack === undefined ? 'stacks:create' : 'stacks:update',
  );
  if (kind === 'change') return planDraft(call, request);
  if (stack === undefined) throw badRequest('Name the stack.');
  if (kind === 'delete') return summarize(await stacks.proposeDelete(stack));
  if (kind === 'rollback') return summarize(await stacks.proposeRollback(stack, { to: request.to }));
  const source = await stacks.source(stack);
  return summarize(await stacks.propose(stack, source, { only: 'update', repair: true }));
}

type Perform = (stacks: Stacks, expected: Expected, operation: string) => Promise<StackView>;

/** Each is bound to what the user saw: the running operation, or else the revision. The stack's worker checks that. */
const ACTIONS: Readonly<Record<Action, readonly [Rule, Perform]>> = {
  cancel: [
    'actions:cancel_without_rollback',
    (stacks, { id }, operation) => stacks.cancel(id, { rollback: false, operation }),
  ],
  'cancel-and-roll-back': [
    'actions:cancel_update',
    (stacks, { id }, operation) => stacks.cancel(id, { rollback: true, operation }),
  ],
  continue: ['actions:action', (stacks, { id }, operation) => stacks.continue(id, { operation })],
  suspend: [
    'actions:suspend',
    (stacks, expected) => stacks.perform(expected.id, 'suspend', { ifBusy: 'fail', expected }),
  ],
  resume: ['actions:resume', (stacks, expected) => stacks.perform(expected.id, 'resume', { ifBusy: 'fail', expected })],
};

export const changeRoutes: readonly Route[] = [
  route({
    method: 'POST',
    path: '/plan',
    rule: CHANGE_RULES,
    summary: 'Plan a change',
    body: PLAN_REQUEST,
    heavy: true,
    async handle(call): Promise<PlanResponse> {
      try {
        return { kind: 'planned', plan: await plan(call, call.body) };
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
        return { kind: 'invalid', diagnostics: error.diagnostics };
      }
    },
  }),
  // The page holds the saved plan until it is approved, so any server of a cluster can take the approval.
  route({
    method: 'POST',
    path: '/apply',
    rule: CHANGE_RULES,
    summary: 'Start a plan, unless its stack has changed since it was made',
    body: { stack: required(text("The stack's id.")), saved: required(text('The saved plan.')) },
    heavy: true,
    async handle({ stacks, principal, body }): Promise<ApplyResponse> {
      try {
        const proposal = await stacks.loadPlan(body.stack, body.saved);
        enforceProposal(principal, proposal);
        return { kind: 'started', stack: await proposal.apply() };
      } catch (error) {
        if (!(error instanceof Refusal && error.kind === 'stale')) throw error;
        return { kind: 'stale', reason: error.message };
      }
    },
  }),
  route({
    method: 'POST',
    path: '/stacks/:stack/action',
    rule: ['actions:action', ...Object.values(ACTIONS).map(([rule]) => rule)],
    summary: 'Cancel, continue, suspend or resume',
    body: {
      action: required(oneOf(Object.keys(ACTIONS) as Action[], 'What to do.')),
      operation: withDefault(text('The id of the operation that the page showed.'), ''),
      revision: required(count('The revision that the page showed.')),
    },
    async handle({ stacks, principal, params, body }) {
      const [rule, perform] = ACTIONS[body.action];
      enforce(principal, rule);
      return perform(stacks, { id: params.stack, revision: body.revision }, body.operation);
    },
  }),
  route({
    method: 'POST',
    path: '/stacks/:stack/protect',
    rule: 'stacks:update',
    summary: 'Forbid or allow destroying resources',
    body: { paths: texts('Default: the whole stack.'), isProtected: required(flag('False allows it.')) },
    handle: ({ stacks, params, body }) => stacks.protect(params.stack, body),
  }),
  route({
    method: 'POST',
    path: '/stacks/:stack/clear-hooks',
    rule: 'resource:signal',
    summary: 'Let a paused resource go on',
    body: { name: required(text("The resource's name.")) },
    async handle({ stacks, params, body }) {
      const { hooks = [] } = await stacks.resource(params.stack, body.name, { attributes: false });
      for (const hook of hooks) await stacks.clearHook(params.stack, body.name, hook);
    },
  }),
];
