import { isJsonObject, type Json } from '../../runtime/json.ts';
import { completeAttach } from '../cinder/volume-lifecycle.ts';
import { canSeeImage, type Image, images } from '../glance/images.ts';
import {
  accepted,
  badRequest,
  bodyOf,
  conflict,
  defineTransition,
  preciseTimestamp,
  type Reply,
  type Request,
  timestamp,
} from '../kit/index.ts';
import { checkedMetadata, invalidField, selfLinks } from '../kit/nova-cinder.ts';
import { groupsOfProject } from '../neutron/devices.ts';
import { zonesOf } from './aggregates.ts';
import { bootDisks, type Mapping } from './boot-disks.ts';
import { usableFlavor } from './flavors.ts';
import { defaultNics, hasMacInUse, type NicRequest, plug, setNics, unplug } from './interfaces.ts';
import { checkQuota } from './quotas.ts';
import { applyHoldFault, HOST_DELAY } from './server-state.ts';
import { type Flavor, keyPairs, type Server, serverGroups, servers } from './tables.ts';

interface BootRequest {
  readonly name?: string;
  readonly description?: string | null;
  readonly flavorRef?: string;
  readonly imageRef?: string;
  readonly networks?: readonly NicRequest[] | 'auto' | 'none';
  readonly block_device_mapping_v2?: readonly Mapping[];
  readonly security_groups?: readonly { readonly name: string }[];
  readonly metadata?: Json;
  readonly tags?: Json;
  readonly user_data?: string;
  readonly personality?: Json;
  readonly key_name?: string;
  readonly adminPass?: string;
  readonly availability_zone?: string;
  readonly config_drive?: boolean | string;
  readonly 'OS-DCF:diskConfig'?: string;
}

const NO_HOST = 'No valid host was found. There are not enough hosts available.';
const LARGEST_USER_DATA = 65535;

export function checkedTags(tags: Json | undefined = []): readonly string[] {
  const isTag = (tag: unknown): boolean => typeof tag === 'string' && /^[^,/]{1,60}$/.test(tag);
  if (!Array.isArray(tags) || tags.length > 50 || !tags.every(isTag))
    throw invalidField('tags', 'It is not a list of at most 50 tags');
  return [...new Set(tags)];
}

export function checkedName(name: string | undefined): string {
  if (!name || name.length > 255 || name.trim() !== name)
    throw invalidField('name', 'It must be 1 to 255 characters, with no space at either end');
  return name;
}

export function checkedUserData(text: string | null | undefined): string | null {
  if (text && text.length > LARGEST_USER_DATA) throw invalidField('user_data', 'It is too long');
  return text ?? null;
}

export function requireDisk(flavor: Flavor, gigabytes: number): void {
  if (flavor.disk > 0 && gigabytes > flavor.disk)
    throw badRequest("Flavor's disk is smaller than the minimum size specified in image metadata.");
}

export function bootableImage({ cloud, caller }: Request, id: string, flavor: Flavor): Image {
  const image = images(cloud).get(id);
  if (!image || !canSeeImage(caller, image)) throw badRequest('Can not find requested image');
  if (image.status !== 'active') throw badRequest(`Image ${id} is not active.`);
  if (image.min_ram > flavor.ram) throw badRequest("Flavor's memory is too small for requested image.");
  requireDisk(flavor, image.min_disk);
  return image;
}

function checkMicroversion(request: Request, { networks, tags, personality, description }: BootRequest): void {
  const unexpected = (field: string): Error =>
    invalidField('server', `Additional properties are not allowed ('${field}' was unexpected)`);
  if (description !== undefined && !request.atLeast('2.19')) throw unexpected('description');
  if (tags !== undefined && !request.atLeast('2.52')) throw unexpected('tags');
  if (personality !== undefined && request.atLeast('2.57')) throw unexpected('personality');
  if (networks === undefined && request.atLeast('2.37'))
    throw invalidField('server', "'networks' is a required property");
  if (typeof networks === 'string' && !request.atLeast('2.37'))
    throw invalidField('networks', "It is not of type 'array'");
  if (Array.isArray(networks) && networks.some(({ tag }) => tag !== undefined) && !request.atLeast('2.42'))
    throw unexpected('tag');
}

function nicsWanted(request: Request, { networks }: BootRequest): readonly NicRequest[] {
  if (networks === 'none') return [];
  if (typeof networks === 'object') return networks;
  const nics = defaultNics(request);
  if (nics.length === 0 && networks === 'auto') {
    throw badRequest(`Unable to automatically allocate a network for project ${request.caller.projectId}`);
  }
  return nics;
}

function groupIds({ cloud, caller }: Request, { security_groups = [] }: BootRequest): string[] {
  return security_groups.map(({ name }) => {
    const [group, namesake] = groupsOfProject(cloud, caller.projectId).filter(
      (each) => each.id === name || each.name === name,
    );
    if (!group) throw badRequest(`Unable to find security_group with name or id '${name}'`);
    if (namesake) throw conflict(`Multiple security groups found matching '${name}'. Use an ID to be more specific.`);
    return group.id;
  });
}

function hintedGroup({ cloud, caller, body }: Request): string | null {
  const hints = body['os:scheduler_hints'] ?? body['OS-SCH-HNT:scheduler_hints'];
  if (!isJsonObject(hints) || hints.group === undefined) return null;
  const id = String(hints.group);
  if (!serverGroups(cloud).get(id)) throw badRequest(`Instance group ${id} could not be found.`);
  checkQuota(cloud, caller.projectId, { server_group_members: servers(cloud).count('group_id', id) + 1 });
  return id;
}

const finishBuild = defineTransition<string>('nova.finishBuild', (cloud, id) => {
  const server = servers(cloud).get(id);
  if (server?.task_state !== 'spawning') return;
  const scripted = cloud.faults.take('fail-boot', server);
  if (scripted || hasMacInUse(cloud, server)) {
    for (const nic of server.nics) unplug(cloud, id, nic);
    setNics(cloud, id, []);
    const fault = scripted
      ? (scripted.spec.message ?? NO_HOST)
      : `Build of instance ${id} aborted: Failed to allocate the network(s), not rescheduling.`;
    servers(cloud).update(id, { vm_state: 'error', task_state: null, fault });
    return;
  }
  for (const { volume_id } of server.disks) completeAttach(cloud, volume_id, id);
  const nics = server.nics.map((nic) => ({ ...nic, state: 'listed' as const }));
  applyHoldFault(
    cloud,
    servers(cloud).update(id, { nics, vm_state: 'active', task_state: null, launched_at: preciseTimestamp(cloud) }),
  );
});

export function createServer(request: Request): Reply {
  const { cloud, caller } = request;
  const input = bodyOf<BootRequest>(request, 'server');
  checkMicroversion(request, input);
  const flavor = usableFlavor(request, String(input.flavorRef));
  const image = input.imageRef ? bootableImage(request, input.imageRef, flavor) : undefined;
  const zone = input.availability_zone?.split(':')[0] || (zonesOf(cloud)[0] as string);
  if (!zonesOf(cloud).includes(zone)) throw badRequest('The requested availability zone is not available');
  if (input.key_name && !keyPairs(cloud).get(`${caller.userId}/${input.key_name}`))
    throw badRequest('Invalid key_name provided.');
  const metadata = checkedMetadata(input.metadata);
  checkQuota(cloud, caller.projectId, {
    instances: 1,
    cores: flavor.vcpus,
    ram: flavor.ram,
    metadata_items: Object.keys(metadata).length,
  });

  const id = cloud.random.uuid();
  const disks = bootDisks(request, id, input.block_device_mapping_v2 ?? [], image, flavor);
  const server: Server = {
    id,
    project_id: caller.projectId,
    user_id: caller.userId,
    name: checkedName(input.name),
    description: input.description,
    vm_state: 'building',
    task_state: 'spawning',
    locked: false,
    flavor,
    image_id: disks.some(({ root }) => root) ? null : (image?.id ?? null),
    min_disk: flavor.disk,
    metadata,
    tags: checkedTags(input.tags),
    key_name: input.key_name ?? null,
    user_data: checkedUserData(input.user_data),
    availability_zone: zone,
    config_drive: String(input.config_drive).toLowerCase() === 'true',
    disk_config: input['OS-DCF:diskConfig'] ?? 'MANUAL',
    group_id: hintedGroup(request),
    nics: [],
    macs: [],
    disks,
    created: timestamp(cloud),
    launched_at: null,
  };
  servers(cloud).put(server);
  const groups = groupIds(request, input);
  setNics(
    cloud,
    id,
    nicsWanted(request, input).map((nic) => plug(request, server, nic, groups)),
  );
  finishBuild(cloud, 2 * HOST_DELAY, id);
  const adminPass = input.adminPass ?? cloud.random.hex(12);
  return accepted({
    server: { id, links: selfLinks(request, `/servers/${id}`), 'OS-DCF:diskConfig': server.disk_config, adminPass },
  });
}
