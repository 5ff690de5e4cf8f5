import { aodh } from './aodh/index.ts';
import { barbican } from './barbican/index.ts';
import { blazar } from './blazar/index.ts';
import { cinder } from './cinder/index.ts';
import { designate } from './designate/index.ts';
import type { Vocabulary } from './faults/check.ts';
import { glance } from './glance/index.ts';
import { ironic } from './ironic/index.ts';
import { keystone } from './keystone/index.ts';
import type { SandboxService } from './kit/index.ts';
import { magnum } from './magnum/index.ts';
import { manila } from './manila/index.ts';
import { mistral } from './mistral/index.ts';
import { neutron } from './neutron/index.ts';
import { nova } from './nova/index.ts';
import { octavia } from './octavia/index.ts';
import { swift } from './swift/index.ts';
import { trove } from './trove/index.ts';
import { zaqar } from './zaqar/index.ts';
import { zun } from './zun/index.ts';

/** In the order they are seeded. */
export const SERVICES: readonly SandboxService[] = [
  keystone,
  glance,
  neutron,
  cinder,
  nova,
  octavia,
  designate,
  barbican,
  swift,
  aodh,
  manila,
  ironic,
  magnum,
  blazar,
  zun,
  zaqar,
  mistral,
  trove,
];

export const VOCABULARY: Vocabulary = {
  services: SERVICES.map(({ name }) => name),
  microversioned: SERVICES.filter(({ microversions }) => microversions).map(({ name }) => name),
  calls: SERVICES.flatMap(({ name, routes }) => [
    `${name}.discover`,
    ...routes.map((route) => `${name}.${route.name}`),
  ]),
  quotas: SERVICES.flatMap(({ name, quotas = ['*'] }) => quotas.map((quota) => `${name}.${quota}`)),
};
