import { createHash } from 'node:crypto';
import { checkStackName } from '../../app/commands/create.ts';
import { isDestructive } from '../../app/model.ts';
import type { Proposal, Stacks } from '../../app/stacks.ts';
import type { StackView } from '../../app/views.ts';
import { isError, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { proposeWithinPolicy } from '../heat/change-request.ts';
import { badRequest } from '../http/api-error.ts';
import { count, flag, oneOf, required, text, type ValuesOf } from '../http/fields.ts';
import { type Call, type Route, route } from '../http/route.ts';
import { DRAFT, resolveDraft } from './editor/draft.ts';
import type { Action, PlanResponse, PlanSummary } from './protocol.ts';

const PLAN_REQUEST = {
  ...DRAFT,
  kind: required(oneOf(['change', 'delete', 'rollback', 'repair'], 'What to do.')),
  name: text("A new stack's name."),
  timeout: count('Minutes that the operation may take.'),
  rollback: flag('Roll back if it fails.'),
  approved: text('The digest of the plan that was shown. Without it, nothing is started.'),
};

/** A proposal, and whether the stack's source has changed since its draft was begun. */
type DraftProposal = Proposal & { readonly isDraftStale?: boolean };

async function proposeDraft(call: Call, request: ValuesOf<typeof PLAN_REQUEST>): Promise<DraftProposal> {
  const { stack, name = '' } = request;
  if (stack === undefined) checkStackName(name);
  const { source, stored, diagnostics } = await resolveDraft(call, request);
  // The command line may fetch a missing nested template later, which the server never does.
  const errors = diagnostics.filter((each) => isError(each) || each.code === 'missing-file');
  if (errors.length > 0) throw new TemplateError(errors);
  const proposal = await proposeWithinPolicy(call, stack ?? name, source, {
    only: stack === undefined ? 'create' : 'update',
    timeoutMinutes: request.timeout || undefined,
    rollback: request.rollback,
    quotas: request.approved === undefined,
  });
  return { ...proposal, isDraftStale: stored && request.version !== undefined && stored.version !== request.version };
}

async function propose(call: Call, request: ValuesOf<typeof PLAN_REQUEST>): Promise<DraftProposal> {
  const { stacks } = call;
  const { kind, stack } = request;
  if (kind === 'change') return proposeDraft(call, request);
  if (stack === undefined) throw badRequest('Name the stack.');
  if (kind === 'delete') return stacks.proposeDelete(stack);
  if (kind === 'rollback') return stacks.proposeRollback(stack);
  return proposeWithinPolicy(call, stack, await stacks.source(stack), { only: 'update', repair: true });
}

/** A new resource's properties are left out: they may name a new stack's id, which differs in every proposal. */
function summarize({ action, plan, isDraftStale }: DraftProposal): PlanSummary {
  const effects = plan.changes.map((change) =>
    change.action === 'create' ? change.path : [change.path, change.action, change.physicalId, change.differences],
  );
  // Whoever approves a delete means the whole stack, even one that is still growing.
  const digest = createHash('sha256')
    .update(JSON.stringify([action, action === 'delete' || effects]))
    .digest('hex');
  return { ...plan, action, digest, isDraftStale, destructive: plan.changes.filter(isDestructive).length };
}

const ACTIONS: Readonly<Record<Action, (stacks: Stacks, stack: string) => Promise<StackView>>> = {
  cancel: (stacks, stack) => stacks.cancel(stack, { rollback: false }),
  'cancel-and-roll-back': (stacks, stack) => stacks.cancel(stack, { rollback: true }),
  continue: (stacks, stack) => stacks.continue(stack),
  suspend: (stacks, stack) => stacks.perform(stack, 'suspend'),
  resume: (stacks, stack) => stacks.perform(stack, 'resume'),
};

export const changeRoutes: readonly Route[] = [
  // Nothing is kept between showing a plan and approving it, so any server of a cluster can take the approval.
  route({
    method: 'POST',
    path: '/plan',
    rule: 'stacks:update',
    summary: 'Plan a change, and start it if that very plan was approved',
    body: PLAN_REQUEST,
    heavy: true,
    async handle(call): Promise<PlanResponse> {
      try {
        const proposal = await propose(call, call.body);
        const offer = summarize(proposal);
        if (offer.digest !== call.body.approved) return { kind: 'planned', offer };
        return { kind: 'started', stack: await proposal.apply() };
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
        return { kind: 'faulty', diagnostics: error.diagnostics };
      }
    },
  }),
  route({
    method: 'POST',
    path: '/stacks/:stack/action',
    rule: 'actions:action',
    summary: 'Cancel, continue, suspend or resume',
    body: { action: required(oneOf(Object.keys(ACTIONS) as Action[], 'What to do.')) },
    handle: ({ stacks, params, body }) => ACTIONS[body.action](stacks, params.stack),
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
