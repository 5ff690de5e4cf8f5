import { TypeRegistry } from '../engine/index.ts';
import type { ResourceModule } from '../provider/resource-type.ts';
import { aodhResources } from '../resources/aodh/index.ts';
import { barbicanResources } from '../resources/barbican/index.ts';
import { cinderResources } from '../resources/cinder/index.ts';
import { designateResources } from '../resources/designate/index.ts';
import { glanceResources } from '../resources/glance/index.ts';
import { signalResources } from '../resources/heat/guest-types.ts';
import { heatResources } from '../resources/heat/index.ts';
import { keystoneResources } from '../resources/keystone/index.ts';
import { neutronResources } from '../resources/neutron/index.ts';
import { novaResources } from '../resources/nova/index.ts';
import { octaviaResources } from '../resources/octavia/index.ts';
import { swiftResources } from '../resources/swift/index.ts';
import { UNSUPPORTED_TYPES } from '../resources/unsupported.ts';

const BUILT_IN: readonly ResourceModule[] = [
  heatResources,
  signalResources,
  novaResources,
  cinderResources,
  neutronResources,
  glanceResources,
  keystoneResources,
  octaviaResources,
  designateResources,
  barbicanResources,
  swiftResources,
  aodhResources,
];

/** The built-in types, and those of these plug-ins, which may also stand in for built-in ones. */
export function loadTypes(modules: readonly ResourceModule[] = []): TypeRegistry {
  return new TypeRegistry([...BUILT_IN, ...modules], UNSUPPORTED_TYPES);
}
