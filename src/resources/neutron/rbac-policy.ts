import { naturalKey } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { resolve } from './fields.ts';
import { keyFor } from './keys.ts';
import { neutronResource } from './neutron-resource.ts';
import { problemIf, tenantId } from './schema.ts';

export const rbacPolicy = neutronResource({
  type: 'OS::Neutron::RBACPolicy',
  doc: "Lets another project use one of Neutron's objects.",
  extensions: ['rbac-policies'],
  properties: {
    object_type: prop.string({
      required: true,
      constraints: [must.oneOf('network', 'qos_policy', 'security_group', 'address_scope', 'subnetpool')],
      doc: 'Kind of object.',
    }),
    object_id: prop.string({ required: true, doc: 'Name or id of the object.' }),
    action: prop.string({
      required: true,
      constraints: [must.oneOf('access_as_shared', 'access_as_external')],
      doc: 'What the project may use it as. Only a network can be external.',
    }),
    target_tenant: prop.string({ required: true, updatable: true, doc: 'Id of the project, or * for all of them.' }),
    tenant_id: tenantId,
  },
  validate: ({ action, object_type = 'network' }) =>
    problemIf(
      action === 'access_as_external' && object_type !== 'network',
      'action',
      `a ${object_type} takes only access_as_shared`,
    ),
  ordering: { holds: ({ object_id, action, target_tenant }) => keyFor('rbac', object_id, action, target_tenant) },
  usage: () => ({ 'neutron.rbac_policy': 1 }),
  api: {
    path: '/rbac-policies',
    key: 'rbac_policy',
    noun: 'RBAC policy',
    marker: naturalKey('object_id', 'action', 'target_tenant'),
    deletesAtOnce: true,
    fields: {
      object_id: {
        send: (object, { object_type }, ctx) => resolve(ctx, `neutron.${object_type}`, object),
        observe: false,
      },
    },
  },
});
