import { createRequire } from 'node:module';
import { type JsonObject, parseJson } from '../../runtime/json.ts';
import {
  badRequest,
  conflict,
  created,
  defineTable,
  noContent,
  notFound,
  octaviaErrors,
  ok,
  queryFilter,
  type Reply,
  type Request,
  type Row,
  route,
  type SandboxService,
} from '../kit/index.ts';
import { executionRoutes } from './executions.ts';
import {
  checkInput,
  objectOf,
  ownWorkflows,
  parseWorkflows,
  requireWorkflow,
  type Workflow,
  workflows,
} from './workflows.ts';

type Trigger = Row & JsonObject & { readonly workflow_id: string };

/** Triggers are stored, and never fire. */
const triggers = defineTable<Trigger>('mistral.cron_trigger');

const showWorkflow = ({ spec, ...workflow }: Workflow): object => ({
  ...workflow,
  tags: spec.tags ?? [],
  scope: 'private',
});

function createWorkflows(request: Request): Reply {
  const { cloud, caller, text } = request;
  const made = parseWorkflows(request).map(([name, spec]) => {
    if (ownWorkflows(request).some((each) => each.name === name))
      throw conflict(`Duplicate entry for WorkflowDefinition: ${name}`);
    return workflows(cloud).put({
      id: cloud.random.uuid(),
      project_id: caller.projectId,
      name,
      spec,
      definition: text,
    });
  });
  return created({ workflows: made.map(showWorkflow) });
}

function updateWorkflows(request: Request): Reply {
  const updated = parseWorkflows(request).map(([name, spec]) =>
    workflows(request.cloud).update(requireWorkflow(request, name).id, { spec, definition: request.text }),
  );
  return ok({ workflows: updated.map(showWorkflow) });
}

function deleteWorkflow(request: Request<'id'>): Reply {
  const { id, name } = requireWorkflow(request, request.params.id);
  if (triggers(request.cloud).count('workflow_id', id) > 0)
    throw badRequest(`Can't delete workflow that has cron triggers associated. [workflow_identifier=${name}]`);
  workflows(request.cloud).delete(id);
  return noContent;
}

const ownTriggers = ({ cloud, caller }: Request): Trigger[] => triggers(cloud).where('project_id', caller.projectId);

function requireTrigger(request: Request<'id'>): Trigger {
  const found = ownTriggers(request).find(({ id, name }) => request.params.id === id || request.params.id === name);
  if (!found) throw notFound(`Cron trigger not found [identifier=${request.params.id}]`);
  return found;
}

function firstRunOf({ cloud, body: { pattern, first_execution_time: first } }: Request): number {
  if (first) {
    const time = Date.parse(`${String(first).replace(' ', 'T')}Z`);
    if (time >= cloud.now() + 60_000) return time;
    throw badRequest('first_execution_time must be at least 1 minute in the future.');
  }
  if (!pattern) throw badRequest('Pattern or first_execution_time must be specified.');
  // Loaded here because it is slow to load, and every command on the sandbox loads this file.
  const { CronExpressionParser }: typeof import('cron-parser') = createRequire(import.meta.url)('cron-parser');
  try {
    // Mistral takes seconds as a sixth field, and the parser as a first.
    const fields = String(pattern).trim().split(/\s+/).slice(0, 5).join(' ');
    return CronExpressionParser.parse(fields, { currentDate: cloud.now(), tz: 'UTC' }).next().getTime();
  } catch {
    throw badRequest(`The specified pattern is not valid: ${pattern}`);
  }
}

function createTrigger(request: Request): Reply {
  const { cloud, caller } = request;
  const {
    name,
    pattern = null,
    workflow_id,
    workflow_name,
    workflow_input = '{}',
    remaining_executions,
  } = request.body;
  const workflow = requireWorkflow(request, workflow_id ?? workflow_name);
  checkInput(workflow, objectOf(parseJson(String(workflow_input))));
  if (ownTriggers(request).some((each) => each.name === name))
    throw conflict(`Duplicate entry for cron trigger ${name}`);
  return created(
    triggers(cloud).put({
      id: cloud.random.uuid(),
      project_id: caller.projectId,
      name,
      pattern,
      workflow_id: workflow.id,
      workflow_name: workflow.name,
      workflow_input,
      remaining_executions: remaining_executions ?? (pattern ? null : 1),
      next_execution_time: new Date(firstRunOf(request)).toISOString().slice(0, 19).replace('T', ' '),
    }),
  );
}

export const mistral: SandboxService = {
  name: 'mistral',
  type: 'workflowv2',
  root: '/v2',
  rootInCatalog: true,
  withoutRequestIds: true,
  errors: octaviaErrors,
  routes: [
    route('createWorkflow', 'POST /workflows', createWorkflows, { raw: true }),
    route('updateWorkflow', 'PUT /workflows', updateWorkflows, { raw: true }),
    route('listWorkflows', 'GET /workflows', (request) =>
      ok({ workflows: ownWorkflows(request).map(showWorkflow).filter(queryFilter(request.query)) }),
    ),
    route('getWorkflow', 'GET /workflows/:id', (request) =>
      ok(showWorkflow(requireWorkflow(request, request.params.id))),
    ),
    route('deleteWorkflow', 'DELETE /workflows/:id', deleteWorkflow),
    route('createCronTrigger', 'POST /cron_triggers', createTrigger),
    route('listCronTriggers', 'GET /cron_triggers', (request) =>
      ok({ cron_triggers: ownTriggers(request).filter(queryFilter(request.query)) }),
    ),
    route('getCronTrigger', 'GET /cron_triggers/:id', (request) => ok(requireTrigger(request))),
    route('deleteCronTrigger', 'DELETE /cron_triggers/:id', (request) => {
      triggers(request.cloud).delete(requireTrigger(request).id);
      return noContent;
    }),
    ...executionRoutes,
  ],
};
