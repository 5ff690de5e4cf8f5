import { conflict, owns, type Row, type TableOf } from '../kit/index.ts';
import * as is from './attributes.ts';
import { type Call, defineKind } from './kind.ts';
import {
  addressScopes,
  networks,
  ports,
  qosPolicies,
  type RbacPolicy,
  rbacPolicies,
  securityGroups,
  subnetPools,
} from './tables.ts';

const SHAREABLE = {
  network: networks,
  qos_policy: qosPolicies,
  security_group: securityGroups,
  address_scope: addressScopes,
  subnetpool: subnetPools,
} as unknown as Readonly<Record<string, TableOf<Row>>>;

function checked({ cloud, caller }: Call, policy: RbacPolicy): RbacPolicy {
  SHAREABLE[policy.object_type]?.(cloud).require(policy.object_id, (row) => owns(caller, row));
  if (policy.target_tenant === '*' && !caller.admin) throw is.notAuthorized('create_rbac_policy:target_tenant');
  const isTwin = (other: RbacPolicy): boolean =>
    other.id !== policy.id && other.action === policy.action && other.target_tenant === policy.target_tenant;
  if (rbacPolicies(cloud).where('object_id', policy.object_id).some(isTwin))
    throw conflict('An RBAC policy already exists with those values.', 'DuplicateRbacPolicy');
  return policy;
}

export const rbacPolicyKind = defineKind<RbacPolicy>({
  noun: 'RbacPolicy',
  path: '/rbac-policies',
  key: 'rbac_policy',
  listKey: 'rbac_policies',
  table: rbacPolicies,
  bare: true,
  counted: true,
  attributes: {
    object_type: { as: is.oneOf(...Object.keys(SHAREABLE)), required: true },
    object_id: { as: is.text, required: true },
    action: { as: is.oneOf('access_as_shared', 'access_as_external'), required: true },
    target_tenant: { as: is.text, required: true, put: true },
  },
  create: checked,
  update: (call, before, changes) => checked(call, { ...before, ...changes }),
  inUse: (cloud, { object_id, target_tenant, project_id }) =>
    target_tenant !== project_id &&
    ports(cloud)
      .where('network_id', object_id)
      .some((port) => port.project_id === target_tenant)
      ? conflict(
          `RBAC policy on object ${object_id} cannot be removed because other objects depend on it.`,
          'RbacPolicyInUse',
        )
      : undefined,
});
