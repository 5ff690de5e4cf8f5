import { problemIf } from '../../../provider/problems.ts';
import type { Draft, Problem } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';

const noPolicies = { doc: 'A policy of AWS.', refused: 'use the OS::Octavia types for TLS and sticky sessions' };
const seconds = (doc: string) => prop.integer({ required: true, doc });

export const balancerProperties = {
  AvailabilityZones: prop.list({
    required: true,
    doc: 'Required by the format. As in Heat, the cloud chooses the zone.',
  }),
  Listeners: prop.listOf(
    prop.mapOf(
      {
        Protocol: prop.string({ required: true, constraints: [must.oneOf('TCP', 'HTTP')], doc: 'The protocol.' }),
        LoadBalancerPort: prop.integer({ required: true, doc: 'The port to listen on.' }),
        InstancePort: prop.integer({ required: true, doc: "The servers' port." }),
        PolicyNames: prop.list(noPolicies),
        SSLCertificateId: prop.string(noPolicies),
      },
      { doc: 'One port.' },
    ),
    { required: true, doc: 'The ports that it serves.' },
  ),
  Instances: prop.list({
    updatable: true,
    doc: 'Ids of its servers. Those of a group join through its `LoadBalancerNames`.',
  }),
  HealthCheck: prop.mapOf(
    {
      Target: prop.string({
        required: true,
        doc: 'What to check: `TCP:80` or `HTTP:80/path`; also `SSL` and `HTTPS`.',
      }),
      Interval: seconds('Seconds between checks.'),
      Timeout: seconds('Seconds allowed for one.'),
      HealthyThreshold: prop.integer({ required: true, doc: 'Passed checks in a row after which a server is used.' }),
      UnhealthyThreshold: prop.integer({ required: true, doc: 'Failed checks in a row after which it is not.' }),
    },
    { doc: 'How servers are checked.' },
  ),
  SecurityGroups: prop.list({
    updatable: true,
    doc: 'Only the address ranges that these groups admit may connect. Their rules are read when this resource is created or updated.',
  }),
  Subnets: prop.list({
    doc: "The one subnet for its address. By default that of its first server, or of the project's one network.",
  }),
  AppCookieStickinessPolicy: prop.string(noPolicies),
  LBCookieStickinessPolicy: prop.string(noPolicies),
};

export type BalancerProperties = PropsOf<typeof balancerProperties>;

export function parseTarget(target: string): { protocol: string; port: number; path?: string } | undefined {
  const [, protocol, port, path] = /^(TCP|SSL|HTTPS?):(\d{1,5})(\/\S*)?$/i.exec(target) ?? [];
  return protocol ? { protocol: protocol.toUpperCase(), port: Number(port), path } : undefined;
}

export function validateBalancer({
  Listeners = [],
  HealthCheck = {},
  Subnets = [],
}: Draft<BalancerProperties>): Problem[] {
  const { Target, Interval = Infinity, Timeout = 0 } = HealthCheck;
  const outside = (value: number | undefined, most: number): boolean =>
    value !== undefined && (value < 1 || value > most);
  const ports = Listeners.map((each) => each?.LoadBalancerPort);
  return [
    ...Listeners.flatMap((each, index) => [
      ...(['LoadBalancerPort', 'InstancePort'] as const).flatMap((name) =>
        problemIf(outside(each?.[name], 65_535), ['Listeners', index, name], 'a port is 1 to 65535'),
      ),
      ...problemIf(
        ports[index] && ports.indexOf(ports[index]) < index,
        ['Listeners', index],
        'another listener has this LoadBalancerPort',
      ),
    ]),
    ...problemIf(
      Target && !parseTarget(Target),
      ['HealthCheck', 'Target'],
      'Target is written like TCP:80 or HTTP:80/path',
    ),
    ...problemIf(Interval < Timeout, ['HealthCheck', 'Interval'], 'Interval must be larger than Timeout'),
    ...(['HealthyThreshold', 'UnhealthyThreshold'] as const).flatMap((name) =>
      problemIf(outside(HealthCheck[name], 10), ['HealthCheck', name], `${name} must be 1 to 10`),
    ),
    ...problemIf(Subnets.length > 1, 'Subnets', 'a load balancer has its address in one subnet'),
  ];
}
