import { createHash } from 'node:crypto';
import { checkStackName } from '../../app/commands/create.ts';
import { isDestructive } from '../../app/model.ts';
import type { Proposal, Stacks } from '../../app/stacks.ts';
import { validate } from '../../app/validate.ts';
import type { StackView } from '../../app/views.ts';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { proposeWithinPolicy } from '../heat/change-request.ts';
import { badRequest } from '../http/api-error.ts';
import { count, flag, oneOf, required, text, type ValuesOf } from '../http/fields.ts';
import { type Call, type Route, route } from '../http/route.ts';
import { DRAFT, filesOf, sourceOf } from './draft.ts';
import { formOf } from './form.ts';
import type { Action, CheckedDraft, PlanResponse, PlanSummary, StoredDraft } from './protocol.ts';

const PLAN_REQUEST = {
  ...DRAFT,
  kind: required(oneOf(['change', 'delete', 'rollback', 'repair'], 'What to do.')),
  name: text("A new stack's name."),
  timeout: count('Minutes that the operation may take.'),
  rollback: flag('Roll back if it fails.'),
  approved: text('The digest of the plan that was shown. Without it, nothing is started.'),
};

async function propose(call: Call, intent: ValuesOf<typeof PLAN_REQUEST>): Promise<Proposal> {
  const { stacks } = call;
  const { kind, stack, name = '' } = intent;
  if (kind === 'change') {
    if (stack === undefined) checkStackName(name);
    return proposeWithinPolicy(call, stack ?? name, await sourceOf(call, intent), {
      only: stack === undefined ? 'create' : 'update',
      timeoutMinutes: intent.timeout || undefined,
      rollback: intent.rollback,
      quotas: intent.approved === undefined,
    });
  }
  if (stack === undefined) throw badRequest('Name the stack.');
  if (kind === 'delete') return stacks.proposeDelete(stack);
  if (kind === 'rollback') return stacks.proposeRollback(stack);
  return proposeWithinPolicy(call, stack, await stacks.source(stack), { only: 'update', repair: true });
}

/** A new resource's properties are left out: they may name a new stack's id, which differs in every proposal. */
function summarize({ action, plan }: Proposal): PlanSummary {
  const effects = plan.changes.map((change) =>
    change.action === 'create' ? change.path : [change.path, change.action, change.physicalId, change.differences],
  );
  // Whoever approves a delete means the whole stack, even one that is still growing.
  const digest = createHash('sha256')
    .update(JSON.stringify([action, action === 'delete' || effects]))
    .digest('hex');
  return { ...plan, action, digest, destructive: plan.changes.filter(isDestructive).length };
}

const ACTIONS: Readonly<Record<Action, (stacks: Stacks, stack: string) => Promise<StackView>>> = {
  cancel: (stacks, stack) => stacks.cancel(stack, { rollback: false }),
  'cancel-and-roll-back': (stacks, stack) => stacks.cancel(stack, { rollback: true }),
  continue: (stacks, stack) => stacks.continue(stack),
  suspend: (stacks, stack) => stacks.perform(stack, 'suspend'),
  resume: (stacks, stack) => stacks.perform(stack, 'resume'),
};

export const changeRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/stacks/:stack/draft',
    rule: 'stacks:update',
    summary: 'Give the files to begin an update from',
    async handle({ stacks, params }): Promise<StoredDraft> {
      const stack = await stacks.get(params.stack);
      return { stack, files: filesOf(await stacks.source(stack.id)) };
    },
  }),
  route({
    method: 'POST',
    path: '/check',
    rule: 'stacks:validate_template',
    summary: 'Check a draft without the cloud, and describe its form',
    body: DRAFT,
    heavy: true,
    async handle(call): Promise<CheckedDraft> {
      const { limits, modules } = call.services;
      const source = await sourceOf(call, call.body);
      const { diagnostics, template } = await validate(source, { limits, modules });
      const existing = call.body.stack === undefined ? undefined : await call.stacks.source(call.body.stack);
      return { diagnostics, form: template && formOf(source, template, existing?.template, limits) };
    },
  }),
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
