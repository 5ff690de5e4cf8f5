import { Exact } from '../../../provider/resource-type.ts';
import { enforce } from '../../auth/policy.ts';
import { notSupported } from '../../http/api-error.ts';
import type { ValuesOf } from '../../http/fields.ts';
import { type Call, type Route, route } from '../../http/route.ts';
import { LINKS, OBJECT, shape, TEXT } from '../../http/shapes.ts';
import { CREATE, proposeCreate, proposeUpdate, UPDATE } from '../change-request.ts';
import { liveStack, STACK_PATH } from './stack-path.ts';

export const ACCEPTED = { message: 'The request is accepted for processing.', code: '202 Accepted', title: 'Accepted' };
export const ACCEPTED_REPLY = shape({ message: TEXT, code: TEXT, title: TEXT });

/** Clients send empty maps and lists for what the user did not give. */
function changesNothing({
  files,
  parameters,
  environment,
  environment_files,
  ...others
}: ValuesOf<typeof UPDATE>): boolean {
  const isEmpty =
    !files?.entries.size && !parameters?.entries.size && !environment_files?.length && (environment ?? '{}') === '{}';
  return isEmpty && Object.values(others).every((value) => value === undefined);
}

const update = (method: 'PUT' | 'PATCH', rule: Route['rule'], summary: string): Route =>
  route({
    method,
    path: STACK_PATH,
    rule,
    summary,
    body: UPDATE,
    heavy: true,
    status: 202,
    reply: ACCEPTED_REPLY,
    async handle(call) {
      if (method === 'PATCH')
        enforce(call.principal, changesNothing(call.body) ? 'stacks:update_no_change' : 'stacks:update_patch');
      const { proposal } = await proposeUpdate(call, await liveStack(call), call.body);
      await proposal.apply({ unbounded: true });
      return ACCEPTED;
    },
  });

function requireAbandon({ services }: Call): void {
  if (!services.settings.enable_abandon) throw notSupported('Stack Abandon');
}

export const stackChangeRoutes: readonly Route[] = [
  route({
    method: 'POST',
    path: '/stacks',
    rule: 'stacks:create',
    summary: 'Create or adopt a stack',
    body: CREATE,
    heavy: true,
    status: 201,
    reply: shape({ stack: shape({ id: TEXT, links: LINKS }) }),
    async handle(call) {
      const { proposal } = await proposeCreate(call, call.body);
      const stack = await proposal.apply({ unbounded: true });
      call.setHeader('location', call.links.url(stack));
      return { stack: { id: stack.id, links: [call.links.to('self', stack)] } };
    },
  }),
  update('PUT', 'stacks:update', 'Update a stack'),
  update('PATCH', ['stacks:update_patch', 'stacks:update_no_change'], 'Update a stack, keeping what is not given'),
  route({
    method: 'DELETE',
    path: STACK_PATH,
    rule: 'stacks:delete',
    summary: 'Delete a stack',
    status: 204,
    async handle(call) {
      const proposal = await call.stacks.proposeDelete((await liveStack(call)).id);
      await proposal.apply({ unbounded: true });
    },
  }),
  route({
    method: 'DELETE',
    path: `${STACK_PATH}/abandon`,
    rule: 'stacks:abandon',
    summary: 'Forget a stack and leave its objects',
    reply: OBJECT,
    async handle(call) {
      requireAbandon(call);
      return new Exact(await call.stacks.abandon((await liveStack(call)).id));
    },
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/export`,
    rule: 'stacks:export',
    summary: 'Get the data that another engine needs to adopt a stack',
    reply: OBJECT,
    async handle(call) {
      requireAbandon(call);
      return new Exact(await call.stacks.export((await liveStack(call)).id));
    },
  }),
];
