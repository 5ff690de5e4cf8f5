import type { Cloud, ServiceDefinition } from '../../openstack/cloud.ts';
import { ignoreNotFound } from '../../openstack/errors.ts';
import { looksLikeId } from '../../openstack/find.ts';
import { dependencyKey } from '../../provider/ordering.ts';
import type { JsonObject } from '../../runtime/json.ts';

export const MISTRAL: ServiceDefinition = {
  name: 'mistral',
  types: ['workflow', 'workflowv2'],
  version: 'v2',
  // Its routes for workflows are declared as text, and answer 406 to a client that accepts only JSON.
  headers: { accept: 'application/json, */*;q=0.5' },
  replies: {
    fields: ['versions', 'uri', 'workflows', 'definition', 'cron_triggers', 'executions', 'workflow_name'],
    notFound: /^(Workflow|Cron trigger|WorkflowExecution) not found/,
  },
};

export const workflowKeys = (name: string | undefined): string[] =>
  name ? [dependencyKey('workflow', encodeURIComponent(name))] : [];

export const workflowPath = (nameOrId: string): string => `/workflows/${encodeURIComponent(nameOrId)}`;

/** The field of a request that names a workflow. */
export const workflowField = (nameOrId: string): JsonObject =>
  looksLikeId(nameOrId) ? { workflow_id: nameOrId } : { workflow_name: nameOrId };

/** A run of a workflow. `input` and `output` are JSON text. */
export type Execution = {
  readonly id: string;
  readonly workflow_name: string;
  readonly state: string;
  readonly state_info: string | null;
  readonly input: string;
  readonly output: string;
  readonly created_at: string;
  readonly updated_at: string | null;
};

export interface ExecutionRequest {
  /** Mistral starts no second execution with the same id, so the request can be repeated. */
  readonly id: string;
  readonly workflow: string;
  readonly input: JsonObject;
  readonly params: JsonObject;
  readonly description?: string;
}

export function startExecution(
  cloud: Cloud,
  { id, workflow, input, params, description }: ExecutionRequest,
): Promise<Execution> {
  return cloud.service(MISTRAL).post('/executions', {
    id,
    description,
    ...workflowField(workflow),
    input: JSON.stringify(input),
    params: JSON.stringify(params),
  });
}

export const findExecution = (cloud: Cloud, id: string): Promise<Execution | undefined> =>
  ignoreNotFound(cloud.service(MISTRAL).get(`/executions/${encodeURIComponent(id)}`));
