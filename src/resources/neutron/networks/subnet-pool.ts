import type { Assessment, Draft, Problem } from '../../../provider/resource-type.ts';
import { inText } from '../../../provider/rest/rest-resource.ts';
import { must, type Prop, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { contains, mergeBlocks, parseBlock } from '../../../runtime/ip.ts';
import { optionalId, sharedByFlag } from '../fields.ts';
import { neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';

const SHARED = 'Whether every project may use it. For administrators.';

export const addressScope = neutronResource({
  type: 'OS::Neutron::AddressScope',
  doc: 'A space in which no two subnet pools overlap, and within which routers do not translate addresses.',
  extensions: ['address-scope'],
  properties: {
    name: common.name,
    ip_version: common.ipVersion,
    shared: prop.boolean({ default: false, updatable: true, doc: SHARED }),
    tenant_id: common.idOf('keystone.project', { doc: common.tenantId.doc }),
  },
  assess: ({ before, after }) =>
    before.shared && after.shared === false ? { refuse: 'shared cannot be switched off for an address scope' } : {},
  api: {
    path: '/address-scopes',
    key: 'address_scope',
    // An address scope has no description to carry the marker.
    marker: inText('name'),
    deletesAtOnce: true,
    fields: { shared: sharedByFlag },
  },
});

const count = (doc: string): Prop<number | undefined> =>
  prop.integer({ updatable: true, constraints: [must.range(0)], doc });

const properties = {
  name: common.name,
  tenant_id: common.tenantId,
  tags: common.tags,
  prefixes: prop.listOf(prop.string({ constraints: [must.be('net_cidr')], doc: 'A CIDR.' }), {
    required: true,
    updatable: true,
    constraints: [must.length(1)],
    doc: 'Ranges that subnets are taken from. They can only grow.',
  }),
  address_scope: common.idOf('neutron.address_scope', { updatable: true, doc: 'Address scope that it belongs to.' }),
  min_prefixlen: count('Shortest prefix that a subnet may have.'),
  default_prefixlen: count('Prefix length of a subnet that asks for none.'),
  max_prefixlen: count('Longest prefix that a subnet may have.'),
  default_quota: count('How much one project may take: IPv4 addresses, or IPv6 /64 subnets.'),
  is_default: prop.boolean({
    default: false,
    updatable: true,
    doc: "Whether it is the cloud's default pool. For administrators.",
  }),
  shared: prop.boolean({ default: false, doc: SHARED }),
};

type Properties = PropsOf<typeof properties>;

const LENGTHS = ['min_prefixlen', 'default_prefixlen', 'max_prefixlen'] as const;

function validate(pool: Draft<Properties>): Problem[] {
  return LENGTHS.flatMap((lower, index) =>
    LENGTHS.slice(index + 1).flatMap((higher) =>
      common.problemIf(
        pool[higher] && (pool[lower] ?? 0) > pool[higher],
        lower,
        `${lower} must not be above ${higher}`,
      ),
    ),
  );
}

/** Neutron joins neighbouring prefixes, so lists of them are compared by the addresses they cover. */
function covers(outer: readonly string[], inner: readonly string[]): boolean {
  const [wide = [], narrow = []] = [outer, inner].map((texts) =>
    mergeBlocks(texts.flatMap((text) => parseBlock(text) ?? [])),
  );
  return narrow.every((block) => wide.some((each) => contains(each, block)));
}

function assessPrefixes(before: readonly string[], after: Draft<readonly string[]> | undefined): Assessment {
  if (!after?.every((prefix) => prefix !== undefined)) return {};
  if (!covers(after, before)) return { refuse: `prefixes can only grow, and must still cover ${before.join(', ')}` };
  return covers(before, after) ? {} : { irreversible: 'a subnet pool cannot shrink' };
}

export const subnetPool = neutronResource({
  type: 'OS::Neutron::SubnetPool',
  doc: 'A stock of address ranges from which subnets are given ones that do not overlap.',
  extensions: ['subnet_allocation'],
  properties,
  validate,
  assess: ({ before, after }) => assessPrefixes(before.prefixes, after.prefixes),
  usage: () => ({ 'neutron.subnetpool': 1 }),
  api: {
    path: '/subnetpools',
    key: 'subnetpool',
    noun: 'subnet pool',
    deletesAtOnce: true,
    fields: {
      address_scope: optionalId('address_scope_id'),
      shared: sharedByFlag,
      // Neutron cannot unset a quota, and takes zero as none.
      default_quota: { reset: 0 },
      prefixes: {
        observe(live, { prefixes }) {
          const seen = live.prefixes as string[];
          return covers(seen, prefixes) && covers(prefixes, seen) ? prefixes : seen;
        },
      },
    },
    body(body, { properties: pool, change }) {
      if (!LENGTHS.some((length) => change?.changed.has(length))) return body;
      // A length that was removed from the template goes back to Neutron's default.
      const isV6 = pool.prefixes[0]?.includes(':');
      const {
        min_prefixlen = isV6 ? 64 : 8,
        max_prefixlen = isV6 ? 128 : 32,
        default_prefixlen = min_prefixlen,
      } = pool;
      return { ...body, min_prefixlen, default_prefixlen, max_prefixlen };
    },
  },
});
