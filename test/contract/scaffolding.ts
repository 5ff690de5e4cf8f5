import type { ResourceModule } from '../../src/provider/resource-type.ts';
import { inDescription, restResource } from '../../src/provider/rest/rest-resource.ts';
import { prop } from '../../src/provider/schema-builders.ts';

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

/** What some fixtures refer to, and no type of Heat's can make. */
export const scaffolding: ResourceModule = {
  types: [copyOfVolume('Test::Snapshot', 'snapshot'), copyOfVolume('Test::Backup', 'backup')],
};

const original = { type: 'OS::Cinder::Volume', properties: { size: 1, image: 'cirros' } };
const copy = (type: string): object => ({ type, properties: { volume_id: { get_resource: 'original' } } });

export const withSnapshot = { original, snapshot: copy('Test::Snapshot') };
export const withBackup = { original, backup: copy('Test::Backup') };
