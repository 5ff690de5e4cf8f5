import { restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { enabledFlag, entityApi, nameOf, naming, recoverByDescription } from './entity.ts';

export const endpoint = restResource({
  type: 'OS::Keystone::Endpoint',
  doc: "One of a service's addresses in the catalog.",
  properties: {
    name: nameOf('endpoint'),
    region: prop.string({ updatable: true, ...naming('region'), doc: 'Region that it serves.' }),
    service: prop.string({ required: true, updatable: true, ...naming('service'), doc: 'Service that it leads to.' }),
    interface: prop.string({
      required: true,
      updatable: true,
      constraints: [must.oneOf('public', 'internal', 'admin')],
      doc: 'Which clients it is meant for.',
    }),
    url: prop.string({ required: true, updatable: true, doc: 'The address.' }),
    enabled: enabledFlag('Whether the catalog shows it.'),
  },
  api: { ...entityApi('endpoint'), fields: { region: 'region_id', service: 'service_id' } },
  assess: ({ before, after }) =>
    before.region !== undefined && !('region' in after)
      ? { replace: 'Keystone cannot take an endpoint out of its region' }
      : {},
  recover: (ctx, { service, region, interface: kind }) =>
    recoverByDescription(ctx, 'endpoint', { service_id: service, region_id: region, interface: kind }),
});
