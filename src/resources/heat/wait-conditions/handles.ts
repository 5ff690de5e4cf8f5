import { type Context, type ObjectContext, type Peer, ResourceFailure } from '../../../provider/context.ts';
import { type Attribute, defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import type { Json, JsonObject } from '../../../runtime/json.ts';
import { fromPlain, toJsonText } from '../../../template/value/plain.ts';
import { idOf } from '../configs/stored-config.ts';
import { closeQueue, drainQueue, openQueue, queueOf } from '../guest-access/guest-queue.ts';
import { openUser, userOf, userSuspension } from '../guest-access/stack-user.ts';
import { adoptSlots, openSlot, temporaryUrl } from '../guest-access/swift-slot.ts';
import { listenerProblems, SIGNAL_TRANSPORTS, transportProblems } from '../guest-access/transports.ts';
import { AWS, type Dialect, HEAT, type Report, refusalOf, SignalLog } from './signal-log.ts';

export const REPORTS = 'reports';
const LAST_MESSAGE = 'last_message';
const SWIFT_URL = 'endpoint';
/** The limit on all of a handle's signals together, because each new signal rewrites the whole list. */
const MOST_REPORTED_CHARACTERS = 4_000_000;

export const reportsOf = ({ memo }: Pick<Peer, 'memo'>): readonly Report[] => memo.get<Report[]>(REPORTS) ?? [];

/** A handle's id is derived from its marker, so recovery needs no search. */
const idFromMarker = { create: idOf, recover: async (ctx: Context) => [idOf(ctx)] };

/** Adds a signal to a handle's memo, and returns the text of its event. */
async function addReport(handle: Pick<Peer, 'memo'>, payload: Json, dialect: Dialect): Promise<string> {
  const log = new SignalLog(reportsOf(handle));
  const { status, reason } = log.add(payload, dialect);
  if (JSON.stringify(log.reports).length > MOST_REPORTED_CHARACTERS) {
    throw new ResourceFailure(`its signals would hold more than ${MOST_REPORTED_CHARACTERS} characters in all`);
  }
  await handle.memo.set(REPORTS, log.reports);
  return `Signal: status:${status} reason:${reason}`;
}

/** Moves the signals in a handle's Zaqar queue, if it has one, to its memo. */
export function takeQueuedSignals(ctx: Context, handle: Peer): Promise<void> {
  return drainQueue(ctx, handle, async ({ id, body }) => {
    if (handle.memo.get(LAST_MESSAGE) === id) return;
    const refusal = refusalOf(body, HEAT);
    // Both writes are in one commit, so that a message counts once.
    const [text] = await Promise.all([refusal ?? addReport(handle, body, HEAT), handle.memo.set(LAST_MESSAGE, id)]);
    ctx.note(text);
  });
}

function signalHandlers(dialect: Dialect): Pick<LeafType<unknown>, 'signals' | 'metadata'> {
  const { keys } = dialect;
  const entryOf = ({ status, reason, data }: Report): JsonObject => ({
    [keys.status]: status,
    [keys.reason]: reason,
    [keys.data]: data,
  });
  return {
    signals: {
      refuse: (payload) => refusalOf(payload, dialect),
      receive: (ctx, _properties, { payload }) => addReport(ctx, payload, dialect),
    },
    metadata: (ctx, _properties, declared) => ({
      ...declared,
      ...Object.fromEntries(reportsOf(ctx).map((report) => [report.id, entryOf(report)])),
    }),
  };
}

async function openSwiftUrl(ctx: Context): Promise<void> {
  const slot = await openSlot(ctx, { container: ctx.physicalName, object: 'signal', versioned: true });
  await ctx.memo.once(SWIFT_URL, () => temporaryUrl(ctx, slot, 'PUT'));
}

const swiftUrl = ({ memo }: Context): string | undefined => memo.get<string>(SWIFT_URL);
const apiUrl = (ctx: Context): Promise<string> => ctx.host.guests.signalUrl(ctx, 'heat');
const signedUrl = (ctx: Context): Promise<string> => ctx.host.guests.signalUrl(ctx, 'waitcondition');
const tokenOf = async (ctx: Context): Promise<string> => (await ctx.host.guests.keys(ctx)).token;

async function signalDetails(ctx: Context, transport: string): Promise<JsonObject | null> {
  if (transport === 'CFN_SIGNAL') return { alarm_url: await signedUrl(ctx) };
  if (transport === 'TEMP_URL_SIGNAL') return { alarm_url: swiftUrl(ctx) };
  if (transport === 'ZAQAR_SIGNAL') return { ...userOf(ctx), queue_id: queueOf(ctx)?.name };
  if (transport === 'HEAT_SIGNAL') {
    const user = userOf(ctx);
    return { ...user, alarm_url: (await apiUrl(ctx)).replace(`/${ctx.stack.projectId}/`, `/${user?.project_id}/`) };
  }
  return transport === 'NO_SIGNAL' ? {} : null;
}

function withToken(
  doc: string,
  get: (ctx: ObjectContext) => Promise<string>,
): Attribute<{ signal_transport: string }, unknown> {
  return {
    type: 'string',
    doc: `With TOKEN_SIGNAL: ${doc}`,
    get: ({ ctx, properties }) => (properties.signal_transport === 'TOKEN_SIGNAL' ? get(ctx) : null),
  };
}

async function curlCommand(ctx: Context): Promise<string> {
  const headers = [`X-Auth-Token: ${await tokenOf(ctx)}`, 'Content-Type: application/json', 'Accept: application/json'];
  return `curl -i -X POST ${headers.map((header) => `-H '${header}'`).join(' ')} ${await apiUrl(ctx)}`;
}

export const heatHandle = defineResource({
  type: 'OS::Heat::WaitConditionHandle',
  doc: 'Receives the signals for a wait condition: JSON objects that may have `status`, `reason`, `data` and `id`.',
  properties: {
    signal_transport: prop.string({
      default: 'TOKEN_SIGNAL',
      constraints: [must.oneOf(...SIGNAL_TRANSPORTS, 'TOKEN_SIGNAL')],
      doc: 'How guests send their signals. With NO_SIGNAL nothing is waited for.',
    }),
  },
  attributes: {
    curl_cli: {
      ...withToken('a command that signals; add `--data-binary` to give a body.', curlCommand),
      secret: true,
    },
    endpoint: withToken('the URL to POST to.', apiUrl),
    token: { ...withToken('the value of the `X-Auth-Token` header.', tokenOf), secret: true },
    signal: {
      type: 'string',
      secret: true,
      doc: 'With another transport: JSON with the URL (`alarm_url`) or the queue (`queue_id`) to signal, and any credentials for it.',
      get: async ({ ctx, properties }) =>
        toJsonText(fromPlain(await signalDetails(ctx, properties.signal_transport)), { python: true }),
    },
  },
  preflight: (world, { signal_transport }) => transportProblems(world, 'signal_transport', signal_transport),
  ...idFromMarker,
  async ready(ctx, { signal_transport }) {
    if (signal_transport === 'HEAT_SIGNAL') await openUser(ctx);
    if (signal_transport === 'TEMP_URL_SIGNAL') await openSwiftUrl(ctx);
    if (signal_transport === 'ZAQAR_SIGNAL') await openQueue(ctx);
  },
  delete: closeQueue,
  adopt: adoptSlots,
  suspension: userSuspension,
  ...signalHandlers(HEAT),
});

export const awsHandle = defineResource({
  type: 'AWS::CloudFormation::WaitConditionHandle',
  doc: 'Receives the signals for a wait condition. `Ref` gives the signed URL that `cfn-signal` takes.',
  properties: {},
  preflight: listenerProblems,
  ...idFromMarker,
  reference: signedUrl,
  secretReference: true,
  ...signalHandlers(AWS),
});

export const updateHandle: LeafType = {
  ...awsHandle,
  type: 'OS::Heat::UpdateWaitConditionHandle',
  doc: "Like CloudFormation's handle, but replaced by every update, so that its wait condition waits again.",
  assess: () => ({ replace: 'this type is replaced by every update' }),
};

export const swiftHandle = defineResource({
  type: 'OS::Heat::SwiftSignalHandle',
  doc: 'Receives the signals for an `OS::Heat::SwiftSignal` in Swift. `get_resource` gives the URL to PUT them to.',
  service: 'swift',
  properties: {},
  attributes: {
    curl_cli: {
      type: 'string',
      secret: true,
      doc: 'A command that signals; add `--data-binary` to give a body.',
      get: ({ ctx }) => `curl -i -X PUT '${swiftUrl(ctx)}'`,
    },
    endpoint: { type: 'string', secret: true, doc: 'The URL to PUT to.', get: ({ ctx }) => swiftUrl(ctx) },
    token: { type: 'string', doc: 'Empty: the URL needs none.', get: () => '' },
  },
  create: (ctx) => ctx.physicalName,
  recover: async (ctx) => [ctx.physicalName],
  ready: openSwiftUrl,
  adopt: adoptSlots,
  reference: (ctx) => swiftUrl(ctx) ?? ctx.id,
  secretReference: true,
});
