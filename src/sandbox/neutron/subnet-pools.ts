import { bitsOf, blockAt, contains, formatBlock, type IpBlock, mergeBlocks, overlaps } from '../../runtime/ip.ts';
import { badRequest, conflict } from '../kit/index.ts';
import { blockOf } from './addresses.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, ownedOrShared } from './kind.ts';
import { type AddressScope, addressScopes, type SubnetPool, subnetPools, subnets } from './tables.ts';

export const addressScopeKind = defineKind<AddressScope>({
  noun: 'AddressScope',
  path: '/address-scopes',
  key: 'address_scope',
  table: addressScopes,
  bare: true,
  attributes: { name: is.optionalText, shared: is.sharedFlag, ip_version: { as: is.oneOf(4, 6), required: true } },
  visible: ownedOrShared,
  update(_call, before, changes) {
    if (before.shared && changes.shared === false)
      throw badRequest(
        `Unable to update address scope ${before.id} : Shared address scope can't be unshared.`,
        'AddressScopeUpdateError',
      );
    return changes;
  },
  inUse: (cloud, { id }) =>
    subnetPools(cloud).count('address_scope_id', id) > 0
      ? conflict(
          `Unable to complete operation on address scope ${id}. There are one or more subnet pools in use on the address scope.`,
          'AddressScopeInUse',
        )
      : undefined,
});

function complete(call: Call, pool: SubnetPool): SubnetPool {
  const blocks = mergeBlocks(pool.prefixes.map(blockOf));
  const ip_version = blocks[0]?.version;
  if (!ip_version) throw badRequest('Unspecified minimum subnet pool prefix.', 'EmptySubnetPoolPrefixList');
  if (blocks.some((block) => block.version !== ip_version))
    throw badRequest('Cannot mix IPv4 and IPv6 prefixes in a subnet pool.', 'PrefixVersionMismatch');
  if (pool.address_scope_id && addressScopeKind.find(call, pool.address_scope_id).ip_version !== ip_version)
    throw badRequest(
      'Illegal subnetpool association: the IP versions differ.',
      'IllegalSubnetPoolIpVersionAssociationToAddressScope',
    );
  const {
    min_prefixlen = ip_version === 4 ? 8 : 64,
    max_prefixlen = bitsOf(ip_version),
    default_prefixlen = min_prefixlen,
  }: Partial<SubnetPool> = pool;
  if (min_prefixlen > default_prefixlen || default_prefixlen > max_prefixlen)
    throw badRequest(
      `Illegal prefix bounds: ${min_prefixlen}, ${default_prefixlen}, ${max_prefixlen}.`,
      'IllegalSubnetPoolPrefixBounds',
    );
  return { ...pool, prefixes: blocks.map(formatBlock), ip_version, min_prefixlen, max_prefixlen, default_prefixlen };
}

const length: is.Attribute = { as: is.integer, put: true };

export const subnetPoolKind = defineKind<SubnetPool>({
  noun: 'SubnetPool',
  path: '/subnetpools',
  key: 'subnetpool',
  table: subnetPools,
  counted: true,
  attributes: {
    ...is.named,
    prefixes: { as: is.listOf(is.cidr), required: true, put: true },
    min_prefixlen: length,
    default_prefixlen: length,
    max_prefixlen: length,
    default_quota: length,
    address_scope_id: is.reference,
    is_default: is.sharedFlag,
    shared: { ...is.sharedFlag, put: false },
  },
  visible: ownedOrShared,
  create: (call, draft) => complete(call, Object.assign({ default_quota: null }, draft)),
  update(call, before, changes) {
    const pool = complete(call, { ...before, ...changes });
    if (!before.prefixes.every((old) => pool.prefixes.some((now) => contains(blockOf(now), blockOf(old)))))
      throw badRequest(
        'Illegal update to prefixes: Existing prefixes must be a subset of the new prefixes.',
        'IllegalSubnetPoolPrefixUpdate',
      );
    return pool;
  },
  inUse: (cloud, { id }) =>
    subnets(cloud).count('subnetpool_id', id) > 0
      ? badRequest('Unable to delete subnet pool: Subnet pool has existing allocations.', 'SubnetPoolDeleteError')
      : undefined,
});

/** The CIDR of a new subnet: the one asked for, or the pool's lowest free block of that length. */
export function allocateCidr(
  call: Call,
  poolId: string,
  cidr: string | undefined,
  prefixLength: number | undefined,
): string {
  const pool = subnetPoolKind.find(call, poolId);
  const length = cidr ? blockOf(cidr).prefixLength : (prefixLength ?? pool.default_prefixlen);
  if (length < pool.min_prefixlen || length > pool.max_prefixlen) {
    const type = `${length < pool.min_prefixlen ? 'Min' : 'Max'}PrefixSubnetAllocationError`;
    throw badRequest(`Unable to allocate subnet with prefix length ${length}.`, type);
  }
  const prefixes = pool.prefixes.map(blockOf);
  const taken = subnets(call.cloud)
    .where('subnetpool_id', pool.id)
    .map((subnet) => blockOf(subnet.cidr));
  const after = (used: IpBlock): bigint => blockAt(pool.ip_version, used.last, length).last + 1n;
  const starts = [...prefixes.map((prefix) => prefix.first), ...taken.map(after)].sort((a, b) => Number(a - b));
  const choices = cidr ? [blockOf(cidr)] : starts.map((start) => blockAt(pool.ip_version, start, length));
  const free = choices.find(
    (block) => prefixes.some((prefix) => contains(prefix, block)) && !taken.some((used) => overlaps(used, block)),
  );
  if (!free) throw conflict('Failed to allocate subnet: Insufficient prefix space.', 'SubnetAllocationError');
  return formatBlock(free);
}
