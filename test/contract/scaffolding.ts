import { isConflict } from '../../src/openstack/errors.ts';
import type { ResourceModule } from '../../src/provider/resource-type.ts';
import { asId, inDescription, restResource } from '../../src/provider/rest/rest-resource.ts';
import { type Props, prop } from '../../src/provider/schema-builders.ts';
import { IRONIC } from '../../src/resources/ironic/api.ts';
import { MANILA } from '../../src/resources/manila/api.ts';

const copyOfVolume = (type: string, key: string) =>
  restResource({
    type,
    doc: `A Cinder ${key}.`,
    properties: { volume_id: prop.string({ required: true, doc: 'The volume to copy.' }) },
    api: {
      service: 'cinder',
      path: `/${key}s`,
      listSuffix: '/detail',
      key,
      marker: inDescription,
      status: { ready: ['available'], failed: ['error'], deleting: ['deleting'] },
    },
  });

const shareSnapshot = restResource({
  type: 'Test::ShareSnapshot',
  doc: 'A snapshot of a Manila share.',
  properties: { share_id: prop.string({ required: true, doc: 'The share.' }) },
  api: {
    ...MANILA,
    path: '/snapshots',
    listSuffix: '/detail',
    key: 'snapshot',
    marker: inDescription,
    status: { ready: ['available'], failed: ['error'], deleting: ['deleting'] },
  },
});

const bareMetal = (type: string, path: string, properties: Props) =>
  restResource({
    type,
    doc: 'What an Ironic port belongs to.',
    properties,
    api: {
      service: IRONIC,
      path,
      microversion: '1.53',
      idField: 'uuid',
      marker: asId('uuid'),
      isRetryable: isConflict,
    },
  });

/** What some fixtures refer to, and no type of Heat's can make. */
export const scaffolding: ResourceModule = {
  types: [
    copyOfVolume('Test::Snapshot', 'snapshot'),
    copyOfVolume('Test::Backup', 'backup'),
    shareSnapshot,
    bareMetal('Test::Node', '/nodes', {
      name: prop.string({ doc: 'Its name.' }),
      driver: prop.string({ default: 'fake-hardware', doc: 'Its hardware type.' }),
    }),
    bareMetal('Test::PortGroup', '/portgroups', { node_uuid: prop.string({ required: true, doc: 'Its node.' }) }),
  ],
};

const original = { type: 'OS::Cinder::Volume', properties: { size: 1, image: 'cirros' } };
const copy = (type: string): object => ({ type, properties: { volume_id: { get_resource: 'original' } } });

export const withSnapshot = { original, snapshot: copy('Test::Snapshot') };
export const withBackup = { original, backup: copy('Test::Backup') };
