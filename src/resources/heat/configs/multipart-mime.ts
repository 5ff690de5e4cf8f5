import { posix } from 'node:path';
import { looksLikeId } from '../../../openstack/find.ts';
import { type Context, ResourceFailure } from '../../../provider/context.ts';
import { defineResource } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { toPlain } from '../../../template/value/plain.ts';
import { hasSecret } from '../../../template/value/value.ts';
import { joinMultipart, type MimePart, splitMultipart } from '../../mime.ts';
import { configGroup, holdsSecret, storedConfig } from './stored-config.ts';

const partFields = {
  config: prop.exact(prop.string({ required: true, doc: 'The id of a software config, or the text itself.' })),
  filename: prop.string({ doc: 'Name of the part.' }),
  subtype: prop.string({ doc: 'What follows `text/`. By default the file name without its extension, or `plain`.' }),
  type: prop.string({
    default: 'text',
    constraints: [must.oneOf('text', 'multipart')],
    doc: 'With `multipart`, the config is itself a multipart message, and its parts are taken over.',
  }),
};

const properties = {
  parts: prop.listOf(prop.mapOf(partFields, { doc: 'One part.' }), { default: [], doc: 'The parts, in order.' }),
  group: configGroup,
};

async function partsOf(
  ctx: Context,
  { config, filename, subtype, type }: PropsOf<typeof partFields>,
): Promise<MimePart[]> {
  const given = toPlain(config) as string;
  const content = (looksLikeId(given) ? await ctx.host.configs.get(given) : undefined)?.config ?? given;
  if (typeof content !== 'string') throw new ResourceFailure(`config ${given} is structured, but a part must be text`);
  if (type === 'text') {
    const stem = filename?.slice(0, filename.length - posix.extname(filename).length);
    return [{ content, filename: filename || undefined, subtype: subtype || stem || 'plain' }];
  }
  const inner = splitMultipart(content);
  if (!inner) ctx.note('A part of type multipart is not a multipart message, and is left out');
  return (inner ?? []).map((part) => ({ ...part, filename: part.filename || undefined }));
}

export const multipartMime = defineResource({
  type: 'OS::Heat::MultipartMime',
  doc: 'Joins several configs into one MIME message, which cloud-init takes apart again.',
  properties,
  ...storedConfig(async (ctx, { parts, group }: PropsOf<typeof properties>) => ({
    group,
    config: joinMultipart((await Promise.all(parts.map((part) => partsOf(ctx, part)))).flat()),
    secret: parts.some(({ config }) => hasSecret(config) || holdsSecret(ctx, toPlain(config) as string)),
  })),
});
