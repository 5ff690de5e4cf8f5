import { problemIf } from '../../provider/problems.ts';
import type { Draft, Presence, Problem } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { Translation } from '../../template/schema/schema.ts';

/** The settings that a task has, and that `task_defaults` gives to all tasks. */
const shared = {
  on_success: prop.list({ doc: 'Tasks to run if it succeeds.' }),
  on_error: prop.list({ doc: 'Tasks to run if it fails.' }),
  on_complete: prop.list({ doc: 'Tasks to run in either case.' }),
  requires: prop.list({ doc: 'In a reverse workflow: the tasks that must run first.' }),
  retry: prop.map({ doc: 'How often to try again: `count`, `delay` and `break-on`.' }),
  wait_before: prop.integer({ doc: 'Seconds to wait before it starts.' }),
  wait_after: prop.integer({ doc: 'Seconds to wait after it ends.' }),
  pause_before: prop.boolean({ doc: 'Whether the workflow pauses before it.' }),
  timeout: prop.integer({ doc: 'Seconds after which it fails.' }),
  concurrency: prop.integer({ doc: 'The most items of `with_items` that run at once.' }),
};

const task = prop.mapOf(
  {
    name: prop.string({ required: true, doc: 'Its name.' }),
    description: prop.string({ doc: 'Free text about it.' }),
    action: prop.string({ doc: 'The action that it runs.' }),
    workflow: prop.string({ constraints: [must.be('mistral.workflow')], doc: 'The workflow that it runs instead.' }),
    input: prop.map({ doc: 'Input for that action or workflow.' }),
    publish: prop.map({ doc: 'Variables to set for later tasks.' }),
    with_items: prop.string({ doc: 'Runs it for each item: `item in <% $.list %>`.' }),
    join: prop.string({ doc: 'How many of the tasks before it must finish: `all`, `one` or a number.' }),
    keep_result: prop.boolean({ doc: 'Whether its result is stored.' }),
    target: prop.string({ doc: 'The executor that runs it.' }),
    policies: prop.map({ support: 'HIDDEN', doc: "An old place for `retry`, `timeout` and the task's other limits." }),
    ...shared,
  },
  { doc: 'One task.' },
);

export const workflowProperties = {
  name: prop.string({ doc: 'Its name. By default, a generated one.' }),
  type: prop.string({
    required: true,
    updatable: true,
    constraints: [must.oneOf('direct', 'reverse')],
    doc: 'Whether tasks name their successors (direct) or their requirements (reverse).',
  }),
  description: prop.string({ updatable: true, doc: 'Free text about it.' }),
  tags: prop.list({ updatable: true, doc: 'Labels to put on it.' }),
  input: prop.map({ updatable: true, doc: 'Its inputs, with the values that a signal starts it with.' }),
  output: prop.map({ updatable: true, doc: 'What it returns.' }),
  params: prop.map({
    updatable: true,
    doc: 'Parameters for a run that a signal starts. A reverse workflow needs `task_name`.',
  }),
  use_request_body_as_input: prop.boolean({
    updatable: true,
    doc: "Whether a signal's whole body is the input. Otherwise the body has `input` and `params`.",
  }),
  task_defaults: prop.mapOf(shared, { updatable: true, doc: 'Settings for every task.' }),
  tasks: prop.listOf(task, { required: true, updatable: true, constraints: [must.length(1)], doc: 'Its tasks.' }),
};

export type WorkflowProperties = PropsOf<typeof workflowProperties>;

export const workflowTranslations: readonly Translation[] = [
  ...['pause_before', 'wait_after', 'wait_before', 'timeout', 'concurrency', 'retry'].map(
    (name): Translation => ({
      rule: 'replace',
      path: ['tasks', name],
      from: ['tasks', 'policies'],
      fromSubpath: [name],
    }),
  ),
  { rule: 'delete', path: ['tasks', 'policies'] },
];

export function validateWorkflow(
  { name, type, params, tasks = [] }: Draft<WorkflowProperties>,
  presence: Presence,
): Problem[] {
  const lacks = (...path: (string | number)[]): boolean => !presence.has(...path) && presence.known(...path);
  const ofTasks = tasks.flatMap((each, index) => {
    const here = ['tasks', index];
    const isDuplicate = each?.name !== undefined && tasks.findIndex((other) => other?.name === each.name) < index;
    return [
      ...problemIf(
        (each?.action && each.workflow) || (lacks(...here, 'action') && lacks(...here, 'workflow')),
        here,
        'a task needs exactly one of action and workflow',
      ),
      ...problemIf(isDuplicate, [...here, 'name'], 'another task has this name'),
      ...problemIf(
        type === 'direct' && each?.requires,
        [...here, 'requires'],
        'only tasks of a reverse workflow can have requires',
      ),
      ...problemIf(
        each?.concurrency !== undefined && lacks(...here, 'with_items'),
        [...here, 'concurrency'],
        'concurrency needs with_items',
      ),
    ];
  });
  const lacksTarget = type === 'reverse' && !params?.task_name && presence.known('params', 'task_name');
  return [
    ...problemIf(name === 'version', 'name', 'Mistral does not allow a workflow to be named "version"'),
    ...problemIf(lacksTarget, 'type', 'a reverse workflow needs task_name in params'),
    ...ofTasks,
  ];
}
