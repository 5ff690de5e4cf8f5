import { isJsonObject, type Json, type JsonObject, parseJson } from '../../runtime/json.ts';
import {
  collection,
  defineTable,
  defineTransition,
  forbidden,
  notFound,
  type Route,
  type Row,
  timestamp,
} from '../kit/index.ts';
import { checkInput, objectOf, requireWorkflow } from './workflows.ts';

// No task runs. An execution fails if its workflow has a `std.fail` task, and otherwise gives the workflow's output,
// in which the expressions `<% $.PATH %>` and `<% env().PATH %>` are evaluated.

type Execution = Row & JsonObject;

/** Executions are a history, which outlives stacks. */
const executions = defineTable<Execution>('mistral.execution', {
  internal: true,
  missing: (id) => notFound(`WorkflowExecution not found [id=${id}]`),
});

const RUN_TIME = 1000;

const finish = defineTransition<{ id: string; outcome: JsonObject }>(
  'mistral.finishExecution',
  (cloud, { id, outcome }) => {
    if (executions(cloud).get(id)) executions(cloud).update(id, { ...outcome, updated_at: timestamp(cloud) });
  },
);

function evaluate(value: Json | undefined, input: JsonObject, env: Json | undefined): Json {
  if (Array.isArray(value)) return value.map((item) => evaluate(item, input, env));
  if (isJsonObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, evaluate(item, input, env)]));
  const [, root, path = ''] = /^<% *(\$|env\(\))\.([\w.]+) *%>$/.exec(String(value)) ?? [];
  if (!root) return value ?? null;
  return path.split('.').reduce<Json | undefined>((at, key) => objectOf(at)[key], root === '$' ? input : env) ?? null;
}

export const executionRoutes: Route[] = collection<Execution>({
  noun: 'Execution',
  path: '/executions',
  table: executions,
  create(request, { id: chosen, workflow_id, workflow_name, input = '{}', params = '{}', description = '' }) {
    const { cloud, caller } = request;
    const id = String(chosen ?? cloud.random.uuid());
    const earlier = executions(cloud).get(id);
    if (earlier) return earlier;
    const workflow = requireWorkflow(request, workflow_id ?? workflow_name);
    const given = objectOf(parseJson(String(input)));
    checkInput(workflow, given);
    const fails = Object.values(objectOf(workflow.spec.tasks)).some((task) => objectOf(task).action === 'std.fail');
    const output = JSON.stringify(evaluate(workflow.spec.output ?? {}, given, objectOf(parseJson(String(params))).env));
    const outcome = fails
      ? { state: 'ERROR', state_info: 'Fail action expected exception.' }
      : { state: 'SUCCESS', output };
    finish(cloud, RUN_TIME, { id, outcome });
    return {
      id,
      project_id: caller.projectId,
      workflow_id: workflow.id,
      workflow_name: workflow.name,
      description,
      input,
      params,
      output: '{}',
      state: 'RUNNING',
      state_info: null,
      created_at: timestamp(cloud),
      updated_at: null,
    };
  },
  remove({ query }, { id, state }) {
    if (state === 'RUNNING' && query.get('force') !== 'true')
      throw forbidden(`Only completed executions can be deleted. Execution ${id} is in RUNNING state`);
  },
});
