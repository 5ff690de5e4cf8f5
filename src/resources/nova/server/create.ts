import { NOVA, novaApi, type Server } from '../../../openstack/nova.ts';
import type { Context, ObjectContext } from '../../../provider/context.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { plainTextMap } from '../../text-map.ts';
import { blockDeviceRequest, disksOf, isBootDisk } from './disks.ts';
import { markedLabels, serverName, setTags, withoutMarkers } from './labels.ts';
import { networkRequest, securityGroupIds } from './ports.ts';
import type { ServerProperties } from './schema.ts';
import { restoreRootVolume } from './snapshot.ts';
import { awaitServer, statusOf } from './states.ts';
import { base64, encodedUserData } from './user-data.ts';

const WITH_PERSONALITY = [NOVA.tagsAtBoot, NOVA.nicTags, NOVA.allocateNetwork];
const WITHOUT_PERSONALITY = [NOVA.volumeTypeAtBoot, NOVA.multiattach, ...WITH_PERSONALITY];

export function personalityRequest({ personality }: ServerProperties): JsonObject[] | undefined {
  const files = Object.entries(plainTextMap(personality));
  return files.length > 0 ? files.map(([path, text]) => ({ path, contents: base64(text) })) : undefined;
}

export async function createServer(ctx: Context, properties: ServerProperties): Promise<string> {
  const nova = novaApi(ctx.cloud);
  // The user data comes first: if it is too large, no port or volume should have been created yet.
  const user_data = await encodedUserData(ctx, properties);
  const groups = await securityGroupIds(ctx, properties);
  const personality = personalityRequest(properties);
  const server = {
    name: serverName(ctx, properties),
    flavorRef: properties.flavor,
    imageRef: disksOf(properties).some(isBootDisk) ? '' : properties.image,
    block_device_mapping_v2: blockDeviceRequest(properties, await restoreRootVolume(ctx, properties)),
    networks: await networkRequest(ctx, properties),
    security_groups: groups.length > 0 ? groups.map((name) => ({ name })) : undefined,
    ...(await markedLabels(ctx, properties)),
    user_data,
    personality,
    key_name: properties.key_name || undefined,
    adminPass: properties.admin_pass || undefined,
    availability_zone: properties.availability_zone || undefined,
    config_drive: properties.config_drive,
    'OS-DCF:diskConfig': properties.diskConfig,
  };
  const microversion = await nova.firstSupported(...(personality ? WITH_PERSONALITY : WITHOUT_PERSONALITY));
  return nova.createServer({ server, 'os:scheduler_hints': properties.scheduler_hints }, microversion);
}

export async function finishServer(ctx: ObjectContext, properties: ServerProperties): Promise<Server> {
  const server = await awaitServer(ctx, 'to boot', (live) => statusOf(live) === 'ACTIVE', { worthRetrying: true });
  return withoutMarkers(properties.tags ? await setTags(ctx, server, properties.tags) : server);
}
