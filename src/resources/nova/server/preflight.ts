import type { Cloud } from '../../../openstack/cloud.ts';
import { ignoreNotFound } from '../../../openstack/errors.ts';
import { glanceApi } from '../../../openstack/glance.ts';
import { type Flavor, NOVA, novaApi } from '../../../openstack/nova.ts';
import type { Problem } from '../../../provider/resource-type.ts';
import { memoized } from '../../../runtime/promises.ts';
import { diskUsage } from './disks.ts';
import { portUsage } from './ports.ts';
import { problemIf, type ServerDraft } from './validation.ts';

/** Reads each object once for one `Cloud`, however many servers of a stack ask. */
function readOnce<T>(read: (cloud: Cloud, id: string) => Promise<T>): (cloud: Cloud, id: string) => Promise<T> {
  const answers = new WeakMap<Cloud, Map<string, Promise<T>>>();
  return (cloud, id) => {
    const known = answers.get(cloud) ?? new Map<string, Promise<T>>();
    answers.set(cloud, known);
    return memoized(known, id, () => read(cloud, id));
  };
}

const flavorOf = readOnce<Flavor | undefined>((cloud, id) => novaApi(cloud).flavor(id));
const imageOf = readOnce((cloud, id) => ignoreNotFound(glanceApi(cloud).get(id)));

export async function serverUsage(cloud: Cloud, properties: ServerDraft): Promise<Record<string, number>> {
  const flavor = properties.flavor ? await flavorOf(cloud, properties.flavor) : undefined;
  const compute = { 'nova.instances': 1, 'nova.cores': flavor?.vcpus ?? 0, 'nova.ram': flavor?.ram ?? 0 };
  return { ...compute, ...diskUsage(properties), ...portUsage(properties) };
}

export async function needsMicroversion(
  cloud: Cloud,
  microversion: string,
  property: string,
  what: string,
): Promise<Problem[]> {
  const message = `this cloud's Nova is too old for ${what}: it needs API version ${microversion}`;
  return problemIf(!(await novaApi(cloud).supports(microversion)), [property], message);
}

export async function preflightServer(cloud: Cloud, properties: ServerDraft): Promise<Problem[]> {
  const { tags = [], networks = [], block_device_mapping_v2: disks = [] } = properties;
  const features: [used: boolean, microversion: string, path: string, what: string][] = [
    [tags.length > 0, NOVA.tags, 'tags', 'tags'],
    [networks.some((each) => each?.allocate_network), NOVA.allocateNetwork, 'networks', 'allocate_network'],
    [networks.some((each) => each?.tag), NOVA.nicTags, 'networks', "an interface's tag"],
    [disks.some((each) => each?.volume_type), NOVA.volumeTypeAtBoot, 'block_device_mapping_v2', 'volume_type'],
  ];
  const problems: Problem[] = [];
  for (const [used, microversion, path, what] of features) {
    if (used) problems.push(...(await needsMicroversion(cloud, microversion, path, what)));
  }
  return [...problems, ...(await imageProblems(cloud, properties))];
}

async function imageProblems(cloud: Cloud, { image: imageId, flavor: flavorId }: ServerDraft): Promise<Problem[]> {
  if (!imageId || !flavorId) return [];
  const [image, flavor] = await Promise.all([imageOf(cloud, imageId), flavorOf(cloud, flavorId)]);
  if (!image || !flavor) return [];
  const lacks = (needed: number, offered: number, what: string): Problem[] =>
    problemIf(
      offered < needed,
      ['flavor'],
      `image ${image.name} needs ${needed} ${what}, and flavor ${flavor.name} has ${offered}`,
    );
  return [
    ...problemIf(image.status !== 'active', ['image'], `image ${image.name} is ${image.status}, not active`),
    ...lacks(image.min_ram, flavor.ram, 'MB of memory'),
    // A flavor without a disk size takes the image's.
    ...lacks(image.min_disk, flavor.disk || image.min_disk, 'GB of disk'),
  ];
}
