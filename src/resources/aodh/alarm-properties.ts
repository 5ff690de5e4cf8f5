import { must, type Prop, type PropsOf, prop } from '../../provider/schema-builders.ts';

const OPERATORS = must.oneOf('le', 'ge', 'eq', 'lt', 'gt', 'ne');

const actions = (state: string): Prop<readonly unknown[] | undefined> =>
  prop.list({ updatable: true, doc: `URLs to call when the state becomes "${state}".` });

const queues = (state: string): Prop<readonly string[]> =>
  prop.listOf(prop.string({ constraints: [must.be('zaqar.queue')], doc: "A queue's name." }), {
    updatable: true,
    default: [],
    doc: `Zaqar queues to post to when the state becomes "${state}".`,
  });

/** The properties that every kind of alarm has. */
export const alarmProperties = {
  description: prop.string({ updatable: true, doc: 'Free text about it.' }),
  enabled: prop.boolean({ updatable: true, default: true, doc: 'Whether it is evaluated.' }),
  severity: prop.string({
    updatable: true,
    default: 'low',
    constraints: [must.oneOf('low', 'moderate', 'critical')],
    doc: 'How much it matters.',
  }),
  repeat_actions: prop.boolean({
    updatable: true,
    default: true,
    doc: 'Whether actions run at every evaluation, and not only when the state changes.',
  }),
  alarm_actions: actions('alarm'),
  ok_actions: actions('ok'),
  insufficient_data_actions: actions('insufficient data'),
  alarm_queues: queues('alarm'),
  ok_queues: queues('ok'),
  insufficient_data_queues: queues('insufficient data'),
  time_constraints: prop.listOf(
    prop.mapOf(
      {
        name: prop.string({ required: true, doc: 'Name of the period.' }),
        description: prop.string({ doc: 'Free text about it.' }),
        start: prop.string({
          required: true,
          constraints: [must.be('cron_expression')],
          doc: 'When it begins, as a cron expression.',
        }),
        duration: prop.integer({ required: true, constraints: [must.range(0)], doc: 'Its length in seconds.' }),
        timezone: prop.string({ constraints: [must.be('timezone')], doc: 'Zone of `start`, such as `Europe/Oslo`.' }),
      },
      { doc: 'One period.' },
    ),
    { default: [], doc: 'Periods outside which it is not evaluated.' },
  ),
};

export type AlarmProperties = PropsOf<typeof alarmProperties>;

export const comparison = {
  comparison_operator: prop.string({
    updatable: true,
    constraints: [OPERATORS],
    doc: 'How the measured value is compared with the threshold.',
  }),
  threshold: prop.number({ required: true, updatable: true, doc: 'Value to compare with.' }),
};

export const evaluationPeriods = prop.integer({ updatable: true, doc: 'How many periods in a row must agree.' });

export const filters = prop.listOf(
  prop.mapOf(
    {
      field: prop.string({ doc: 'Field to look at.' }),
      op: prop.string({ constraints: [OPERATORS], doc: 'How it is compared. By default, `eq`.' }),
      type: prop.string({
        default: 'string',
        constraints: [must.oneOf('integer', 'float', 'string', 'boolean', 'datetime')],
        doc: 'What the value is read as.',
      }),
      value: prop.string({ doc: 'Value to compare with.' }),
    },
    { doc: 'One condition.' },
  ),
  { updatable: true, doc: 'Conditions that must all hold.' },
);
