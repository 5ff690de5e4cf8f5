import { must, prop } from '../../provider/schema-builders.ts';
import { adminStateProp, balancerPart } from './balancer-parts.ts';
import { reference } from './references.ts';

export const healthMonitor = balancerPart({
  type: 'OS::Octavia::HealthMonitor',
  doc: 'Checks the members of a pool, so that those that fail get no connections.',
  properties: {
    pool: reference('octavia.pool', { required: true, doc: 'Pool to check.' }),
    type: prop.string({
      required: true,
      constraints: [must.oneOf('PING', 'TCP', 'HTTP', 'HTTPS', 'UDP-CONNECT')],
      doc: 'Kind of check.',
    }),
    delay: prop.integer({
      required: true,
      updatable: true,
      constraints: [must.range(0)],
      doc: 'Seconds between checks.',
    }),
    timeout: prop.integer({
      required: true,
      updatable: true,
      constraints: [must.range(0)],
      doc: 'Seconds allowed for one.',
    }),
    max_retries: prop.integer({
      required: true,
      updatable: true,
      constraints: [must.range(1, 10)],
      doc: 'Checks in a row that must pass before a member counts as healthy.',
    }),
    admin_state_up: adminStateProp,
    http_method: prop.string({
      updatable: true,
      constraints: [must.oneOf('GET', 'HEAD', 'POST', 'PUT', 'DELETE', 'TRACE', 'OPTIONS', 'CONNECT', 'PATCH')],
      doc: 'Method of an HTTP check. By default, GET.',
    }),
    url_path: prop.string({ updatable: true, doc: 'Path of an HTTP check. By default, `/`.' }),
    expected_codes: prop.string({ updatable: true, doc: 'Healthy statuses: `200`, `200,202` or `200-204`.' }),
    tenant_id: prop.string({ doc: "Id of the owning project. Octavia always uses the pool's." }),
  },
  attributes: { pools: { type: 'list', doc: 'Its pool, as a list of one map with an `id`.' } },
  parent: ({ pool }) => ({ kind: 'pool', id: pool }),
  api: {
    path: '/lbaas/healthmonitors',
    key: 'healthmonitor',
    noun: 'health monitor',
    fields: { pool: 'pool_id', tenant_id: { wire: 'project_id', observe: false } },
  },
  ordering: { holds: ({ pool }) => (pool ? [`health-monitor:${pool}`] : []) },
});
