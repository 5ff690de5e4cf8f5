import type { Stacks } from '../../../app/stacks.ts';
import type { StackView } from '../../../app/views.ts';
import { enforce, type Rule } from '../../auth/policy.ts';
import { badRequest, notSupported } from '../../http/api-error.ts';
import { anything } from '../../http/fields.ts';
import { type Route, route } from '../../http/route.ts';
import { liveStack, STACK_PATH } from './stack-path.ts';

type Action = (stacks: Stacks, stack: StackView) => Promise<unknown>;

const cancel =
  (rollback: boolean, statuses: readonly string[]): Action =>
  (stacks, { id, stack_status }) => {
    if (!statuses.includes(stack_status)) throw notSupported(`Cancelling update when stack is ${stack_status}`);
    return stacks.cancel(id, { rollback, finishSteps: true });
  };

const ACTIONS = new Map<string, Action>([
  ['suspend', (stacks, { id }) => stacks.perform(id, 'suspend')],
  ['resume', (stacks, { id }) => stacks.perform(id, 'resume')],
  ['check', (stacks, { id }) => stacks.perform(id, 'check')],
  ['cancel_update', cancel(true, ['UPDATE_IN_PROGRESS'])],
  ['cancel_without_rollback', cancel(false, ['CREATE_IN_PROGRESS', 'UPDATE_IN_PROGRESS'])],
]);

export const actionRoutes: readonly Route[] = [
  route({
    method: 'POST',
    path: `${STACK_PATH}/actions`,
    rule: [
      'actions:action',
      'actions:suspend',
      'actions:resume',
      'actions:check',
      'actions:cancel_update',
      'actions:cancel_without_rollback',
    ],
    summary: 'Suspend, resume, check or cancel',
    body: Object.fromEntries([...ACTIONS.keys()].map((name) => [name, anything('Give exactly one, with any value.')])),
    async handle(call) {
      const [name, ...others] = call.payload?.kind === 'map' ? call.payload.entries.keys() : [];
      if (name === undefined) throw badRequest('No action specified');
      if (others.length > 0) throw badRequest('Multiple actions specified');
      const action = ACTIONS.get(name);
      if (!action) throw badRequest(`Invalid action ${name} specified`);
      enforce(call.principal, `actions:${name}` as Rule);
      await action(call.stacks, await liveStack(call));
    },
  }),
];
