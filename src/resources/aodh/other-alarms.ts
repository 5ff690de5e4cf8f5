import { must, prop } from '../../provider/schema-builders.ts';
import { isJsonObject, type Json } from '../../runtime/json.ts';
import { alarm } from './alarm.ts';
import { comparison, filters } from './alarm-properties.ts';

export const eventAlarm = alarm({
  type: 'OS::Aodh::EventAlarm',
  doc: 'Fires when a service reports a matching event.',
  kind: 'event',
  rule: {
    event_type: prop.string({ updatable: true, default: '*', doc: 'Type of the event; `*` stands for any text.' }),
    query: filters,
  },
});

export const memberHealthAlarm = alarm({
  type: 'OS::Aodh::LBMemberHealthAlarm',
  doc: "Fires when members of a load balancer's pool are unhealthy, so that their scaling group can replace them.",
  kind: 'loadbalancer_member_health',
  rule: {
    pool: prop.string({ required: true, updatable: true, refersTo: 'octavia.pool', doc: 'Pool to watch.' }),
    stack: prop.string({ required: true, doc: 'Id of the root stack that holds the group.' }),
    autoscaling_group_id: prop.string({ required: true, updatable: true, doc: 'Id of the group.' }),
  },
  send: ({ pool, stack, autoscaling_group_id }) => ({ pool_id: pool, stack_id: stack, autoscaling_group_id }),
  observe: ({ pool_id, stack_id }) => ({ pool: pool_id, stack: stack_id }),
});

export const prometheusAlarm = alarm({
  type: 'OS::Aodh::PrometheusAlarm',
  doc: 'Fires when the result of a Prometheus query crosses a threshold.',
  caveat: 'Needs an Aodh with Prometheus support. It was not run against one.',
  kind: 'prometheus',
  rule: { ...comparison, query: prop.string({ required: true, updatable: true, doc: 'The query, in PromQL.' }) },
});

export const compositeAlarm = alarm({
  type: 'OS::Aodh::CompositeAlarm',
  doc: 'Fires when any or all of several threshold rules hold.',
  kind: 'composite',
  rule: {
    composite_rule: prop.mapOf(
      {
        operator: prop.string({
          required: true,
          updatable: true,
          constraints: [must.oneOf('or', 'and')],
          doc: 'How the rules are combined.',
        }),
        rules: prop.list({
          required: true,
          updatable: true,
          constraints: [must.length(2)],
          doc: 'Rules as Aodh writes them, or further `or` and `and` maps.',
        }),
      },
      { required: true, updatable: true, doc: 'The rules and their operator.' },
    ),
  },
  send: ({ composite_rule: { operator, rules } }) => ({ [operator]: rules }),
  observe(live, { composite_rule: wanted }) {
    const [operator, rules] = Object.entries(live)[0] ?? [];
    return { composite_rule: { operator, rules: withoutDefaults(rules, wanted.rules) } };
  },
});

/** The live rule without the defaults that Aodh adds, so that they do not show as drift. */
function withoutDefaults(live: Json | undefined, wanted: Json | undefined): Json | undefined {
  if (Array.isArray(live) && Array.isArray(wanted))
    return live.map((each, at) => withoutDefaults(each, wanted[at]) ?? null);
  if (!isJsonObject(live) || !isJsonObject(wanted)) return live;
  return Object.fromEntries(Object.keys(wanted).map((key) => [key, withoutDefaults(live[key], wanted[key])]));
}
