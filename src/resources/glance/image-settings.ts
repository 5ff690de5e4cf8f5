import { ignoreNotFound } from '../../openstack/errors.ts';
import { glanceApi, type Image, type ImagePatch } from '../../openstack/glance.ts';
import type { ObjectContext } from '../../provider/context.ts';
import { isTakenOver, type Label } from '../../provider/labels.ts';
import { inLabelledTags, inTags } from '../../provider/rest/rest-resource.ts';
import type { Json } from '../../runtime/json.ts';
import type { WebImage } from './web-image-schema.ts';

/** Glance's own fields among those that `extra_properties` may set; custom properties are always text. */
const TYPED_FIELDS = ['os_hidden', 'protected', 'min_disk', 'min_ram'];

export const wireValue = (name: string, value: Json | undefined): Json =>
  typeof value === 'string' || TYPED_FIELDS.includes(name) ? (value ?? null) : JSON.stringify(value);

/** The custom properties that the image should have. */
export function customProperties(image: WebImage): Map<string, Json> {
  const { architecture, os_distro, os_version, kernel_id, ramdisk_id, extra_properties } = image;
  const all = [
    ...Object.entries({ architecture, os_distro, os_version, kernel_id, ramdisk_id }),
    ...Object.entries(extra_properties),
  ];
  return new Map(all.flatMap(([name, value]) => (value == null ? [] : [[name, wireValue(name, value)]])));
}

const sameSet = (a: readonly string[], b: readonly string[]): boolean =>
  a.every((item) => b.includes(item)) && b.every((item) => a.includes(item));

function patchFor(ctx: ObjectContext, live: Image, wanted: WebImage, earlier: readonly WebImage[]): ImagePatch[] {
  const { visibility, owner = live.owner ?? null } = wanted;
  const tags = wanted.tags?.map(String) ?? [];
  const fields = new Map([
    ...Object.entries({ visibility, owner, protected: wanted.protected }),
    ...customProperties(wanted),
  ]);
  const patch = [...fields].flatMap(([name, value]): ImagePatch[] => (live[name] === value ? [] : [{ name, value }]));
  for (const name of new Set(earlier.flatMap((old) => [...customProperties(old).keys()]))) {
    if (fields.has(name) || !Object.hasOwn(live, name)) continue;
    if (name === 'os_hidden') patch.push({ name, value: false });
    else if (!TYPED_FIELDS.includes(name)) patch.push({ name });
  }
  return sameSet(live.tags, tags)
    ? patch
    : [...patch, { name: 'tags', value: inTags.mark({ tags }, ctx.marker, ctx.label).tags }];
}

export async function relabelImage(ctx: ObjectContext, _image: WebImage, label: Label | undefined): Promise<void> {
  const glance = glanceApi(ctx.cloud);
  const live = await ignoreNotFound(glance.get(ctx.id));
  if (!live || isTakenOver(live, ctx.label, label)) return;
  const { tags } = inLabelledTags.relabel?.(live, label) ?? {};
  if (tags) await glance.patch(ctx.id, [{ name: 'tags', value: tags }]);
}

/** Applies the wanted settings to an imported image. `earlier` are the properties that it may have now. */
export async function applySettings(
  ctx: ObjectContext,
  live: Image,
  wanted: WebImage,
  earlier: readonly WebImage[] = [],
): Promise<void> {
  const glance = glanceApi(ctx.cloud);
  const { members = [], active } = wanted;
  // Members can be changed only while the image is shared, so they are removed before the patch and added after it.
  const leaving = new Set(earlier.flatMap((old) => old.members ?? []).filter((member) => !members.includes(member)));
  for (const member of live.visibility === 'shared' ? leaving : [])
    await ignoreNotFound(glance.removeMember(ctx.id, member));
  const patch = patchFor(ctx, live, wanted, earlier);
  if (patch.length > 0) await glance.patch(ctx.id, patch);
  const present = members.length > 0 ? await glance.members(ctx.id) : [];
  for (const member of new Set(members)) if (!present.includes(member)) await glance.addMember(ctx.id, member);
  if (active !== (live.status === 'active')) await glance.setActive(ctx.id, active);
}
