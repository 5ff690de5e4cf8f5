import { createHash } from 'node:crypto';
import { dependencyKey } from '../../provider/ordering.ts';
import { must, type Prop, prop } from '../../provider/schema-builders.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import { commonAttributes, description, name } from '../neutron/schema.ts';

/** A choice among fixed values. The first is the default. */
const choice = (doc: string, values: readonly [string, ...string[]], updatable = false): Prop<string> =>
  prop.string({ default: values[0], constraints: [must.oneOf(...values)], updatable, doc });

const encryption = (updatable: boolean): Prop<string> =>
  choice('The cipher.', ['aes-128', 'aes-192', 'aes-256', '3des'], updatable);

const pfs = (updatable: boolean): Prop<string> =>
  choice('The Diffie-Hellman group for perfect forward secrecy.', ['group5', 'group2', 'group14'], updatable);

const lifetimeFields = {
  units: choice('What `value` counts. Neutron accepts only seconds.', ['seconds', 'kilobytes']),
  value: prop.integer({ default: 3600, doc: 'The lifetime.' }),
};

const LIFETIME = 'How long a security association lasts before its keys are renewed.';

const attributes = {
  ...commonAttributes,
  description: { type: 'string', doc: 'Its description.' },
  auth_algorithm: { type: 'string', doc: 'Its hash.' },
  encryption_algorithm: { type: 'string', doc: 'Its cipher.' },
  lifetime: { type: 'map', doc: 'The lifetime of its security associations.' },
  pfs: { type: 'string', doc: 'Its Diffie-Hellman group.' },
} as const;

const caveat = 'Neutron cannot change a policy that is in use, so its site connections are deleted and created again.';

const SETTINGS = `name description auth_algorithm encryption_algorithm ike_version pfs lifetime units value`.split(' ');

/** A policy with its present settings. An update withdraws the key, which makes the site connections step aside. */
export const policyKey = (id: string | undefined, settings?: object): string =>
  dependencyKey(
    'vpn-policy',
    id,
    settings && createHash('sha256').update(JSON.stringify(settings, SETTINGS)).digest('hex'),
  );

const ordering = { provides: (given: object, { self }: { self: string }): string[] => [policyKey(self, given)] };

export const ikePolicy = neutronResource({
  type: 'OS::Neutron::IKEPolicy',
  doc: 'How the two ends of a VPN agree on keys.',
  caveat,
  ordering,
  extensions: ['vpnaas'],
  properties: {
    name,
    description,
    auth_algorithm: choice('The hash.', ['sha1', 'sha256', 'sha384', 'sha512'], true),
    encryption_algorithm: encryption(true),
    ike_version: choice('The version of the protocol.', ['v1', 'v2'], true),
    lifetime: prop.mapOf(lifetimeFields, { updatable: true, doc: LIFETIME }),
    pfs: pfs(true),
    phase1_negotiation_mode: choice('The mode of the first phase.', ['main']),
  },
  attributes: {
    ...attributes,
    ike_version: { type: 'string', doc: 'Its version of the protocol.' },
    phase1_negotiation_mode: { type: 'string', doc: 'The mode of its first phase.' },
  },
  api: {
    path: '/vpn/ikepolicies',
    key: 'ikepolicy',
    noun: 'IKE policy',
    deletesAtOnce: true,
    fields: { lifetime: { reset: { units: 'seconds', value: 3600 } } },
  },
});

export const ipsecPolicy = neutronResource({
  type: 'OS::Neutron::IPsecPolicy',
  doc: "How a VPN's traffic is protected.",
  caveat,
  ordering,
  extensions: ['vpnaas'],
  properties: {
    name,
    description,
    auth_algorithm: choice('The hash.', ['sha1']),
    encapsulation_mode: choice('Whether whole packets are wrapped, or only their payload.', ['tunnel', 'transport']),
    encryption_algorithm: encryption(false),
    lifetime: prop.mapOf(lifetimeFields, { doc: LIFETIME }),
    pfs: pfs(false),
    transform_protocol: choice('The IPsec protocol.', ['esp', 'ah', 'ah-esp']),
  },
  attributes: {
    ...attributes,
    encapsulation_mode: { type: 'string', doc: 'Its mode of encapsulation.' },
    transform_protocol: { type: 'string', doc: 'Its IPsec protocol.' },
  },
  api: { path: '/vpn/ipsecpolicies', key: 'ipsecpolicy', noun: 'IPsec policy', deletesAtOnce: true },
});
