import { ignoreNotFound, isConflict } from '../../openstack/errors.ts';
import { glanceApi, type Image } from '../../openstack/glance.ts';
import { type Context, type ObjectContext, pending, ResourceFailure } from '../../provider/context.ts';
import { labelOn } from '../../provider/labels.ts';
import type { Draft, Problem } from '../../provider/resource-type.ts';
import { markerUuid } from '../../provider/rest/markers.ts';
import { inTags, restResource } from '../../provider/rest/rest-resource.ts';
import { applySettings, customProperties, relabelImage, wireValue } from './image-settings.ts';
import { properties, type WebImage } from './web-image-schema.ts';

const AMAZON_FORMATS = ['ami', 'ari', 'aki'];
const HAS_DATA = ['active', 'deactivated'];
const IMPORT_ACCEPTED = 'import-accepted';

const idFor = (ctx: Context, { id }: WebImage): string => id ?? markerUuid(ctx.marker);

function validate({ container_format, disk_format, members, visibility }: Draft<WebImage>): Problem[] {
  const problems: Problem[] = [];
  if (AMAZON_FORMATS.includes(container_format ?? '') && disk_format && disk_format !== container_format) {
    problems.push({
      message: `a container of format ${container_format} needs a disk of that format`,
      path: ['disk_format'],
    });
  }
  if (members?.length && visibility && visibility !== 'shared') {
    problems.push({ message: 'only an image whose visibility is shared can have members', path: ['members'] });
  }
  return problems;
}

async function importData(
  ctx: ObjectContext,
  location: string,
  read: () => Promise<Image | undefined>,
): Promise<Image> {
  const glance = glanceApi(ctx.cloud);
  return ctx.until(`Glance to download image ${ctx.id}`, async () => {
    const image = await read();
    if (!image) throw new ResourceFailure(`image ${ctx.id} has disappeared`);
    if (HAS_DATA.includes(image.status)) return image;
    const isLocked = Boolean(image.os_glance_importing_to_stores || image.os_glance_import_task);
    // Glance adds this property when an import starts. On failure it lists the stores, if they have names.
    const wasTried = Object.hasOwn(image, 'os_glance_failed_import') || ctx.memo.get(IMPORT_ACCEPTED) !== undefined;
    const hasFailed = Boolean(image.os_glance_failed_import) || image.status === 'killed';
    if (hasFailed || (image.status === 'queued' && wasTried)) {
      // A task that fails before it starts to download leaves the image locked.
      const reason = await glance.importFailure(ctx.id);
      if (hasFailed || reason !== undefined || !isLocked) {
        throw new ResourceFailure(
          `Glance could not import image ${ctx.id} from ${location}${reason ? `: ${reason}` : ''}`,
        );
      }
    } else if (image.status === 'queued' && !isLocked) {
      try {
        await glance.importFrom(ctx.id, location);
        await ctx.memo.set(IMPORT_ACCEPTED, true);
      } catch (error) {
        // An earlier request of ours has arrived late.
        if (!isConflict(error)) throw error;
      }
    }
    return pending(`it is ${image.status}`);
  });
}

function observeExtras(live: Image, { extra_properties }: WebImage): object {
  const present = Object.entries(extra_properties).filter(
    ([name, value]) => value === null || Object.hasOwn(live, name),
  );
  return Object.fromEntries(
    present.map(([name, value]) => [
      name,
      value === null || live[name] === wireValue(name, value) ? value : live[name],
    ]),
  );
}

const nullableField = (name: string): { observe(live: Image): unknown } => ({ observe: (live) => live[name] ?? null });

export const webImage = restResource<typeof properties, Image>({
  type: 'OS::Glance::WebImage',
  doc: 'An image whose data Glance downloads from a URL.',
  caveat: "The download follows Glance's API reference and has run only against the sandbox.",
  properties,
  api: {
    service: 'glance',
    path: '/images',
    noun: 'image',
    marker: inTags,
    generatesName: false,
    deletesAtOnce: true,
    status: { ready: HAS_DATA, failed: ['killed'], gone: ['deleted', 'pending_delete'] },
    fields: {
      ...Object.fromEntries(
        ['architecture', 'os_distro', 'os_version', 'kernel_id', 'ramdisk_id'].map((name) => [
          name,
          nullableField(name),
        ]),
      ),
      tags: { send: (tags) => [...new Set(tags.map(String))] },
      location: false,
      active: false,
      members: false,
      extra_properties: false,
    },
    // It is protected only once it has its data, so that a failed download can be cleaned up.
    body: (body, { ctx, properties }) => ({
      ...body,
      ...Object.fromEntries(customProperties(properties)),
      id: idFor(ctx, properties),
      protected: false,
    }),
  },
  validate,
  relabel: relabelImage,
  readLabel: async (ctx) => labelOn((await ignoreNotFound(glanceApi(ctx.cloud).get(ctx.id))) ?? {}),
  dataLoss: () => "the image's data is deleted",
  async recover(ctx, properties) {
    const image = await ignoreNotFound(glanceApi(ctx.cloud).get(idFor(ctx, properties)));
    return image?.tags.includes(ctx.marker) ? [image.id] : [];
  },
  override: (rest) => ({
    async ready(ctx, properties) {
      const image = await importData(ctx, properties.location, () => rest.read(ctx, properties));
      await applySettings(ctx, image, properties);
    },
    async update(ctx, { before, after, attempted }) {
      await applySettings(ctx, await rest.settled(ctx, after), after, [before, ...attempted]);
    },
    async observe(live, properties, ctx) {
      const { members = [] } = properties;
      const present =
        members.length > 0 && live.visibility === 'shared' ? await glanceApi(ctx.cloud).members(ctx.id) : [];
      return {
        ...(await rest.observe(live, properties, ctx)),
        active: live.status === 'active',
        members: members.filter((member) => present.includes(member)),
        extra_properties: observeExtras(live, properties),
      };
    },
  }),
});
