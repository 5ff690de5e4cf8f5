import type { SwiftHeaders } from '../../openstack/swift.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { plainTextMap } from '../text-map.ts';
import { addressAttributes, containerLifecycle, headerName, headerProblems } from './container-lifecycle.ts';

const properties = {
  name: prop.string({ doc: 'Name of the container, which must not exist yet. By default, a generated one.' }),
  'X-Container-Read': prop.string({ doc: 'Access list for reading, such as `.r:*`.' }),
  'X-Container-Write': prop.string({ doc: 'Access list for writing.' }),
  'X-Container-Meta': prop.map({ default: {}, doc: 'Metadata of the container.' }),
  'X-Account-Meta': prop.map({ default: {}, doc: "Metadata to set on the project's account, where it stays." }),
  PurgeOnDelete: prop.boolean({ default: false, doc: 'Whether its objects are deleted with it.' }),
};

const ACCESS_LISTS = ['X-Container-Read', 'X-Container-Write'] as const;
const METADATA = ['X-Container-Meta', 'X-Account-Meta'] as const;

const metadataHeaders = (prefix: string, metadata: JsonObject): SwiftHeaders =>
  Object.fromEntries(Object.entries(plainTextMap(metadata)).map(([key, text]) => [headerName(prefix, key), text]));

const lifecycle = containerLifecycle<PropsOf<typeof properties>>({
  name: ({ name }) => name,
  headers: (given) => ({
    ...metadataHeaders('X-Container-Meta', given['X-Container-Meta']),
    ...Object.fromEntries(ACCESS_LISTS.flatMap((list) => (given[list] ? [[list, given[list]]] : []))),
  }),
  purges: ({ PurgeOnDelete }) => PurgeOnDelete,
  remedy: 'empty it first, since PurgeOnDelete is not set',
});

export const container = defineResource({
  type: 'OS::Swift::Container',
  doc: 'A container for objects.',
  service: 'swift',
  properties,
  attributes: {
    ...addressAttributes,
    RootURL: { type: 'string', doc: "The account's URL.", get: ({ ctx }) => ctx.cloud.service('swift').url() },
    ObjectCount: {
      type: 'integer',
      live: true,
      doc: 'How many objects it holds.',
      get: async ({ read }) => Number((await read())['x-container-object-count']),
    },
    BytesUsed: {
      type: 'integer',
      live: true,
      doc: 'Their total size.',
      get: async ({ read }) => Number((await read())['x-container-bytes-used']),
    },
    HeadContainer: { type: 'map', live: true, doc: 'Its headers.', get: ({ read }) => read() },
  },
  ...lifecycle,
  async ready(ctx, given) {
    const headers = metadataHeaders('X-Account-Meta', given['X-Account-Meta']);
    if (Object.keys(headers).length > 0) await ctx.cloud.service('swift').request('POST', '', { headers });
  },
  observe(live, given) {
    const wanted = given['X-Container-Meta'];
    const metadata = Object.entries(plainTextMap(wanted)).map(([key, text]) => {
      const seen = live[headerName('X-Container-Meta', key)];
      return [key, (seen ?? '') === text.trim() ? wanted[key] : seen];
    });
    const accessLists = ACCESS_LISTS.map((list) => {
      const seen = live[list.toLowerCase()] ?? '';
      return [list, seen === normalizeAccessList(given[list] ?? '') ? given[list] : seen];
    });
    return { 'X-Container-Meta': Object.fromEntries(metadata), ...Object.fromEntries(accessLists) };
  },
  validate: (given) => [
    ...(given.name && (/\/|^\.\.?$/.test(given.name) || Buffer.byteLength(given.name) > 256)
      ? [{ path: ['name'], message: "a container's name has at most 256 bytes and no slash, and is not . or .." }]
      : []),
    ...ACCESS_LISTS.flatMap((list) => headerProblems([list], undefined, given[list])),
    ...METADATA.flatMap((map) =>
      Object.entries(given[map] ?? {}).flatMap(([key, value]) => headerProblems([map, key], key, value)),
    ),
  ],

  dataLoss: ({ PurgeOnDelete }) => (PurgeOnDelete ? 'every object in the container' : undefined),
});

/** Rewrites an access list into the form that Swift stores. */
const normalizeAccessList = (list: string): string =>
  list
    .split(',')
    .map((entry) =>
      entry
        .trim()
        .replace(/^\.ref(err?er)?\s*:\s*/, '.r:')
        .replace(/^(\.r:-?)\*\./, '$1.'),
    )
    .filter(Boolean)
    .join(',');
