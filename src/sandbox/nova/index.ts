import { builtIn, type Declared, declared, withRecords } from '../faults/declarations.ts';
import { type CloudState, faultErrors, type SandboxService } from '../kit/index.ts';
import { actionRoutes } from './actions.ts';
import { aggregateRoutes } from './aggregates.ts';
import { flavorRoutes, newFlavor } from './flavors.ts';
import { interfaceRoutes } from './interfaces.ts';
import { declareKeyPairs, keyPairRoutes } from './key-pairs.ts';
import { QUOTA_NAMES, quotaRoutes } from './quotas.ts';
import { serverGroupRoutes } from './server-groups.ts';
import { serverRoutes } from './servers.ts';
import { flavors } from './tables.ts';
import { volumeAttachmentRoutes } from './volume-attachments.ts';

const BUILT_IN_FLAVORS = [
  { id: '1', name: 'm1.tiny', vcpus: 1, ram: 512, disk: 1 },
  { id: '2', name: 'm1.small', vcpus: 1, ram: 2048, disk: 20 },
  { id: '3', name: 'm1.medium', vcpus: 2, ram: 4096, disk: 40 },
];

/** A flavor that is declared by its name alone is as large as `m1.medium`. */
function putFlavors(cloud: CloudState, wanted: readonly Declared<'flavors'>[]): void {
  for (const [{ name, id, vcpus = 2, ram = 4096, disk = 40 }, record] of withRecords(wanted, flavors(cloud).all())) {
    const size = { name, vcpus, ram, disk };
    flavors(cloud).put(record ? { ...record, ...size } : newFlavor(cloud, { id, ...size }));
  }
}

export const nova: SandboxService = {
  name: 'nova',
  type: 'compute',
  root: '/v2.1',
  rootInCatalog: true,
  microversions: { header: 'compute', min: '2.1', max: '2.93', current: '2.104' },
  quotas: QUOTA_NAMES,
  errors: faultErrors,
  routes: [
    ...serverRoutes,
    ...actionRoutes,
    ...interfaceRoutes,
    ...volumeAttachmentRoutes,
    ...flavorRoutes,
    ...keyPairRoutes,
    ...serverGroupRoutes,
    ...aggregateRoutes,
    ...quotaRoutes,
  ],
  seed: (cloud) => putFlavors(cloud, builtIn(cloud.faults.settings, 'flavors', BUILT_IN_FLAVORS)),
  declare(cloud) {
    putFlavors(cloud, declared(cloud.faults.settings, 'flavors'));
    declareKeyPairs(cloud);
  },
};
