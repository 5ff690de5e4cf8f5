import { lookupOf } from '../../openstack/find.ts';
import type { Lookup, ResourceModule } from '../../provider/resource-type.ts';
import { portChain, portPair, portPairGroup } from './chains.ts';
import { flowClassifier } from './flow-classifier.ts';

const lookup = (key: string): [string, Lookup] => [
  `neutron.${key}`,
  lookupOf({ service: 'neutron', noun: key.replaceAll('_', ' '), path: `/sfc/${key}s` }),
];

export default {
  types: [flowClassifier, portPair, portPairGroup, portChain],
  lookups: Object.fromEntries(['flow_classifier', 'port_pair', 'port_pair_group'].map(lookup)),
} satisfies ResourceModule;
