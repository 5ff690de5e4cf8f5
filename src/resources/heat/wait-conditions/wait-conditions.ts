import { type Context, type ObjectContext, type Peer, pending, ResourceFailure } from '../../../provider/context.ts';
import { type Attribute, defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import type { Json } from '../../../runtime/json.ts';
import { fromPlain, toJsonText } from '../../../template/value/plain.ts';
import { map } from '../../../template/value/value.ts';
import { queueOf } from '../guest-access/guest-queue.ts';
import { keepsVersions, readSlot, slotsOf } from '../guest-access/swift-slot.ts';
import { listenerHint } from '../guest-access/transports.ts';
import { awsHandle, heatHandle, REPORTS, reportsOf, swiftHandle, takeQueuedSignals, updateHandle } from './handles.ts';
import { HEAT, type Report, SignalLog, SWIFT } from './signal-log.ts';

interface WaitSpec {
  readonly handle: string;
  readonly count: number;
  readonly timeout: number;
}

const DEADLINE = 'deadline';
/** A key in the handle's memo. It holds the marker of the wait condition that last used the handle. */
const WAITER = 'waiter';
const POLLING_PACE = 1_000;

function findHandle(ctx: Context, reference: string, kinds: readonly LeafType[]): Peer {
  const handle = ctx.peer(reference);
  if (handle && kinds.some(({ type }) => type === handle.type)) return handle;
  // The reference may be a signed URL, so its query is kept out of the message.
  throw new ResourceFailure(`${handle?.name ?? reference.split('?')[0]} is not a valid wait condition handle.`);
}

async function received(ctx: Context, handle: Peer, count: number, archived?: Map<string, Json>): Promise<Report[]> {
  const log = new SignalLog(reportsOf(handle));
  const dialect = handle.type === swiftHandle.type ? SWIFT : HEAT;
  for (const slot of slotsOf(handle))
    for (const payload of await readSlot(ctx.cloud, slot, archived)) log.add(payload, dialect);
  if (handle.properties.signal_transport === 'NO_SIGNAL')
    for (let had = log.reports.length; had < count; had++) log.add({}, HEAT);
  return log.reports;
}

const reasonsOf = (reports: readonly Report[]): string => reports.map(({ reason }) => reason).join(';');

async function awaitSignals(ctx: ObjectContext, handle: Peer, { count, timeout }: WaitSpec): Promise<void> {
  const [slot] = slotsOf(handle);
  if (slot && count > 1 && !(await keepsVersions(ctx.cloud, slot))) {
    throw new ResourceFailure(`this cloud's Swift keeps no versions of objects, so it cannot count ${count} signals`);
  }
  await handle.memo.set(WAITER, ctx.marker);
  // The deadline survives a crash, but an update that changes the count or the time-out sets a new one.
  const settings = `${count} ${timeout}`;
  const [earlier, time = 0] = ctx.memo.get<[string, number]>(DEADLINE) ?? [];
  const deadline = earlier === settings ? time : ctx.clock.now() + timeout * 1000;
  await ctx.memo.set(DEADLINE, [settings, deadline]);

  const archived = new Map<string, Json>();
  const probe = async (): Promise<true | ResourceFailure | ReturnType<typeof pending>> => {
    await takeQueuedSignals(ctx, handle);
    const reports = await received(ctx, handle, count, archived);
    const failures = reports.filter(({ status }) => status !== 'SUCCESS');
    if (failures.length > 0) return new ResourceFailure(`WaitConditionFailure: ${reasonsOf(failures)}`);
    if (reports.length >= count) return true;
    const progress = `${reports.length} of ${count} received`;
    if (ctx.clock.now() < deadline) return pending(progress);
    return new ResourceFailure(
      `WaitConditionTimeout: ${progress}${reports.length > 0 ? ` - ${reasonsOf(reports)}` : ''}`,
    );
  };
  const isPolled = slot !== undefined || queueOf(handle) !== undefined;
  const outcome = await ctx.until(`signals to ${handle.name}${isPolled ? '' : listenerHint(ctx)}`, probe, {
    pace: isPolled ? POLLING_PACE : undefined,
  });
  await ctx.memo.set(DEADLINE, undefined);
  if (outcome !== true) throw outcome;
}

/** The handlers of a wait condition. `specOf` maps the type's own property names to a `WaitSpec`. */
function waitHandlers<P>(
  kinds: readonly LeafType[],
  specOf: (properties: P) => WaitSpec,
): {
  data: Attribute<P, unknown>;
  handlers: Pick<LeafType<P>, 'local' | 'importsAsDone' | 'create' | 'ready' | 'update' | 'delete'>;
} {
  const wait = (ctx: ObjectContext, properties: P): Promise<void> =>
    awaitSignals(ctx, findHandle(ctx, specOf(properties).handle, kinds), specOf(properties));
  return {
    data: {
      type: 'string',
      live: true,
      doc: "JSON: each signal's data, by the signal's id.",
      async get({ ctx, properties }) {
        const { handle, count } = specOf(properties);
        const peer = ctx.peer(handle);
        const reports = peer ? await received(ctx, peer, count) : [];
        return toJsonText(map(reports.map(({ id, data }) => [id, fromPlain(data)])), { python: true });
      },
    },
    handlers: {
      local: true,
      importsAsDone: true,
      create: (ctx) => ctx.physicalName,
      ready: wait,
      update: (ctx, { after }) => wait(ctx, after),
      // Clears the handle's signals, unless a replacement wait condition is already counting them.
      async delete(ctx, properties) {
        const memo = ctx.peer(specOf(properties).handle)?.memo;
        if (memo?.get(WAITER) === ctx.marker) await memo.set(REPORTS, undefined);
      },
    },
  };
}

const handle = prop.string({ required: true, doc: 'The handle that receives the signals.' });
const timeout = {
  required: true,
  constraints: [must.range(1, 43_200)],
  doc: 'How many seconds to wait for them.',
} as const;
const count = { default: 1, constraints: [must.range(1)], doc: 'How many signals of success it takes.' } as const;
const DOC = 'Waits until its handle has received enough signals of success, and fails at one of failure.';

const heat = waitHandlers<WaitSpec>([heatHandle, awsHandle, updateHandle], (spec) => spec);

export const waitCondition = defineResource({
  type: 'OS::Heat::WaitCondition',
  doc: DOC,
  properties: { handle, timeout: prop.number(timeout), count: prop.integer({ ...count, updatable: true }) },
  attributes: { data: heat.data },
  ...heat.handlers,
});

const aws = waitHandlers<{ Handle: string; Count: number; Timeout: number }>([awsHandle, updateHandle], (given) => ({
  handle: given.Handle,
  count: given.Count,
  timeout: given.Timeout,
}));

export const awsWaitCondition = defineResource({
  type: 'AWS::CloudFormation::WaitCondition',
  doc: DOC,
  properties: { Handle: handle, Timeout: prop.integer(timeout), Count: prop.integer({ ...count, updatable: true }) },
  attributes: { Data: aws.data },
  ...aws.handlers,
});

const swift = waitHandlers<WaitSpec>([swiftHandle], (spec) => spec);

export const swiftSignal = defineResource({
  type: 'OS::Heat::SwiftSignal',
  doc: 'A wait condition whose signals go through Swift, so that nothing has to listen for them.',
  caveat: 'A count above 1 needs a Swift with versioned writes, which can lose one of two signals written at once.',
  service: 'swift',
  properties: {
    handle,
    timeout: prop.number(timeout),
    count: prop.integer({ ...count, constraints: [must.range(1, 1000)] }),
  },
  attributes: { data: swift.data },
  ...swift.handlers,
  update: undefined,
});
