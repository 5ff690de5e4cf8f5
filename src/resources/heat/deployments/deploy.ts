import { createHash } from 'node:crypto';
import { ignoreNotFound } from '../../../openstack/errors.ts';
import { novaApi } from '../../../openstack/nova.ts';
import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Deployment, SoftwareConfig } from '../../../provider/host.ts';
import { Stopped } from '../../../provider/stopped.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../runtime/json.ts';
import { drainQueue, queueOf } from '../guest-access/guest-queue.ts';
import { pathOf, readSlot, slotsOf } from '../guest-access/swift-slot.ts';
import { listenerHint, whyUnavailable } from '../guest-access/transports.ts';
import { deployedServer } from './deployed-server.ts';
import { awaitsOutputs, CANCELLED, refuseOutputs, takeOutputs } from './deployment-outputs.ts';
import { type DeploymentProperties, deriveConfig } from './derived-config.ts';
import { publish } from './feed.ts';
import { UNREACHABLE } from './server-channel.ts';

/** One run of a config on the server. An agent runs each config id once, so a retry after a crash reuses the id. */
type Round = { readonly key: string; readonly id: string; readonly previous?: string; readonly spent?: boolean };

/** Memo keys: the last round, whether a deployment record was ever made, the count of signals, and the `replace_on_change` inputs. */
export const ROUND = 'round';
export const OFFERED = 'offered';
export const SIGNALS = 'signals';
export const REPLACING_INPUTS = 'replacing_inputs';
/** How often a wait checks for outcomes that come without a signal: through the API or a transport, or a lost server. */
const CHECK_EVERY = 1_000;

function runsOn(action: string, { actions }: DeploymentProperties, source: SoftwareConfig | undefined): boolean {
  const configs = source?.group === 'component' && isJsonObject(source.config) ? source.config.configs : undefined;
  const wanted = Array.isArray(configs) ? configs.flatMap((each: JsonObject) => each.actions as Json) : actions;
  return wanted.includes(action);
}

const publishToServer = (ctx: ObjectContext, serverId: string): Promise<void> =>
  ctx.withLock(`feed:${serverId}`, () => publish(ctx.cloud, ctx.host, serverId, ctx.host.guests.stackDomain));

async function roundFor(ctx: ObjectContext, action: string, properties: DeploymentProperties): Promise<Round> {
  const key = createHash('sha256')
    .update(JSON.stringify([action, properties]))
    .digest('hex');
  const [last, present] = [ctx.memo.get<Round>(ROUND), await ctx.host.deployments.get(ctx.id)];
  const answeredLate = present?.status === 'COMPLETE' && present.configId === last?.id;
  if (last?.key === key && (!last.spent || answeredLate)) return last;
  await dropConfigs(ctx, present?.configId);
  const round = { key, id: ctx.random.uuid(), previous: present?.configId };
  await ctx.memo.set(ROUND, round);
  return round;
}

/** Deletes the derived configs of the last two rounds, except the one in use. */
async function dropConfigs(ctx: ObjectContext, inUse: string | undefined): Promise<void> {
  const round = ctx.memo.get<Round>(ROUND);
  for (const id of [round?.id, round?.previous]) if (id && id !== inUse) await ctx.host.configs.delete(id);
}

async function recordDeployment(
  ctx: ObjectContext,
  properties: DeploymentProperties,
  config: SoftwareConfig,
  action: string,
): Promise<void> {
  const { host, id, clock } = ctx;
  for (const slot of slotsOf(ctx)) await ignoreNotFound(ctx.cloud.service('swift').delete(pathOf(slot)));
  // Outputs that an earlier round sent late must not count for this one.
  await drainQueue(ctx, ctx, () => undefined);
  await host.configs.put(config);
  const earlier = await host.deployments.get(id);
  const waits = properties.signal_transport !== 'NO_SIGNAL';
  await host.deployments.put({
    ...(earlier ? { ...earlier, updatedAt: clock.now() } : { createdAt: clock.now() }),
    id,
    action,
    serverId: properties.server,
    configId: config.id,
    inputValues: properties.input_values ?? {},
    status: waits ? 'IN_PROGRESS' : 'COMPLETE',
    statusReason: waits ? 'Deploy data available' : 'Not waiting for outputs signal',
  });
}

async function serverExists(ctx: ObjectContext, id: string): Promise<boolean> {
  if (ctx.peer(id)?.type === deployedServer.type) return true;
  return (await ctx.cloud.has('nova')) && (await novaApi(ctx.cloud).server(id)) !== undefined;
}

/** Returns `undefined` if the action is DELETE and the deployment or its server is already gone. */
async function awaitOutputs(
  ctx: ObjectContext,
  { server }: DeploymentProperties,
  action: string,
): Promise<Deployment | undefined> {
  let [seen, checkedAt] = [ctx.memo.get(SIGNALS), Number.NEGATIVE_INFINITY];
  const what = `the outputs from server ${server}${slotsOf(ctx).length > 0 || queueOf(ctx) ? '' : listenerHint(ctx)}`;
  const { outcome } = await ctx.until(what, async () => {
    if (seen === ctx.memo.get(SIGNALS) && ctx.clock.now() - checkedAt < CHECK_EVERY) return false;
    [seen, checkedAt] = [ctx.memo.get(SIGNALS), ctx.clock.now()];
    for (const slot of slotsOf(ctx))
      for (const payload of await readSlot(ctx.cloud, slot)) await takeOutputs(ctx, payload);
    await drainQueue(ctx, ctx, async ({ body }) =>
      ctx.note(refuseOutputs(body) ?? `Signal: ${await takeOutputs(ctx, body)}`),
    );
    const deployment = await ctx.host.deployments.get(ctx.id);
    if (!deployment && action !== 'DELETE') throw new ResourceFailure(`the deployment ${ctx.id} was deleted meanwhile`);
    if (!deployment || !awaitsOutputs(deployment)) return { outcome: deployment };
    return action === 'DELETE' && !(await serverExists(ctx, server)) && { outcome: undefined };
  });
  return outcome;
}

async function setStatus(ctx: ObjectContext, status: string, statusReason: string): Promise<void> {
  const deployment = await ctx.host.deployments.get(ctx.id);
  if (!deployment || !awaitsOutputs(deployment) || deployment.status === status) return;
  await ctx.host.deployments.put({ ...deployment, status, statusReason, updatedAt: ctx.clock.now() });
}

async function checkReachable(ctx: ObjectContext, { server, signal_transport }: DeploymentProperties): Promise<void> {
  const peer = ctx.peer(server);
  const reason = (await whyUnavailable(ctx, signal_transport)) ?? peer?.memo.get<string>(UNREACHABLE);
  if (reason) throw new ResourceFailure(reason);
}

/** Has the server apply the config, if this is one of the deployment's actions, and waits for its outputs. */
export async function deploy(ctx: ObjectContext, properties: DeploymentProperties, action: string): Promise<void> {
  const source = properties.config ? await ctx.host.configs.get(properties.config) : undefined;
  if (properties.config && !source) {
    if (action === 'DELETE') return;
    throw new ResourceFailure(`Software config with id ${properties.config} not found`);
  }
  const replacing = source?.inputs.flatMap(({ name, replace_on_change }) =>
    replace_on_change ? [name as string] : [],
  );
  await ctx.memo.set(REPLACING_INPUTS, replacing);
  const round = await roundFor(ctx, action, properties);
  if (!runsOn(action, properties, source)) return;
  if (
    action === 'DELETE' &&
    properties.signal_transport !== 'NO_SIGNAL' &&
    !(await serverExists(ctx, properties.server))
  )
    return;

  if ((await ctx.host.deployments.get(ctx.id))?.configId === round.id)
    await setStatus(ctx, 'IN_PROGRESS', 'Deploy data available');
  else {
    await checkReachable(ctx, properties);
    await recordDeployment(
      ctx,
      properties,
      await deriveConfig(ctx, properties, source, { id: round.id, action }),
      action,
    );
  }
  await ctx.memo.once(OFFERED, () => true);
  await dropConfigs(ctx, round.id);
  await publishToServer(ctx, properties.server);
  try {
    const outcome = await awaitOutputs(ctx, properties, action);
    if (outcome?.status === 'FAILED') throw new ResourceFailure(`Deployment to server failed: ${outcome.statusReason}`);
  } catch (error) {
    const why = error instanceof Stopped ? error.why : undefined;
    if (why && why !== 'leaving' && why !== 'parked') await setStatus(ctx, 'FAILED', CANCELLED);
    // The agent never runs a config id twice, so the next attempt needs a new round.
    if (why === 'timeout' || error instanceof ResourceFailure) await ctx.memo.set(ROUND, { ...round, spent: true });
    throw error;
  }
}

/** Takes the deployment out of its server's metadata. */
export async function withdraw(ctx: ObjectContext, { server }: DeploymentProperties): Promise<void> {
  await ctx.host.deployments.delete(ctx.id);
  await dropConfigs(ctx, undefined);
  await publishToServer(ctx, server);
}
