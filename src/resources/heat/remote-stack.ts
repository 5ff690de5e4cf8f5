import type { Cloud, Service } from '../../openstack/cloud.ts';
import { hasStatus, ignoreNotFound, isConflict, LookupError } from '../../openstack/errors.ts';
import { type ObjectContext, pending, ResourceFailure } from '../../provider/context.ts';
import { defineResource, type Problem } from '../../provider/resource-type.ts';
import { type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';

const ONE_CLOUD = "a remote stack is made with this stack's own credentials and certificates";

const properties = {
  template: prop.string({ required: true, updatable: true, doc: "The text of the stack's template." }),
  parameters: prop.map({ updatable: true, default: {}, doc: 'Values for its parameters.' }),
  timeout: prop.integer({ updatable: true, doc: 'How many minutes an operation on it may take.' }),
  context: prop.mapOf(
    {
      region_name: prop.string({ doc: "The region; by default this stack's." }),
      credential_secret_id: prop.string({
        updatable: true,
        doc: "A secret with another cloud's credentials.",
        refused: ONE_CLOUD,
      }),
      ca_cert: prop.string({ updatable: true, doc: "The other cloud's certificate authority.", refused: ONE_CLOUD }),
      insecure: prop.boolean({ updatable: true, default: false, doc: 'Only false is supported.' }),
    },
    { updatable: true, doc: 'Where it is made.' },
  ),
};

type Properties = PropsOf<typeof properties>;
type Place = { readonly context?: { readonly region_name?: string } };

interface Stack extends JsonObject {
  readonly id: string;
  readonly stack_name: string;
  readonly stack_status: string;
  readonly stack_status_reason: string;
  readonly outputs?: readonly { readonly output_key: string; readonly output_value: Json }[];
}

const cloudAt = (cloud: Cloud, { context }: Place): Cloud =>
  context?.region_name ? cloud.inRegion(context.region_name) : cloud;
const heatAt = ({ cloud }: { cloud: Cloud }, place: Place): Service => cloudAt(cloud, place).service('heat');
const pathOf = ({ stack_name, id }: Stack): string => `/stacks/${encodeURIComponent(stack_name)}/${id}`;

/** Finds the stack in a listing, which unlike showing the stack needs no name and resolves no outputs. */
async function summaryOf(ctx: ObjectContext, place: Place): Promise<Stack | undefined> {
  const { stacks } = await heatAt(ctx, place).get<{ stacks: Stack[] }>('/stacks', {
    query: { id: ctx.id, show_hidden: true },
  });
  return stacks.find(({ id, stack_status }) => id === ctx.id && stack_status !== 'DELETE_COMPLETE');
}

async function existing(ctx: ObjectContext, place: Place): Promise<Stack> {
  const stack = await summaryOf(ctx, place);
  if (!stack) throw new ResourceFailure(`the stack ${ctx.id} no longer exists`);
  return stack;
}

function awaitAction(ctx: ObjectContext, place: Place, action: string): Promise<unknown> {
  return ctx.until(`stack ${ctx.id} to ${action.toLowerCase()}`, async () => {
    const stack = action === 'DELETE' ? await summaryOf(ctx, place) : await existing(ctx, place);
    if (!stack || stack.stack_status === `${action}_COMPLETE`) return true;
    if (stack.stack_status !== `${action}_FAILED`) return pending(stack.stack_status);
    throw new ResourceFailure(`Went to status ${stack.stack_status} due to "${stack.stack_status_reason}"`);
  });
}

/** Requests the action, unless an earlier attempt has, and waits for it to complete. */
async function perform(ctx: ObjectContext, place: Place, action: 'SUSPEND' | 'RESUME'): Promise<void> {
  await ctx.retry(`stack ${ctx.id} to be free`, isConflict, async () => {
    const stack = await existing(ctx, place);
    if ([`${action}_IN_PROGRESS`, `${action}_COMPLETE`].includes(stack.stack_status)) return;
    await heatAt(ctx, place).post(`${pathOf(stack)}/actions`, { [action.toLowerCase()]: null });
  });
  await awaitAction(ctx, place, action);
}

const requestOf = (
  ctx: Pick<ObjectContext, 'inheritedEnvironment'>,
  { template, parameters, timeout }: Properties,
): JsonObject => ({
  ...ctx.inheritedEnvironment(),
  template,
  parameters,
  timeout_mins: timeout,
  disable_rollback: true,
});

async function hasHeat(cloud: Cloud): Promise<boolean> {
  return cloud.has('heat').catch((error: unknown) => (error instanceof LookupError ? false : Promise.reject(error)));
}

/** The wording is Heat's, because clients match on it. */
const refusal = (failure: string, region: string, cause: string): Problem[] => [
  { message: `${failure} Heat endpoint at region "${region}" due to "${cause}"`, verbatim: true },
];

export const remoteStack = defineResource({
  type: 'OS::Heat::Stack',
  doc: "A stack of its own, made through the orchestration API of this or another region, with this stack's files and environment.",
  caveat: 'A snapshot does not reach into it.',
  inherits: true,
  properties,
  async read(ctx, place): Promise<Stack | undefined> {
    const stack = await summaryOf(ctx, place);
    return stack && (await ignoreNotFound(heatAt(ctx, place).get<{ stack: Stack }>(pathOf(stack))))?.stack;
  },
  attributes: {
    stack_name: {
      type: 'string',
      doc: 'Its name.',
      get: async ({ ctx, properties }) => (await existing(ctx, properties)).stack_name,
    },
    outputs: {
      type: 'map',
      live: true,
      doc: 'Its outputs, by name.',
      get: async ({ read }) =>
        Object.fromEntries(((await read()).outputs ?? []).map((each) => [each.output_key, each.output_value])),
    },
  },
  validate: ({ context }) =>
    context?.insecure ? [{ path: ['context', 'insecure'], message: `insecure is not supported: ${ONE_CLOUD}` }] : [],
  async preflight(world, { template, context }) {
    const region = context?.region_name || (await world.cloud.identity()).region;
    if (!(await hasHeat(cloudAt(world.cloud, { context })))) {
      return refusal(
        'Cannot establish connection to',
        region,
        `public endpoint for orchestration service in ${region} region not found`,
      );
    }
    try {
      if (template !== undefined)
        await heatAt(world, { context }).post('/validate', { ...world.inheritedEnvironment(), template });
      return [];
    } catch (error) {
      if (!hasStatus(error, 400)) throw error;
      return refusal('Failed validating stack template using', region, `ERROR: ${error.reason}`);
    }
  },
  assess: ({ before, after, changed }) =>
    changed.has('context') && before.context?.region_name !== after.context?.region_name
      ? { replace: 'a stack cannot move to another region' }
      : {},
  dataLoss: () => 'all that the remote stack holds is deleted with it',

  async recover(ctx, place) {
    const { stacks } = await heatAt(ctx, place).get<{ stacks: Stack[] }>('/stacks', {
      query: { name: ctx.physicalName },
    });
    return stacks.filter(({ stack_name }) => stack_name === ctx.physicalName).map(({ id }) => id);
  },
  async create(ctx, given) {
    const request = { stack_name: ctx.physicalName, ...requestOf(ctx, given) };
    return (await heatAt(ctx, given).post<{ stack: Stack }>('/stacks', request)).stack.id;
  },
  ready: async (ctx, place) => void (await awaitAction(ctx, place, 'CREATE')),
  async update(ctx, { after }) {
    const path = pathOf(await existing(ctx, after));
    await ctx.retry(`stack ${ctx.id} to be free`, isConflict, () =>
      heatAt(ctx, after).put(path, requestOf(ctx, after)),
    );
    await awaitAction(ctx, after, 'UPDATE');
  },
  unhealthy: ({ stack_status, stack_status_reason }) =>
    stack_status.endsWith('_FAILED') ? `it is ${stack_status}: ${stack_status_reason}` : undefined,
  suspension: {
    suspend: (ctx, place) => perform(ctx, place, 'SUSPEND'),
    resume: (ctx, place) => perform(ctx, place, 'RESUME'),
  },
  async delete(ctx, place) {
    await ctx.retry(`stack ${ctx.id} to be free`, isConflict, async () => {
      const stack = await summaryOf(ctx, place);
      if (stack && stack.stack_status !== 'DELETE_IN_PROGRESS')
        await ignoreNotFound(heatAt(ctx, place).delete(pathOf(stack)));
    });
    await awaitAction(ctx, place, 'DELETE');
  },
});
