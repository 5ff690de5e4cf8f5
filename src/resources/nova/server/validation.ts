import type { Draft, Presence, Problem } from '../../../provider/resource-type.ts';
import { hasUnknown } from '../../../template/value/value.ts';
import { isRootDevice } from '../../cinder/attach-detach.ts';
import { textMap } from '../../text-map.ts';
import type { NetworkEntry, ServerProperties } from './schema.ts';
import { userDataProblem } from './user-data.ts';

type Path = (string | number)[];
export type ServerDraft = Draft<ServerProperties>;

const LONGEST_METADATA = 255;
const LONGEST_TAG = 60;
export const MOST_TAGS = 50;

export const problemIf = (wrong: unknown, path: Path, message: string, severity?: 'warning'): Problem[] =>
  wrong ? [{ path, message, severity }] : [];

export function validateServer(properties: ServerDraft, presence: Presence): Problem[] {
  const tooLong = userDataProblem(properties.user_data ?? '');
  const unused = properties.admin_user && properties.user_data_format === 'RAW';
  return [
    ...diskProblems(properties, presence),
    ...(properties.networks ?? []).flatMap((entry, index) =>
      entry ? networkProblems(properties, entry, index, presence) : [],
    ),
    ...labelProblems(properties),
    ...problemIf(tooLong, ['user_data'], tooLong ?? ''),
    ...problemIf(unused, ['admin_user'], 'admin_user has no effect on RAW user data', 'warning'),
  ];
}

function diskProblems(properties: ServerDraft, presence: Presence): Problem[] {
  const { block_device_mapping: legacy = [], block_device_mapping_v2: disks = [], personality = {} } = properties;
  const mayHave = (...path: Path): boolean => presence.has(...path) || !presence.known(...path);
  const sourceProblems = (list: string, index: number, sources: readonly string[]): Problem[] => {
    const item = (list === 'block_device_mapping' ? legacy : disks)[index] as Record<string, unknown> | undefined;
    const given = sources.filter((source) => item?.[source] !== undefined);
    const kinds = new Set(given.map((source) => source.replace(/^ephemeral_.*/, 'ephemeral')));
    const lacks = item && given.length === 0 && !sources.some((source) => mayHave(list, index, source));
    return [
      ...problemIf(kinds.size > 1, [list, index], `a disk has one source, not ${given.join(' and ')}`),
      ...problemIf(
        lacks && !mayHave(list, index, 'image_id'),
        [list, index],
        `a disk needs one of ${sources.join(', ')}`,
      ),
    ];
  };
  const boots = disks.filter(
    (disk, index) =>
      (disk?.volume_id || disk?.snapshot_id || disk?.image) &&
      (disk.boot_index === 0 || !mayHave('block_device_mapping_v2', index, 'boot_index')),
  );
  const mayBoot =
    mayHave('image') ||
    !presence.known('block_device_mapping') ||
    !presence.known('block_device_mapping_v2') ||
    legacy.some((disk) => disk?.device_name === undefined || isRootDevice(disk.device_name)) ||
    disks.some((disk) => !disk?.boot_index && !disk?.swap_size && !disk?.ephemeral_size && !disk?.ephemeral_format);
  const v2Sources = ['volume_id', 'snapshot_id', 'image', 'swap_size', 'ephemeral_size', 'ephemeral_format'];
  return [
    ...problemIf(
      legacy.length > 0 && disks.length > 0,
      ['block_device_mapping_v2'],
      'block_device_mapping and block_device_mapping_v2 cannot both be given',
    ),
    ...legacy.flatMap((_, index) => sourceProblems('block_device_mapping', index, ['volume_id', 'snapshot_id'])),
    ...disks.flatMap((_, index) => sourceProblems('block_device_mapping_v2', index, v2Sources)),
    ...problemIf(!mayBoot, [], 'the server has nothing to boot from: give an image or a bootable volume'),
    ...problemIf(
      boots.length + (properties.image ? 1 : 0) > 1,
      ['block_device_mapping_v2'],
      'the server has more than one thing to boot from: give the other disks a boot_index of -1',
    ),
    ...problemIf(
      Object.keys(personality).length > 0 && disks.some((disk) => disk?.volume_type),
      ['personality'],
      "no version of Nova's API takes both personality and a disk's volume_type; use user_data for files",
    ),
  ];
}

function networkProblems(
  { networks = [], security_groups = [] }: ServerDraft,
  entry: Draft<NetworkEntry>,
  index: number,
  presence: Presence,
): Problem[] {
  const path = ['networks', index];
  const mayHave = (key: string): boolean => presence.has(...path, key) || !presence.known(...path, key);
  const others = Object.entries(entry).filter(([key, value]) => key !== 'allocate_network' && value !== undefined);
  const rules: [unknown, string][] = [
    [
      !['network', 'uuid', 'subnet', 'port', 'allocate_network'].some(mayHave),
      'an interface needs one of network, subnet, port and allocate_network',
    ],
    [entry.allocate_network && (others.length > 0 || networks.length > 1), 'allocate_network must stand alone'],
    [entry.port && entry.fixed_ip, 'fixed_ip cannot be given with port: set the address on the port'],
    [entry.port && security_groups.length > 0, 'security_groups cannot be given with port: set them on the port'],
  ];
  const idle = entry.port && entry.port_extra_properties;
  return [
    ...rules.flatMap(([broken, message]) => problemIf(broken, path, message)),
    ...problemIf(idle, path, 'port_extra_properties have no effect on an existing port', 'warning'),
  ];
}

function labelProblems({ metadata, tags = [] }: ServerDraft): Problem[] {
  const known = metadata?.kind === 'map' ? [...metadata.entries].filter(([, value]) => !hasUnknown(value)) : [];
  const texts = Object.entries(textMap({ kind: 'map', entries: new Map(known) }));
  const isLong = (text: string): boolean => [...text].length > LONGEST_METADATA;
  return [
    ...texts.flatMap(([key, text]) =>
      problemIf(
        isLong(key) || isLong(text),
        ['metadata', key],
        `Nova takes metadata keys and values of at most ${LONGEST_METADATA} characters`,
      ),
    ),
    ...problemIf(tags.length > MOST_TAGS, ['tags'], `Nova takes at most ${MOST_TAGS} tags`),
    ...tags.flatMap((tag, index) =>
      problemIf(
        tag !== undefined && (tag === '' || tag.length > LONGEST_TAG || /[,/]/.test(tag)),
        ['tags', index],
        `a tag has 1 to ${LONGEST_TAG} characters, and no comma or slash`,
      ),
    ),
  ];
}
