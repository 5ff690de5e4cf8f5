import type { Cloud } from '../../../openstack/cloud.ts';
import { ignoreNotFound } from '../../../openstack/errors.ts';
import type { Deployment, Host, StackDomain } from '../../../provider/host.ts';
import { isoTime } from '../../../runtime/clock.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { byCodePoints } from '../../../template/value/json-text.ts';
import { configView } from '../configs/stored-config.ts';
import { postToGuest } from '../guest-access/guest-queue.ts';

type Records = Pick<Host, 'configs' | 'deployments'>;

/** The configs that are deployed to a server, in the order in which its agent applies them. */
export async function deployedConfigs({ configs, deployments }: Records, serverId: string): Promise<JsonObject[]> {
  const found = await Promise.all((await deployments.list(serverId)).map(({ configId }) => configs.get(configId)));
  return found
    .filter((config) => config !== undefined)
    .sort((a, b) => byCodePoints(a.name, b.name))
    .map(configView);
}

/** Writes a server's current metadata and deployments to where its agent collects them, if that is not Brazier itself. */
export async function publish(
  cloud: Cloud,
  records: Records,
  serverId: string,
  domain: StackDomain | undefined,
): Promise<void> {
  // Another stack may be writing too, so this repeats until the records match what was last written.
  for (let written: string | undefined; ; ) {
    const feed = await records.deployments.feed(serverId);
    if (!feed) return;
    const metadata = { ...feed.metadata, deployments: await deployedConfigs(records, serverId) };
    const body = JSON.stringify(metadata);
    if (body === written) return;
    const headers = { 'content-type': 'application/json' };
    for (const path of feed.paths) await ignoreNotFound(cloud.service('swift').put(path, body, { headers }));
    if (feed.queue) await postToGuest(domain, feed.queue, metadata);
    written = body;
  }
}

/** A deployment in the format of Heat's API. */
export function deploymentView(deployment: Deployment): JsonObject {
  const { id, serverId, configId, action, status, statusReason, inputValues, outputValues, createdAt, updatedAt } =
    deployment;
  return {
    id,
    server_id: serverId,
    config_id: configId,
    action,
    status,
    status_reason: statusReason,
    input_values: inputValues,
    output_values: outputValues ?? null,
    creation_time: isoTime(createdAt),
    updated_time: updatedAt === undefined ? undefined : isoTime(updatedAt),
  };
}
