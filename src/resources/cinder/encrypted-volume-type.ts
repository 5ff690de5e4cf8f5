import { ignoreNotFound } from '../../openstack/errors.ts';
import type { Context } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';

const properties = {
  volume_type: prop.string({
    required: true,
    refersTo: 'cinder.vtype',
    constraints: [must.be('cinder.vtype')],
    doc: 'The type whose volumes are encrypted.',
  }),
  provider: prop.string({ required: true, updatable: true, doc: 'The encryption format, such as `luks`.' }),
  control_location: prop.string({
    updatable: true,
    default: 'front-end',
    constraints: [must.oneOf('front-end', 'back-end')],
    doc: 'Whether Nova (front-end) or Cinder (back-end) does the encrypting.',
  }),
  cipher: prop.string({
    updatable: true,
    constraints: [must.oneOf('aes-xts-plain64', 'aes-cbc-essiv')],
    doc: 'The cipher and its mode.',
  }),
  key_size: prop.integer({ updatable: true, doc: 'Size of the key in bits.' }),
};

const encryptionPath = (typeId: string): string => `/types/${typeId}/encryption`;

function requestBody({ provider, control_location, cipher, key_size }: PropsOf<typeof properties>): JsonObject {
  return { encryption: { provider, control_location, cipher: cipher ?? null, key_size: key_size ?? null } };
}

/** A type without encryption answers with an empty object. */
async function readEncryption(ctx: Context, typeId: string): Promise<JsonObject | undefined> {
  const live = await ignoreNotFound(ctx.cloud.service('cinder').get<JsonObject>(encryptionPath(typeId)));
  return live?.provider ? live : undefined;
}

export const encryptedVolumeType = defineResource<typeof properties, JsonObject>({
  type: 'OS::Cinder::EncryptedVolumeType',
  doc: "Encrypts a volume type's volumes. It has the type's id. For administrators.",
  service: 'cinder',
  naturalKey: true,
  properties,
  ordering: { holds: ({ volume_type }) => (volume_type ? [`encryption-of:${volume_type}`] : []) },
  recover: async (ctx, { volume_type }) => ((await readEncryption(ctx, volume_type)) ? [volume_type] : []),

  async create(ctx, given) {
    await ctx.cloud.service('cinder').post(encryptionPath(given.volume_type), requestBody(given));
    return given.volume_type;
  },

  async update(ctx, { after }) {
    await ctx.cloud.service('cinder').put(`${encryptionPath(ctx.id)}/provider`, requestBody(after));
  },

  delete: (ctx) => ignoreNotFound(ctx.cloud.service('cinder').delete(`${encryptionPath(ctx.id)}/provider`)),
  read: (ctx) => readEncryption(ctx, ctx.id),
  observe: ({ provider, control_location, cipher, key_size }) => ({ provider, control_location, cipher, key_size }),
});
