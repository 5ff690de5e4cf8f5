import { aodh } from './aodh/index.ts';
import { barbican } from './barbican/index.ts';
import { cinder } from './cinder/index.ts';
import { designate } from './designate/index.ts';
import { glance } from './glance/index.ts';
import { keystone } from './keystone/index.ts';
import type { SandboxService } from './kit/index.ts';
import { neutron } from './neutron/index.ts';
import { nova } from './nova/index.ts';
import { octavia } from './octavia/index.ts';
import { swift } from './swift/index.ts';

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
];
