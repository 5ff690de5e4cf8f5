import { NOVA, novaApi, type Server } from '../../../openstack/nova.ts';
import { type Context, type ObjectContext, pending } from '../../../provider/context.ts';
import {
  type FoundLabel,
  isOwnText,
  isTakenOver,
  type Label,
  labelIn,
  labelOn,
  labelText,
  MARKER_KEY,
  relabelledText,
} from '../../../provider/labels.ts';
import { omitKeys, sameTextMap, type TextMap, textMap } from '../../text-map.ts';
import { whenAccepted } from './conflicts.ts';
import type { ServerProperties } from './schema.ts';
import { MOST_TAGS } from './validation.ts';

/** The guest's host name is derived from the server's name, and must fit in 64 characters together with a domain. */
const LONGEST_NAME = 53;
const LONGEST_TAG = 60;

export function serverName(ctx: Context, { name }: ServerProperties): string {
  const generated = ctx.physicalName;
  if (name) return name;
  const characters = [...generated];
  if (characters.length <= LONGEST_NAME) return generated;
  return [...characters.slice(0, 2), '-', ...characters.slice(3 - LONGEST_NAME)].join('');
}

/** A tag is the only marker that Nova can search by. Metadata is used if Nova is too old or the user needs all 50 tags. */
async function marksByTag(ctx: Context, { tags = [] }: ServerProperties): Promise<boolean> {
  return tags.length < MOST_TAGS && novaApi(ctx.cloud).supports(NOVA.tagsAtBoot);
}

/** The fields of a create request that carry the marker (tags or metadata) and the label (the description). */
export async function markedLabels(
  ctx: Context,
  properties: ServerProperties,
): Promise<{ metadata: TextMap; tags?: readonly string[]; description?: string }> {
  const metadata = textMap(properties.metadata);
  return (await marksByTag(ctx, properties))
    ? { metadata, tags: [...new Set(properties.tags), ctx.marker], description: ctx.label && labelText(ctx.label) }
    : { metadata: { ...metadata, [MARKER_KEY]: ctx.marker } };
}

export function recoverServers(ctx: Context, properties: ServerProperties): Promise<string[]> {
  const nova = novaApi(ctx.cloud);
  return ctx.until('Nova to list all its servers', async () => {
    const listed = await nova.servers((await marksByTag(ctx, properties)) ? { tags: ctx.marker } : {});
    const ours = listed.filter(
      ({ tags, metadata }) => tags?.includes(ctx.marker) || metadata[MARKER_KEY] === ctx.marker,
    );
    const unreachable = ours.length === 0 ? await nova.unreachableServers() : [];
    if (unreachable.length > 0) return pending(`a cell is down, and server ${unreachable[0]} in it may be ours`);
    return ours.map(({ id }) => id);
  });
}

export async function relabelServer(ctx: ObjectContext, _properties: unknown, label: Label | undefined): Promise<void> {
  const nova = novaApi(ctx.cloud);
  const server = await nova.server(ctx.id);
  if (!server || isTakenOver(server, ctx.label, label) || !(await nova.supports(NOVA.descriptions))) return;
  const before = server.description ?? '';
  const description = relabelledText(before, label);
  if (description !== before) await nova.setDescription(ctx.id, description || null);
  if (!server.tags) return;
  // Nova fills the description in with the name for clients that use an old microversion. A tag then takes the label.
  const others = server.tags.filter((tag) => (label ? !labelIn(tag) : !isOwnText(tag)));
  const needsTag = label && !labelIn(description) && others.length < MOST_TAGS;
  const tags = needsTag ? [...others, labelText(label, LONGEST_TAG)] : others;
  if (!sameTags(tags, server.tags)) await nova.setTags(ctx.id, tags);
}

export const withoutMarkers = (server: Server): Server => ({
  ...server,
  metadata: omitKeys(server.metadata, MARKER_KEY),
  tags: server.tags?.filter((tag) => !isOwnText(tag)),
  description: isOwnText(server.description) ? null : server.description,
});

export const sameTags = (a: readonly string[] = [], b: readonly string[] = []): boolean =>
  a.every((tag) => b.includes(tag)) && b.every((tag) => a.includes(tag));

/** Returns the server with its new tags. */
export async function setTags(ctx: ObjectContext, server: Server, wanted: readonly string[] = []): Promise<Server> {
  if (sameTags(wanted, withoutMarkers(server).tags)) return server;
  const tags = [...new Set([...wanted, ...(server.tags ?? []).filter(isOwnText)])].slice(0, MOST_TAGS);
  await whenAccepted(ctx, 'tagging', () => novaApi(ctx.cloud).setTags(ctx.id, tags));
  return { ...server, tags };
}

export async function setMetadata(ctx: ObjectContext, server: Server, properties: ServerProperties): Promise<Server> {
  const marker = server.metadata[MARKER_KEY];
  const metadata = { ...textMap(properties.metadata), ...(marker && { [MARKER_KEY]: marker }) };
  if (sameTextMap(metadata, server.metadata)) return server;
  await whenAccepted(ctx, 'new metadata for', () => novaApi(ctx.cloud).setMetadata(ctx.id, metadata));
  return { ...server, metadata };
}

export async function setName(ctx: ObjectContext, server: Server, properties: ServerProperties): Promise<Server> {
  const name = serverName(ctx, properties);
  if (name !== server.name) await whenAccepted(ctx, 'renaming', () => novaApi(ctx.cloud).rename(ctx.id, name));
  return { ...server, name };
}

export async function readServerLabel(ctx: ObjectContext): Promise<FoundLabel | undefined> {
  return labelOn((await novaApi(ctx.cloud).server(ctx.id)) ?? {});
}
