import { createHmac } from 'node:crypto';
import type { Cloud } from '../../../openstack/cloud.ts';
import { hasStatus, ignoreNotFound, isConflict } from '../../../openstack/errors.ts';
import { headContainer, objectNames, type SwiftHeaders, swiftPath } from '../../../openstack/swift.ts';
import { type Context, type ObjectContext, pending, ResourceFailure } from '../../../provider/context.ts';
import { defineResource } from '../../../provider/resource-type.ts';
import { prop } from '../../../provider/schema-builders.ts';
import type { Json } from '../../../runtime/json.ts';

/** A place in Swift that a guest reads or writes through a temporary URL. */
export type Slot = { readonly container: string; readonly object: string; readonly versioned?: boolean };

const OWNER_STACK = 'x-container-meta-brazier-guests';
const CONTAINER_KEY = 'x-container-meta-temp-url-key';
const ACCOUNT_KEY = 'x-account-meta-temp-url-key';
const VERSIONS = 'x-versions-location';
const SLOTS = 'slots';
const NEWEST = { 'x-newest': 'true' };
/** The expiry time of temporary URLs: just under the largest that every version of Swift accepts. */
const EXPIRY = 2 ** 31 - 61;

export const pathOf = ({ container, object }: Slot): string => swiftPath(container, ...object.split('/'));

/** The prefix under which Swift archives overwritten versions of the object. A timestamp follows it. */
const archiveOf = ({ object }: Slot): string => `${Buffer.byteLength(object).toString(16).padStart(3, '0')}${object}/`;

async function openContainer(ctx: Context, { container, versioned }: Slot): Promise<void> {
  if (await headContainer(ctx.cloud, container)) return;
  const headers = {
    [OWNER_STACK]: ctx.stack.rootId,
    [CONTAINER_KEY]: await ctx.memo.once('key', () => ctx.random.hex(40)),
  };
  const create = (more: SwiftHeaders): Promise<unknown> =>
    ctx.cloud.service('swift').request('PUT', swiftPath(container), { headers: { ...headers, ...more } });
  await create(versioned ? { [VERSIONS]: encodeURIComponent(container) } : {}).catch((error: unknown) => {
    // Where versioning is switched off, as it is by default in Ceph RGW, the slot still carries a single signal.
    if (!versioned || !hasStatus(error, 412)) throw error;
    return create({});
  });
}

async function clear(ctx: ObjectContext, slot: Slot): Promise<void> {
  const swift = ctx.cloud.service('swift');
  const found = await headContainer(ctx.cloud, slot.container);
  if (!found) return;
  await ctx.until(`container ${slot.container} to be cleared`, async () => {
    // Archived versions first: deleting the object itself brings the newest of them back.
    const archived = slot.versioned ? await objectNames(ctx.cloud, slot.container, archiveOf(slot)) : [];
    for (const object of [...archived, slot.object]) await ignoreNotFound(swift.delete(pathOf({ ...slot, object })));
    if (found[OWNER_STACK] !== ctx.stack.rootId) return true;
    const left = await objectNames(ctx.cloud, slot.container);
    if (left.some((name) => name === slot.object || name.startsWith(archiveOf(slot)))) return false;
    if (left.length > 0) return true;
    return ignoreNotFound(swift.delete(swiftPath(slot.container))).then(
      () => true,
      (error) => (isConflict(error) ? pending('Swift still counts objects in it') : Promise.reject(error)),
    );
  });
}

export const swiftSlot = defineResource({
  type: 'Brazier::SwiftSlot',
  doc: "An object's name in a container, which is made if it is missing and then goes with its last object.",
  properties: {
    container: prop.string({ required: true, doc: 'The container.' }),
    object: prop.string({ required: true, doc: 'The object.' }),
    versioned: prop.boolean({ doc: 'Whether what is overwritten is kept.' }),
  },
  recover: async (_ctx, slot) => [pathOf(slot)],
  create: (_ctx, slot) => pathOf(slot),
  ready: (ctx, slot) => ctx.withLock(`container:${slot.container}`, () => openContainer(ctx, slot)),
  delete: (ctx, slot) => ctx.withLock(`container:${slot.container}`, () => clear(ctx, slot)),
});

export const slotsOf = ({ memo }: Pick<Context, 'memo'>): readonly Slot[] => memo.get<Slot[]>(SLOTS) ?? [];

/** Creates a slot as a part of the resource, so that it is deleted with the resource. */
export async function openSlot(ctx: Context, slot: Slot): Promise<Slot> {
  const others = slotsOf(ctx).filter((each) => pathOf(each) !== pathOf(slot));
  await ctx.parts.ensure(`swift:${pathOf(slot)}`, swiftSlot, slot);
  await ctx.memo.set(SLOTS, [...others, slot]);
  return slot;
}

export async function adoptSlots(ctx: Context): Promise<void> {
  for (const slot of slotsOf(ctx)) await ctx.parts.record(`swift:${pathOf(slot)}`, swiftSlot, pathOf(slot), slot);
}

/** The account's temporary-URL key. One is set only if there is none, because other programs' URLs depend on it. */
async function accountKey(ctx: Context): Promise<string> {
  const swift = ctx.cloud.service('swift');
  const read = async (): Promise<string | undefined> => {
    const { headers } = await swift.request('HEAD', '', { headers: NEWEST });
    return headers[ACCOUNT_KEY] ?? headers[`${ACCOUNT_KEY}-2`];
  };
  const present = await read();
  if (present) return present;
  await swift.request('POST', '', { headers: { [ACCOUNT_KEY]: ctx.random.hex(40) } });
  // Another process may have set a key at the same moment, and only the later of the two works.
  const stored = await read();
  if (!stored) throw new ResourceFailure("the object store keeps no key for this account's temporary URLs");
  return stored;
}

/** Tries a temporary URL's query as a guest would, without a token. A 404 means that the signature was accepted. */
async function isAccepted(ctx: Context, slot: Slot, query: string): Promise<boolean> {
  const options = { headers: { 'x-auth-token': '' } };
  try {
    await ignoreNotFound(ctx.cloud.service('swift').request('HEAD', `${pathOf(slot)}?${query}`, options));
    return true;
  } catch (error) {
    if (hasStatus(error, 401, 403)) return false;
    throw error;
  }
}

/**
 * Signs with the container's key where that works, so that the URL survives a change of the account's key. Ceph RGW
 * stores a container's key like any metadata, but accepts only the account's.
 */
export async function temporaryUrl(ctx: Context, slot: Slot, method: 'GET' | 'PUT'): Promise<string> {
  const url = (await ctx.cloud.service('swift').url()) + pathOf(slot);
  const path = decodeURIComponent(new URL(url).pathname).replace(/^.*?(?=\/v1\/)/, '');
  const signedWith = (key: string): string => {
    const signature = createHmac('sha256', key).update(`${method}\n${EXPIRY}\n${path}`).digest('hex');
    return `temp_url_sig=${signature}&temp_url_expires=${EXPIRY}`;
  };
  const containerKey = (await headContainer(ctx.cloud, slot.container))?.[CONTAINER_KEY];
  const works = containerKey !== undefined && (await isAccepted(ctx, slot, signedWith(containerKey)));
  return `${url}?${signedWith(works ? containerKey : await ctx.withLock('swift-key', () => accountKey(ctx)))}`;
}

export const keepsVersions = async (cloud: Cloud, { container }: Slot): Promise<boolean> =>
  (await headContainer(cloud, container))?.[VERSIONS] !== undefined;

function readObject(cloud: Cloud, slot: Slot): Promise<{ body?: string; headers: SwiftHeaders } | undefined> {
  return ignoreNotFound(cloud.service('swift').request<string>('GET', pathOf(slot), { text: true, headers: NEWEST }));
}

function parsed(text = ''): Json {
  try {
    return text.trim() === '' ? {} : JSON.parse(text);
  } catch {
    throw new ResourceFailure('Failed to parse JSON data in a signal');
  }
}

/** What guests have written to a slot, oldest first. `archived` caches the old versions between calls. */
export async function readSlot(cloud: Cloud, slot: Slot, archived = new Map<string, Json>()): Promise<Json[]> {
  // The object is read before the list, so that a write in between moves it to the list instead of hiding it.
  const latest = await readObject(cloud, slot);
  const names = slot.versioned ? await objectNames(cloud, slot.container, archiveOf(slot)) : [];
  for (const object of names.filter((name) => !archived.has(name))) {
    const version = await readObject(cloud, { ...slot, object });
    if (version) archived.set(object, parsed(version.body));
  }
  const timeOf = (name: string): number => Number.parseFloat(name.slice(archiveOf(slot).length));
  const isListed = names.some((name) => timeOf(name) === Number.parseFloat(latest?.headers['x-timestamp'] ?? ''));
  const earlier = [...archived].sort(([a], [b]) => timeOf(a) - timeOf(b)).map(([, payload]) => payload);
  return latest && !isListed ? [...earlier, parsed(latest.body)] : earlier;
}
