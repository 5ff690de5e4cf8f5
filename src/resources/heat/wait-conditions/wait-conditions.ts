import { type Context, type ObjectContext, type Peer, pending, ResourceFailure } from '../../../provider/context.ts';
import { type Attribute, defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import type { Json } from '../../../runtime/json.ts';
import { fromPlain, toJsonText } from '../../../template/value/plain.ts';
import { map } from '../../../template/value/value.ts';
import { keepsVersions, readSlot, slotsOf } from '../guest-access/swift-slot.ts';
import { unheard } from '../guest-access/transports.ts';
import { awsHandle, heatHandle, REPORTS, reportsOf, swiftHandle, updateHandle } from './handles.ts';
import { HEAT, type Report, SignalLog, SWIFT } from './signal-log.ts';

interface WaitSpec {
  readonly handle: string;
  readonly count: number;
  readonly timeout: number;
}

const DEADLINE = 'deadline';
/** In the handle's memo: the wait condition that last used it. */
const WAITER = 'waiter';
const SWIFT_PACE = 1_000;

function findHandle(ctx: Context, reference: string, kinds: readonly LeafType[]): Peer {
  const handle = ctx.peer(reference);
  if (handle && kinds.some(({ type }) => type === handle.type)) return handle;
  // A URL's query holds its signature.
  throw new ResourceFailure(`${handle?.name ?? reference.split('?')[0]} is not a valid wait condition handle.`);
}

async function received(ctx: Context, handle: Peer, count: number, archived?: Map<string, Json>): Promise<Report[]> {
  const tally = new SignalLog(reportsOf(handle));
  const dialect = handle.type === swiftHandle.type ? SWIFT : HEAT;
  for (const slot of slotsOf(handle))
    for (const payload of await readSlot(ctx.cloud, slot, archived)) tally.add(payload, dialect);
  if (handle.properties.signal_transport === 'NO_SIGNAL')
    for (let had = tally.reports.length; had < count; had++) tally.add({}, HEAT);
  return tally.reports;
}

const reasonsOf = (reports: readonly Report[]): string => reports.map(({ reason }) => reason).join(';');

async function awaitSignals(ctx: ObjectContext, handle: Peer, { count, timeout }: WaitSpec): Promise<void> {
  const [slot] = slotsOf(handle);
  if (slot && count > 1 && !(await keepsVersions(ctx.cloud, slot))) {
    throw new ResourceFailure(`this cloud's Swift keeps no versions of objects, so it cannot count ${count} signals`);
  }
  await handle.memo.set(WAITER, ctx.marker);
  // Kept across a crash, but an update with other terms starts the clock again.
  const terms = `${count} ${timeout}`;
  const [earlier, time = 0] = ctx.memo.get<[string, number]>(DEADLINE) ?? [];
  const deadline = earlier === terms ? time : ctx.clock.now() + timeout * 1000;
  await ctx.memo.set(DEADLINE, [terms, deadline]);

  const archived = new Map<string, Json>();
  const probe = async (): Promise<true | ResourceFailure | ReturnType<typeof pending>> => {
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
  const outcome = await ctx.until(`signals to ${handle.name}${slot ? '' : unheard(ctx)}`, probe, {
    pace: slot && SWIFT_PACE,
  });
  await ctx.memo.set(DEADLINE, undefined);
  if (outcome !== true) throw outcome;
}

/** The lifecycle of a wait condition, however its type spells the properties. */
function waiting<P>(
  kinds: readonly LeafType[],
  termsOf: (properties: P) => WaitSpec,
): { data: Attribute<P, unknown>; handlers: Pick<LeafType<P>, 'local' | 'create' | 'ready' | 'update' | 'delete'> } {
  const wait = (ctx: ObjectContext, properties: P): Promise<void> =>
    awaitSignals(ctx, findHandle(ctx, termsOf(properties).handle, kinds), termsOf(properties));
  return {
    data: {
      type: 'string',
      live: true,
      doc: "JSON: each signal's data, by the signal's id.",
      async get({ ctx, properties }) {
        const { handle, count } = termsOf(properties);
        const peer = ctx.peer(handle);
        const reports = peer ? await received(ctx, peer, count) : [];
        return toJsonText(map(reports.map(({ id, data }) => [id, fromPlain(data)])), { python: true });
      },
    },
    handlers: {
      local: true,
      create: (ctx) => ctx.physicalName,
      ready: wait,
      update: (ctx, { after }) => wait(ctx, after),
      // The handle starts afresh, unless a replacement is counting its signals by now.
      async delete(ctx, properties) {
        const memo = ctx.peer(termsOf(properties).handle)?.memo;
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

const heat = waiting<WaitSpec>([heatHandle, awsHandle, updateHandle], (terms) => terms);

export const waitCondition = defineResource({
  type: 'OS::Heat::WaitCondition',
  doc: DOC,
  properties: { handle, timeout: prop.number(timeout), count: prop.integer({ ...count, updatable: true }) },
  attributes: { data: heat.data },
  ...heat.handlers,
});

const aws = waiting<{ Handle: string; Count: number; Timeout: number }>([awsHandle, updateHandle], (given) => ({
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

const swift = waiting<WaitSpec>([swiftHandle], (terms) => terms);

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
