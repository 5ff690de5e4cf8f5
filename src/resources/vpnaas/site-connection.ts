import { objectKey } from '../../provider/ordering.ts';
import { problemIf } from '../../provider/problems.ts';
import { byName, recoveryByName } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import * as common from '../neutron/schema.ts';
import { policyKey } from './policies.ts';

const text = (doc: string) => ({ type: 'string', doc }) as const;

export const siteConnection = neutronResource({
  type: 'OS::Neutron::IPsecSiteConnection',
  doc: 'An IPsec tunnel from a VPN service to another site. It is complete once it is set up, even if the peer does not answer yet.',
  extensions: ['vpnaas'],
  properties: {
    name: common.name,
    description: common.description,
    admin_state_up: common.adminStateUp,
    vpnservice_id: prop.string({ required: true, doc: 'Id of the VPN service.' }),
    ikepolicy_id: prop.string({ required: true, doc: 'Id of the IKE policy.' }),
    ipsecpolicy_id: prop.string({ required: true, doc: 'Id of the IPsec policy.' }),
    peer_address: prop.string({ required: true, doc: "The peer's public address or host name." }),
    peer_id: prop.string({ required: true, doc: 'The identity that the peer presents.' }),
    peer_cidrs: prop.listOf(prop.string({ constraints: [must.be('net_cidr')], doc: 'A CIDR.' }), {
      required: true,
      doc: 'The networks behind the peer.',
    }),
    psk: prop.string({ required: true, secret: true, doc: 'The pre-shared key.' }),
    mtu: prop.integer({ default: 1500, doc: 'The largest packet, in bytes.' }),
    initiator: prop.string({
      default: 'bi-directional',
      constraints: [must.oneOf('bi-directional', 'response-only')],
      doc: 'Whether this end may open the tunnel.',
    }),
    dpd: prop.mapOf(
      {
        actions: prop.string({
          default: 'hold',
          constraints: [must.oneOf('clear', 'disabled', 'hold', 'restart', 'restart-by-peer')],
          doc: 'What to do when the peer is found dead.',
        }),
        interval: prop.integer({ default: 30, doc: 'Seconds between checks.' }),
        timeout: prop.integer({ default: 120, doc: 'Seconds without an answer after which the peer is dead.' }),
      },
      { doc: 'Dead peer detection.' },
    ),
  },
  attributes: {
    ...common.commonAttributes,
    ...common.stateAttributes,
    description: text('Its description.'),
    auth_mode: text('How the two ends authenticate.'),
    dpd: { type: 'map', doc: 'Its dead peer detection.' },
    ikepolicy_id: text('Its IKE policy.'),
    initiator: text('Whether this end may open the tunnel.'),
    ipsecpolicy_id: text('Its IPsec policy.'),
    mtu: text('Its largest packet.'),
    peer_address: text("The peer's address."),
    peer_cidrs: { type: 'list', doc: 'The networks behind the peer.' },
    peer_id: text("The peer's identity."),
    psk: { ...text('The pre-shared key.'), secret: true, get: ({ properties }) => properties.psk },
    route_mode: text('How routes are learnt.'),
    vpnservice_id: text('Its VPN service.'),
  },
  validate: ({ dpd }) =>
    problemIf((dpd?.timeout ?? Infinity) <= (dpd?.interval ?? 0), 'dpd', 'timeout must be longer than interval'),
  ordering: {
    needs: ({ vpnservice_id, ikepolicy_id, ipsecpolicy_id }, view) => [
      ...objectKey(vpnservice_id),
      ...[ikepolicy_id, ipsecpolicy_id].flatMap((id) => (id ? view.provided(policyKey(id)) : [])),
    ],
    stepAside: 'recreate',
  },
  api: {
    path: '/vpn/ipsec-site-connections',
    key: 'ipsec_site_connection',
    noun: 'site connection',
    marker: byName,
    fields: {
      dpd: { send: ({ actions, ...times }) => ({ action: actions, ...times }) },
      // Neutron stores the address that a host name resolved to.
      peer_address: { observe: false },
    },
    status: { ready: ['ACTIVE', 'DOWN'], failed: ['ERROR'] },
    deletesAtOnce: true,
  },
  override: recoveryByName,
});
