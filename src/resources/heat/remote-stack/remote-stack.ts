import { ignoreNotFound, isConflict, LookupError } from '../../../openstack/errors.ts';
import { type Context, type ObjectContext, pending, ResourceFailure } from '../../../provider/context.ts';
import type { OtherStack, StackOrchestrator, StackRequest } from '../../../provider/other-stacks.ts';
import { defineResource, Exact } from '../../../provider/resource-type.ts';
import { pythonText } from '../../../template/value/python.ts';
import { map, type Value } from '../../../template/value/value.ts';
import { checkExternal, checkOwned } from './checks.ts';
import {
  chooseOrchestrator,
  locate,
  ORCHESTRATOR,
  type OrchestratorName,
  orchestratorNamed,
  orchestratorOf,
  orchestratorsFor,
  requireStack,
} from './orchestrators.ts';
import { type Located, type RemoteStackProperties, remoteStackProperties } from './schema.ts';

type Action = 'CREATE' | 'UPDATE' | 'SUSPEND' | 'RESUME' | 'DELETE';

const requestOf = (ctx: Context, { template, parameters, timeout }: RemoteStackProperties): StackRequest => ({
  ...ctx.inheritedEnvironment(),
  template,
  parameters,
  timeoutMinutes: timeout,
});

/** Waits for the action to end. With the id of its operation, another user's operation is not taken for it. */
async function awaitAction(
  ctx: ObjectContext,
  orchestrator: StackOrchestrator,
  action: Action,
  operation?: string,
): Promise<void> {
  let polls = 0;
  await ctx.until(`stack ${ctx.id} to ${action.toLowerCase()}`, async () => {
    const stack = action === 'DELETE' ? await orchestrator.find(ctx.id) : await requireStack(ctx, orchestrator);
    if (!stack) return true;
    const { stack_name, stack_status: status, stack_status_reason: reason } = stack;
    if (operation !== undefined && stack.operation_id !== operation)
      throw new ResourceFailure(`another request for the stack ${stack_name} took the place of this one`);
    // An orchestrator that numbers its operations may finish an interrupted create in place of an update.
    const isOwn = operation !== undefined || status.startsWith(action);
    if (status.endsWith('_IN_PROGRESS') || (!isOwn && stack.operation_id === undefined)) {
      await orchestrator.keepRunning?.(stack, polls++ === 0);
      return pending(`${stack_name} is ${status}`);
    }
    if (status.endsWith('_COMPLETE') && !status.startsWith('ROLLBACK')) return true;
    throw new ResourceFailure(`Went to status ${status} due to "${reason}"`);
  });
}

/** Starts an action as soon as the stack is free, and waits for it to end. */
async function runAction(
  ctx: ObjectContext,
  place: Located,
  action: Action,
  start: (orchestrator: StackOrchestrator) => Promise<string | undefined>,
): Promise<void> {
  const orchestrator = await orchestratorOf(ctx, place);
  const operation = await ctx.retry(`stack ${ctx.id} to be free`, isConflict, () => start(orchestrator));
  await awaitAction(ctx, orchestrator, action, operation);
}

const switchTo =
  (verb: 'suspend' | 'resume', action: Action) =>
  (ctx: ObjectContext, place: Located): Promise<void> =>
    runAction(ctx, place, action, async (orchestrator) => {
      const stack = await requireStack(ctx, orchestrator);
      const isRequested = [`${action}_IN_PROGRESS`, `${action}_COMPLETE`].includes(stack.stack_status);
      return isRequested ? undefined : orchestrator.perform(stack, verb);
    });

async function recoverStack(ctx: Context, place: Located): Promise<string[]> {
  const recorded = ctx.memo.get<OrchestratorName>(ORCHESTRATOR);
  const orchestrators = await orchestratorsFor(ctx, place).catch((error: unknown) => {
    // The orchestrator is recorded before a request is sent, so without that record none was sent.
    if (recorded !== undefined || !(error instanceof ResourceFailure || error instanceof LookupError)) throw error;
  });
  const stack = await orchestrators?.[recorded ?? 'heat']?.find(ctx.physicalName);
  return stack ? [stack.id] : [];
}

/** Records who runs a stack that exists already, and returns it. */
async function attach(ctx: ObjectContext, place: Located): Promise<StackOrchestrator> {
  const orchestrators = await orchestratorsFor(ctx, place);
  const found = await locate(orchestrators, ctx.id, ctx.memo.get(ORCHESTRATOR));
  if (!found) throw new ResourceFailure(`The Stack (${ctx.id}) could not be found.`);
  await ctx.memo.set(ORCHESTRATOR, found.name);
  const orchestrator = await orchestratorNamed(orchestrators, found.name);
  await orchestrator.noteUse?.(found.stack);
  return orchestrator;
}

/** An output that is asked for by name must have its value: passing a null on in its place could replace resources. */
async function readOutputs(ctx: ObjectContext, place: Located, [key]: readonly Value[]): Promise<Exact> {
  const orchestrator = await orchestratorOf(ctx, place);
  const stack = await requireStack(ctx, orchestrator);
  const outputs = await orchestrator.outputs(stack);
  const asked = key && outputs.get(pythonText(key));
  const isUnfinished = asked?.value.kind === 'null' && !stack.stack_status.endsWith('_COMPLETE');
  const fault = asked?.error ?? (isUnfinished && `the stack is ${stack.stack_status}`);
  if (key && fault)
    throw new ResourceFailure(`the output ${pythonText(key)} of the stack ${stack.stack_name} has no value: ${fault}`);
  return new Exact(map(Array.from(outputs, ([name, { value }]) => [name, value])));
}

export const remoteStack = defineResource({
  type: 'OS::Heat::Stack',
  doc:
    "A stack of its own, with this stack's files and environment, in this or another region or cloud. Heat runs it " +
    'where the catalog has Heat, and Brazier elsewhere. With `external_id` it reads the outputs of an existing stack.',
  caveat: 'A snapshot does not reach into it.',
  inherits: true,
  properties: remoteStackProperties,
  async read(ctx, place): Promise<OtherStack | undefined> {
    const orchestrators = await orchestratorsFor(ctx, place);
    // The plan of an import reads the stack before its orchestrator is recorded.
    const name = ctx.memo.get(ORCHESTRATOR) ?? (await locate(orchestrators, ctx.id))?.name;
    const orchestrator = await orchestratorNamed(orchestrators, name ?? chooseOrchestrator(orchestrators));
    const stack = await orchestrator.find(ctx.id);
    return stack && orchestrator.show(stack);
  },
  attributes: {
    stack_name: {
      type: 'string',
      doc: 'Its name.',
      get: async ({ ctx, properties }) => (await requireStack(ctx, await orchestratorOf(ctx, properties))).stack_name,
    },
    outputs: {
      type: 'map',
      live: true,
      doc: 'Its outputs, by name.',
      get: ({ ctx, properties, keys = [] }) => readOutputs(ctx, properties, keys),
    },
  },
  preflight: checkOwned,
  assess: ({ before, after, changed }) =>
    changed.has('context') && before.context?.region_name !== after.context?.region_name
      ? { replace: 'a stack cannot move to another region' }
      : {},
  dataLoss: () => 'all that the remote stack holds is deleted with it',

  recover: recoverStack,
  async create(ctx, properties) {
    const orchestrators = await orchestratorsFor(ctx, properties);
    const orchestrator = await orchestratorNamed(
      orchestrators,
      await ctx.memo.once(ORCHESTRATOR, () => chooseOrchestrator(orchestrators)),
    );
    return orchestrator.create(ctx.physicalName, requestOf(ctx, properties));
  },
  async ready(ctx, place) {
    const orchestrator = await orchestratorOf(ctx, place);
    await orchestrator.noteUse?.(await requireStack(ctx, orchestrator));
    await awaitAction(ctx, orchestrator, 'CREATE');
  },
  update: (ctx, { after }) =>
    runAction(ctx, after, 'UPDATE', async (orchestrator) =>
      orchestrator.update(await requireStack(ctx, orchestrator), requestOf(ctx, after)),
    ),
  unhealthy: ({ stack_status, stack_status_reason }) =>
    stack_status.endsWith('_FAILED') ? `it is ${stack_status}: ${stack_status_reason}` : undefined,
  suspension: { suspend: switchTo('suspend', 'SUSPEND'), resume: switchTo('resume', 'RESUME') },
  delete: (ctx, place) =>
    runAction(ctx, place, 'DELETE', async (orchestrator) => {
      const stack = await orchestrator.find(ctx.id);
      return stack && stack.stack_status !== 'DELETE_IN_PROGRESS'
        ? ignoreNotFound(orchestrator.delete(stack))
        : undefined;
    }),

  adopt: async (ctx, place) => void (await attach(ctx, place)),
  external: {
    check: checkExternal,
    async attach(ctx, place) {
      const orchestrator = await attach(ctx, place);
      await ctx.until(`stack ${ctx.id} to finish its operation`, async () => {
        const { stack_status } = await requireStack(ctx, orchestrator);
        return !stack_status.endsWith('_IN_PROGRESS') || pending(`it is ${stack_status}`);
      });
    },
  },
});
