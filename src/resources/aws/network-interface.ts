import { neutronApi, type Port } from '../../openstack/neutron.ts';
import { prop } from '../../provider/schema-builders.ts';
import { observeFixedIps, securityGroupIds, sendFixedIps } from '../neutron/fields.ts';
import { addressKeys, addressOccupants, networkOf, neutronClashes, portAddressKey } from '../neutron/keys.ts';
import { BUILT, neutronResource } from '../neutron/neutron-resource.ts';
import { addressStepAside } from '../neutron/ports/port-addresses.ts';
import { idOf } from '../neutron/schema.ts';
import { addressOutsideSubnet } from '../neutron/subnet-range.ts';
import { neutronTags, Tags } from './network-schema.ts';

const properties = {
  SubnetId: idOf('neutron.subnet', { required: true, doc: 'Subnet that it is on.' }),
  PrivateIpAddress: prop.string({ doc: 'Its address; by default any free one.' }),
  GroupSet: prop.list({
    updatable: true,
    doc: "Names or ids of its security groups; by default the project's default group.",
  }),
  Description: prop.string({ doc: 'Free text about it.' }),
  SourceDestCheck: prop.boolean({
    refused: 'use OS::Neutron::Port with allowed_address_pairs',
    doc: 'Whether it may only use its own address.',
  }),
  Tags,
};

export const networkInterface = neutronResource<typeof properties, Port>({
  type: 'AWS::EC2::NetworkInterface',
  doc: 'A Neutron port on a subnet.',
  properties,
  attributes: {
    PrivateIpAddress: {
      type: 'string',
      doc: 'Its address.',
      get: async ({ read }) => (await read()).fixed_ips[0]?.ip_address,
    },
  },
  usage: () => ({ 'neutron.port': 1 }),
  relate: ({ SubnetId, PrivateIpAddress }, siblings) =>
    addressOutsideSubnet(siblings, SubnetId, PrivateIpAddress, ['PrivateIpAddress']),
  ordering: {
    holds: ({ SubnetId, PrivateIpAddress }, view) =>
      addressKeys(networkOf(view, SubnetId) ?? SubnetId, [{ ip_address: PrivateIpAddress }]),
    clashes: neutronClashes,
    occupants: addressOccupants,
    provides: ({ SubnetId, PrivateIpAddress }, { self }) => [portAddressKey(self, SubnetId, PrivateIpAddress)],
    stepAside: addressStepAside((given) => [{ subnet: given.SubnetId, ip_address: given.PrivateIpAddress }]),
  },
  api: {
    path: '/ports',
    key: 'port',
    status: BUILT,
    fields: {
      SubnetId: false,
      PrivateIpAddress: {
        wire: 'fixed_ips',
        observe: (live, given) =>
          observeFixedIps(live.fixed_ips, [{ ip_address: given.PrivateIpAddress }])[0]?.ip_address ?? null,
      },
      GroupSet: { wire: 'security_groups', send: (groups, _all, ctx) => securityGroupIds(ctx, groups) },
      Description: 'description',
      Tags: false,
    },
    tags: neutronTags,
    async body(body, { ctx, properties: { SubnetId, PrivateIpAddress, GroupSet }, change }) {
      if (change) return GroupSet ? body : { ...body, security_groups: await securityGroupIds(ctx, ['default']) };
      const { network_id } = await neutronApi(ctx.cloud).get('subnet', SubnetId);
      return {
        ...body,
        name: ctx.physicalName,
        network_id,
        fixed_ips: sendFixedIps([{ subnet: SubnetId, ip_address: PrivateIpAddress }]),
      };
    },
  },
});
