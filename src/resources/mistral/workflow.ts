import { createHash } from 'node:crypto';
import { hasStatus, ignoreNotFound, isOutage } from '../../openstack/errors.ts';
import { type Context, type ObjectContext, pending } from '../../provider/context.ts';
import { defineResource, type Signal } from '../../provider/resource-type.ts';
import { isEquivalent } from '../../provider/rest/fields.ts';
import { markerUuid } from '../../provider/rest/markers.ts';
import { isJsonObject, type Json, type JsonObject, parseJson } from '../../runtime/json.ts';
import { findExecution, MISTRAL, startExecution, workflowKeys, workflowPath } from './service.ts';
import { readDefinition, writeDefinition } from './workflow-definition.ts';
import {
  validateWorkflow,
  type WorkflowProperties,
  workflowProperties,
  workflowTranslations,
} from './workflow-schema.ts';

type Workflow = { readonly name: string; readonly project_id: string; readonly definition: string };

/** A memo key. As in Heat, it holds the ids of the executions that signals started, newest first, joined by commas. */
const EXECUTIONS = 'executions';
const START_ATTEMPTS = 3;

const nameOf = (ctx: Context, { name }: WorkflowProperties): string => name || ctx.physicalName;

const executionsOf = ({ memo }: Context): string[] => memo.get<string>(EXECUTIONS)?.split(',') ?? [];

/** Mistral also finds other projects' public workflows by name. */
async function ownWorkflow({ cloud, stack }: Context, name: string): Promise<Workflow | undefined> {
  const found = await ignoreNotFound(cloud.service(MISTRAL).get<Workflow>(workflowPath(name)));
  return found?.project_id === stack.projectId ? found : undefined;
}

function argumentsOf(payload: Json, { use_request_body_as_input }: WorkflowProperties): JsonObject {
  if (use_request_body_as_input) return { input: payload };
  return isJsonObject(payload) ? payload : {};
}

function refuseSignal(payload: Json, properties: WorkflowProperties): string | undefined {
  const { input, params } = argumentsOf(payload, properties);
  if (![payload, input, params].every((part) => isJsonObject(part ?? {})))
    return 'Signal data error: the body, its input and its params must be maps';
  const unknown = Object.keys(input ?? {}).find((key) => !Object.hasOwn(properties.input ?? {}, key));
  return unknown === undefined ? undefined : `Signal data error: Unknown input ${unknown}`;
}

async function startFromSignal(ctx: ObjectContext, properties: WorkflowProperties, signal: Signal): Promise<string> {
  const given = argumentsOf(signal.payload, properties) as { input?: JsonObject; params?: JsonObject };
  const id = markerUuid(createHash('sha256').update(`${ctx.marker} ${signal.id}`).digest('hex'));
  await ctx.memo.set(EXECUTIONS, [...new Set([id, ...executionsOf(ctx)])].join(','));
  const input = { ...properties.input, ...given.input };
  const params = { ...properties.params, ...given.params };
  // The stack's other messages wait for this one, so an outage is not waited out.
  for (let attempt = 1; ; attempt++) {
    try {
      await startExecution(ctx.cloud, { id, workflow: ctx.id, input, params });
      return `Signal: started execution ${id}`;
    } catch (error) {
      if (!isOutage(error) || attempt === START_ATTEMPTS) throw error;
      await ctx.clock.sleep(attempt * 1000);
    }
  }
}

async function executionViews(ctx: Context): Promise<JsonObject[]> {
  const found = await Promise.all(executionsOf(ctx).map((id) => findExecution(ctx.cloud, id)));
  return found
    .filter((execution) => execution !== undefined)
    .map(({ id, workflow_name, created_at, updated_at, state, input, output }) => ({
      id,
      workflow_name,
      created_at,
      updated_at,
      state,
      input: parseJson(input),
      output: parseJson(output),
    }));
}

export const workflow = defineResource<typeof workflowProperties, Workflow>({
  type: 'OS::Mistral::Workflow',
  doc: 'A workflow, which runs each time it is signalled. `get_resource` gives its name.',
  service: MISTRAL,
  properties: workflowProperties,
  translations: workflowTranslations,
  attributes: {
    alarm_url: {
      type: 'string',
      callback: true,
      doc: 'A signed URL: a POST to it runs the workflow, and needs no token.',
      get: ({ ctx }) => ctx.host.guests.signalUrl(ctx, 'cfn'),
    },
    data: {
      type: 'map',
      doc: 'Its `name` and `input`.',
      get: ({ ctx, properties }) => ({ name: ctx.id, input: properties.input ?? null }),
    },
    executions: {
      type: 'list',
      live: true,
      doc: 'The runs that signals started, newest first.',
      get: ({ ctx }) => executionViews(ctx),
    },
  },
  validate: validateWorkflow,
  ordering: {
    holds: ({ name }) => (name ? [`workflow:${name}`] : []),
    provides: ({ name }) => workflowKeys(name),
  },

  naturalKey: true,
  recover: async (ctx, properties) =>
    (await ownWorkflow(ctx, nameOf(ctx, properties))) ? [nameOf(ctx, properties)] : [],
  async create(ctx, properties) {
    await ctx.cloud.service(MISTRAL).post('/workflows', writeDefinition(nameOf(ctx, properties), properties));
    return nameOf(ctx, properties);
  },
  async update(ctx, { after }) {
    await ctx.cloud.service(MISTRAL).put('/workflows', writeDefinition(ctx.id, after));
  },
  async delete(ctx) {
    const mistral = ctx.cloud.service(MISTRAL);
    for (const id of executionsOf(ctx))
      await ignoreNotFound(mistral.delete(`/executions/${id}`, { query: { force: true } }));
    const hasTriggers = (error: unknown): boolean => hasStatus(error, 400) && /triggers associated/.test(error.reason);
    await ctx.until(`workflow ${ctx.id} to be deleted`, async () => {
      if (!(await ownWorkflow(ctx, ctx.id))) return true;
      await ctx.retry(`the triggers of workflow ${ctx.id} to go`, hasTriggers, () =>
        ignoreNotFound(mistral.delete(workflowPath(ctx.id))),
      );
      return pending('it is still there');
    });
  },
  read: (ctx) => ownWorkflow(ctx, ctx.id),
  observe({ name, definition }, properties) {
    const [live, wanted] = [definition, writeDefinition(name, properties)].map((text) =>
      readDefinition(name, text, properties),
    );
    const observed = Object.entries(live ?? {}).map(([key, value]) => {
      const isSame = isEquivalent(wanted?.[key], value, undefined);
      return [key, isSame ? (properties as JsonObject)[key] : value];
    });
    return Object.fromEntries(observed);
  },
  signals: { idempotent: true, refuse: refuseSignal, receive: startFromSignal },
});
