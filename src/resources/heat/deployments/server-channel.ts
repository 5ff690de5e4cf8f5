import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import { type Attribute, Exact, type LeafType, type Problem } from '../../../provider/resource-type.ts';
import { isJsonObject, type JsonObject } from '../../../runtime/json.ts';
import { fromPlain, toPlain } from '../../../template/value/plain.ts';
import { type MapValue, map, markSecret, type Value } from '../../../template/value/value.ts';
import { closeQueue, openQueue, queueOf } from '../guest-access/guest-queue.ts';
import { openUser } from '../guest-access/stack-user.ts';
import { adoptSlots, openSlot, pathOf, slotsOf, temporaryUrl } from '../guest-access/swift-slot.ts';
import { type TransportContext, transportProblems, whyUnavailable } from '../guest-access/transports.ts';
import { deployedConfigs, publish } from './feed.ts';

// How a server's agent, os-collect-config, gets its metadata and deployments.

export interface ChannelProperties {
  readonly software_config_transport: string;
  readonly deployment_swift_data: { readonly container: string | undefined; readonly object: string | undefined };
}

const TRANSPORT = 'software_config_transport';
const AGENT = 'os-collect-config';
/** A memo key. It holds the reason why the server's agent has nowhere to poll. */
export const UNREACHABLE = 'unreachable';

async function collectorFor(ctx: Context, properties: ChannelProperties): Promise<JsonObject> {
  const { name, stack, host } = ctx;
  if (properties[TRANSPORT] === 'POLL_TEMP_URL') {
    const { container = ctx.physicalName, object = `metadata-${ctx.marker.slice(-12)}` } =
      properties.deployment_swift_data;
    return { request: { metadata_url: await temporaryUrl(ctx, await openSlot(ctx, { container, object }), 'GET') } };
  }
  if (properties[TRANSPORT] === 'POLL_SERVER_HEAT') {
    const { user_id, password, auth_url, project_id, region_name } = await openUser(ctx);
    const stack_id = `${stack.name}/${stack.id}`;
    return { heat: { user_id, password, auth_url, project_id, stack_id, resource_name: name, region_name } };
  }
  if (properties[TRANSPORT] === 'ZAQAR_MESSAGE') {
    const { user_id, password, auth_url, project_id, region_name } = await openUser(ctx);
    return { zaqar: { user_id, password, auth_url, project_id, queue_id: await openQueue(ctx), region_name } };
  }
  const [origin, { access, secret }] = [await host.guests.origin(), await host.guests.keys(ctx)];
  const keys = { access_key_id: access, secret_access_key: secret };
  return origin
    ? { cfn: { metadata_url: `${origin}/v1/`, ...keys, stack_name: stack.name, path: `${name}.Metadata` } }
    : {};
}

const settingsOf = ({ memo }: Context): JsonObject | undefined => memo.get<JsonObject>(AGENT);

/** Sets up the transport. An earlier one stays open, so that the agent learns of the change; its settings become null. */
export async function openChannel(ctx: Context, properties: ChannelProperties, ...first: string[]): Promise<void> {
  if (ctx.metadata.kind === 'map' && ctx.metadata.entries.has('deployments')) {
    throw new ResourceFailure('the metadata of a server that takes deployments cannot have the key "deployments"');
  }
  const collector = await collectorFor(ctx, properties);
  const emptied = Object.entries(settingsOf(ctx) ?? {}).flatMap(([name, settings]) =>
    isJsonObject(settings) ? [[name, Object.fromEntries(Object.keys(settings).map((key) => [key, null]))]] : [],
  );
  const collectors = [...first, ...Object.keys(collector), 'local'];
  await Promise.all([
    ctx.memo.set(AGENT, { collectors, ...Object.fromEntries(emptied), ...collector }),
    ctx.memo.set(
      UNREACHABLE,
      Object.keys(collector).length > 0 ? undefined : await whyUnavailable(ctx, properties[TRANSPORT]),
    ),
  ]);
}

const declaredBy = ({ metadata }: Context): MapValue => (metadata.kind === 'map' ? metadata : map());

/** The agent's settings from the template's metadata, overridden by those of the transport. */
function agentSettings(ctx: Context): JsonObject {
  const declared = toPlain(declaredBy(ctx).entries.get(AGENT) ?? map());
  return { ...(isJsonObject(declared) && declared), ...settingsOf(ctx) };
}

/** The metadata that a server starts with. */
export function initialMetadata(ctx: Context): MapValue {
  if (!settingsOf(ctx)) return declaredBy(ctx);
  return map([...declaredBy(ctx).entries, ['deployments', fromPlain([])], [AGENT, fromPlain(agentSettings(ctx))]]);
}

export async function refreshFeed(ctx: ObjectContext): Promise<void> {
  const [paths, queue] = [slotsOf(ctx).map(pathOf), queueOf(ctx)];
  if (paths.length === 0 && !queue) return;
  await ctx.host.deployments.setFeed(ctx.id, { paths, queue, metadata: toPlain(initialMetadata(ctx)) as JsonObject });
  await ctx.withLock(`feed:${ctx.id}`, () => publish(ctx.cloud, ctx.host, ctx.id, ctx.host.guests.stackDomain));
}

export async function closeFeed(ctx: ObjectContext): Promise<void> {
  if (slotsOf(ctx).length > 0 || queueOf(ctx)) await ctx.host.deployments.setFeed(ctx.id, undefined);
  await closeQueue(ctx);
}

export const changesChannel = (changed: ReadonlySet<string>): boolean =>
  changed.has(TRANSPORT) || changed.has('deployment_swift_data');

export const channelProblems = (world: TransportContext, transport: string | undefined): Promise<Problem[]> =>
  transportProblems(world, TRANSPORT, transport);

export const channelHandlers: Required<Pick<LeafType<unknown>, 'metadata' | 'metadataChanged' | 'adopt'>> = {
  async metadata(ctx, _properties, declared) {
    if (!settingsOf(ctx)) return declared;
    const { id } = ctx as Partial<ObjectContext>;
    return { ...declared, deployments: id ? await deployedConfigs(ctx.host, id) : [], [AGENT]: agentSettings(ctx) };
  },
  metadataChanged: refreshFeed,
  adopt: adoptSlots,
};

function markKeys(value: Value, inside?: string): Value {
  if (value.kind !== 'map') return value;
  const isSecret = (key: string): boolean => inside === 'request' || key === 'password' || key === 'secret_access_key';
  return map(Array.from(value.entries, ([key, item]) => [key, isSecret(key) ? markSecret(item) : markKeys(item, key)]));
}

export const agentAttribute: Attribute<unknown, unknown> = {
  type: 'map',
  doc: 'The settings of the agent that fetches its software deployments.',
  live: true,
  get: ({ ctx }) => new Exact(markKeys(fromPlain(agentSettings(ctx)))),
};
