import { problemIf } from '../../provider/problems.ts';
import { naturalKey, type RestObject, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { parseJson } from '../../runtime/json.ts';
import { MISTRAL, workflowField, workflowKeys } from './service.ts';

/** A memo key. For a trigger with a last run, it holds the time of the first, after which Mistral may delete it. */
const FIRST_RUN = 'first_run';

const timeOf = (text: unknown): number => Date.parse(`${String(text).replace(' ', 'T')}Z`);

export const cronTrigger = restResource({
  type: 'OS::Mistral::CronTrigger',
  doc: 'Runs a workflow on a schedule. Mistral deletes a trigger after its last run, which is not drift.',
  properties: {
    name: prop.string({ doc: 'Its name. By default, a generated one.' }),
    pattern: prop.string({
      constraints: [must.be('cron_expression')],
      doc: 'When to run, as a cron expression in UTC.',
    }),
    first_time: prop.string({ doc: 'The time of the first run in UTC: `2030-01-31 12:00`.' }),
    count: prop.integer({ doc: 'How many times to run. By default without end, or once if there is no pattern.' }),
    workflow: prop.mapOf(
      {
        name: prop.string({ required: true, constraints: [must.be('mistral.workflow')], doc: 'Its name or id.' }),
        input: prop.map({ doc: 'Its input.' }),
      },
      { required: true, doc: 'The workflow to run.' },
    ),
  },
  attributes: {
    next_execution_time: { type: 'string', live: true, doc: 'When it runs next.' },
    remaining_executions: { type: 'integer', live: true, doc: 'How many runs are left.' },
  },
  api: {
    service: MISTRAL,
    path: '/cron_triggers',
    noun: 'cron trigger',
    idField: 'name',
    marker: naturalKey('name'),
    fields: {
      first_time: { wire: 'first_execution_time', observe: false },
      count: { wire: 'remaining_executions', observe: false },
      workflow: {
        observe: ({ workflow_id, workflow_name, workflow_input }, { workflow }) => ({
          name: workflow.name === workflow_id ? workflow_id : workflow_name,
          input: parseJson(String(workflow_input)),
        }),
      },
    },
    body: ({ workflow: _workflow, ...body }, { properties: { workflow } }) => ({
      ...body,
      ...workflowField(workflow.name),
      workflow_input: JSON.stringify(workflow.input ?? {}),
    }),
  },
  validate({ pattern, first_time, count = 1 }, { known }) {
    const lacksPattern = !pattern && known('pattern');
    const isTime = /^\d{4}-\d\d?-\d\d? \d\d?:\d\d?$/.test(first_time ?? '');
    return [
      ...problemIf(
        lacksPattern && !first_time && known('first_time'),
        [],
        'a cron trigger needs pattern or first_time',
      ),
      ...problemIf(first_time && !isTime, 'first_time', 'first_time is written like "2030-01-31 12:00"'),
      ...problemIf(lacksPattern && count > 1, 'count', 'a count above 1 needs a pattern'),
    ];
  },
  ordering: {
    holds: ({ name }) => (name ? [`cron-trigger:${name}`] : []),
    needs: ({ workflow }) => workflowKeys(workflow?.name),
    stepAside: 'recreate',
  },
  override: (rest) => ({
    update: undefined,
    async ready(ctx, properties) {
      const live = await rest.ready(ctx, properties);
      if (live.remaining_executions) await ctx.memo.once(FIRST_RUN, () => timeOf(live.next_execution_time));
      return live;
    },
    async read(ctx, properties): Promise<RestObject | undefined> {
      const mayHaveEnded = ctx.clock.now() >= (ctx.memo.get<number>(FIRST_RUN) ?? Infinity);
      const ended = { name: ctx.id, remaining_executions: 0, next_execution_time: null };
      return (await rest.read(ctx, properties)) ?? (mayHaveEnded ? ended : undefined);
    },
    observe: (live, properties, ctx) => (live.workflow_id ? rest.observe(live, properties, ctx) : {}),
  }),
});
