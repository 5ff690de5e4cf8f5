import { ignoreNotFound } from '../../openstack/errors.ts';
import { naturalKey, type RestObject, restResource } from '../../provider/rest/rest-resource.ts';
import { type PropsOf, prop } from '../../provider/schema-builders.ts';
import { omitKeys, plainTextMap, syncTextMap, type TextMap, textMapAs } from '../text-map.ts';
import { callManila, MANILA } from './api.ts';

const properties = {
  name: prop.string({ required: true, doc: 'Its name, which is unique in the cloud.' }),
  driver_handles_share_servers: prop.boolean({
    required: true,
    doc: 'Whether its shares get servers of their own, and so need a share network.',
  }),
  snapshot_support: prop.boolean({ default: true, doc: 'Whether its shares go on back ends that make snapshots.' }),
  is_public: prop.boolean({ default: true, doc: 'Whether every project may use it.' }),
  extra_specs: prop.map({ updatable: true, doc: 'Further requirements on the back end.' }),
};

type Properties = PropsOf<typeof properties>;

/** The extra specs that have properties of their own. `extra_specs` may override them. */
const FLAGS = ['driver_handles_share_servers', 'snapshot_support'] as const;

const specsOf = (given: Properties): TextMap => ({
  ...Object.fromEntries(FLAGS.map((flag) => [flag, given[flag] ? 'True' : 'False'])),
  ...plainTextMap(given.extra_specs),
});

function observeSpecs(live: RestObject, { extra_specs = {} }: Properties): unknown {
  const others = omitKeys(live.extra_specs as TextMap, ...FLAGS.filter((flag) => !(flag in extra_specs)));
  return textMapAs(extra_specs, others);
}

export const shareType = restResource({
  type: 'OS::Manila::ShareType',
  doc: 'A class of shares, which decides their back end. For administrators.',
  properties,
  ordering: { holds: ({ name }) => (name ? [`share-type:${name}`] : []) },
  api: {
    ...MANILA,
    path: '/types',
    key: 'share_type',
    listKey: 'share_types',
    marker: { ...naturalKey('name'), query: () => ({ is_public: 'all' }) },
    deletesAtOnce: true,
    fields: {
      is_public: 'share_type_access:is_public',
      driver_handles_share_servers: false,
      snapshot_support: false,
      extra_specs: { observe: observeSpecs },
    },
    // The type itself cannot be updated: `finish` changes its specs.
    body: (body, { properties: given, change }) => (change ? {} : { ...body, extra_specs: specsOf(given) }),
    async finish(live, { ctx: { cloud, id }, properties: given }) {
      const path = `/types/${id}/extra_specs`;
      const extra_specs = await syncTextMap(live.extra_specs as TextMap, specsOf(given), {
        set: (specs) => callManila(cloud, 'POST', path, { extra_specs: specs }),
        unset: (key) => ignoreNotFound(callManila(cloud, 'DELETE', `${path}/${encodeURIComponent(key)}`)),
      });
      return { ...live, extra_specs };
    },
  },
});
