import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Context, type ObjectContext, pending, ResourceFailure } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { markerUuid } from '../../provider/rest/markers.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { isJsonObject, type JsonObject, parseJson } from '../../runtime/json.ts';
import { shownIn } from '../adopted.ts';
import { type Execution, findExecution, MISTRAL, startExecution, workflowKeys } from './service.ts';

const action = prop.mapOf(
  {
    workflow: prop.string({ required: true, constraints: [must.be('mistral.workflow')], doc: 'The workflow to run.' }),
    params: prop.map({ default: {}, doc: 'Parameters of the execution.' }),
  },
  { doc: 'What to run for this action.' },
);

const properties = {
  actions: prop.mapOf(
    { CREATE: action, UPDATE: action, SUSPEND: action, RESUME: action, DELETE: action },
    {
      required: true,
      doc: 'The workflow for each action. After the create, `env().heat_extresource_data` has the outputs so far.',
    },
  ),
  input: prop.map({ updatable: true, default: {}, doc: 'The input of every workflow.' }),
  description: prop.string({ default: 'Heat managed', doc: 'The description of each execution.' }),
  replace_on_change_inputs: prop.list({ default: [], doc: 'Inputs whose change replaces the resource.' }),
  always_update: prop.boolean({ default: false, doc: 'Whether every update of the stack runs the UPDATE workflow.' }),
};

type Properties = PropsOf<typeof properties>;
type Action = keyof Properties['actions'];

/** The last execution. Its id is stored before it is started, so that a crash never runs a workflow twice. */
type Run = { readonly key: string; readonly id: string; readonly outcome?: 'succeeded' | 'failed' };

const RUN = 'run';
/** A memo key. As in Heat, it holds the outputs of all executions as JSON text. */
const OUTPUTS = 'outputs';

function objectIn(text: string | undefined): JsonObject {
  const parsed = parseJson(text);
  return isJsonObject(parsed) ? parsed : {};
}

const outputsOf = ({ memo }: Context): JsonObject => objectIn(memo.get<string>(OUTPUTS));

async function runFor(ctx: ObjectContext, name: Action, { input, always_update }: Properties): Promise<Run> {
  const key = createHash('sha256')
    .update(JSON.stringify([name, input]))
    .digest('hex');
  const last = ctx.memo.get<Run>(RUN);
  const runsAgain = last?.outcome === 'failed' || (last?.outcome && name === 'UPDATE' && always_update);
  if (last?.key === key && !runsAgain) return last;
  const run = { key, id: name === 'CREATE' && !last ? ctx.id : ctx.random.uuid() };
  await ctx.memo.set(RUN, run);
  return run;
}

function awaitEnd(ctx: Context, id: string): Promise<Execution> {
  return ctx.until(`execution ${id} to finish`, async () => {
    const execution = await findExecution(ctx.cloud, id);
    if (!execution) throw new ResourceFailure(`execution ${id} has disappeared`);
    return ['SUCCESS', 'ERROR', 'CANCELLED'].includes(execution.state)
      ? execution
      : pending(`it is ${execution.state}`);
  });
}

async function perform(ctx: ObjectContext, name: Action, given: Properties): Promise<void> {
  const run = await runFor(ctx, name, given);
  const { workflow, params } = given.actions[name] ?? {};
  if (!workflow || run.outcome) return;
  const env = { ...(isJsonObject(params?.env) && params.env), heat_extresource_data: outputsOf(ctx) };
  const { input, description } = given;
  await startExecution(ctx.cloud, {
    id: run.id,
    workflow,
    input,
    description,
    params: { ...params, ...(name !== 'CREATE' && { env }) },
  });
  const { state, state_info, output } = await awaitEnd(ctx, run.id);
  if (state !== 'SUCCESS') {
    await ctx.memo.set(RUN, { ...run, outcome: 'failed' });
    throw new ResourceFailure(`execution ${run.id} of ${workflow} is ${state}${state_info ? `: ${state_info}` : ''}`);
  }
  await Promise.all([
    ctx.memo.set(OUTPUTS, JSON.stringify({ ...outputsOf(ctx), ...objectIn(output) })),
    ctx.memo.set(RUN, { ...run, outcome: 'succeeded' }),
  ]);
}

export const externalResource = defineResource({
  type: 'OS::Mistral::ExternalResource',
  doc: 'Something outside OpenStack, which workflows create, update and delete. `get_resource` gives their output `resource_id`.',
  caveat: "Its physical id stays that of the first execution, where Heat's changes with each.",
  service: MISTRAL,
  properties,
  attributes: {
    output: { type: 'map', doc: 'The outputs of its workflows, merged.', get: ({ ctx }) => outputsOf(ctx) },
  },
  ordering: { needs: ({ actions = {} }) => Object.values(actions).flatMap((each) => workflowKeys(each?.workflow)) },
  assess({ before, after, changed }) {
    const names = changed.has('input') ? before.replace_on_change_inputs.map(String) : [];
    const name = names.find((each) => !isDeepStrictEqual(before.input[each], after.input?.[each]));
    if (name !== undefined) return { replace: `the input ${name} changes, and is in replace_on_change_inputs` };
    return { update: before.always_update };
  },

  create: (ctx) => markerUuid(ctx.marker),
  recover: async (ctx) => [markerUuid(ctx.marker)],
  ready: (ctx, given) => perform(ctx, 'CREATE', given),
  update: (ctx, { after }) => perform(ctx, 'UPDATE', after),
  delete: (ctx, given) => perform(ctx, 'DELETE', given),
  suspension: {
    suspend: (ctx, given) => perform(ctx, 'SUSPEND', given),
    resume: (ctx, given) => perform(ctx, 'RESUME', given),
  },
  reference: (ctx) => String(outputsOf(ctx).resource_id || ctx.id),
  imported: ['output'],
  async adopt(ctx, _properties, entry) {
    const shown = shownIn<string | JsonObject>(entry, 'output');
    if (shown) await ctx.memo.once(OUTPUTS, () => (typeof shown === 'string' ? shown : JSON.stringify(shown)));
  },
});
