import { generateKeyPair } from 'node:crypto';
import { promisify } from 'node:util';
import { ignoreNotFound } from '../../openstack/errors.ts';
import { type KeyPair, NOVA, novaApi } from '../../openstack/nova.ts';
import { type Context, ResourceFailure } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { shownIn } from '../adopted.ts';
import { needsMicroversion } from './server-preflight.ts';

const properties = {
  name: prop.string({ required: true, constraints: [must.length(1, 255)], doc: 'Name of the key pair.' }),
  public_key: prop.string({ doc: 'The public key. Without it, a new pair is generated.' }),
  save_private_key: prop.boolean({ default: false, doc: 'Whether a generated private key is kept for `private_key`.' }),
  type: prop.string({ constraints: [must.oneOf('ssh', 'x509')], doc: 'The kind of key; by default ssh.' }),
  user: prop.string({
    refersTo: 'keystone.user',
    constraints: [must.be('keystone.user')],
    doc: 'The user who owns it, if not the caller. For administrators.',
  }),
};

type Properties = PropsOf<typeof properties>;
type Generated = { readonly publicKey?: string; readonly privateKey?: string };

const GENERATED = 'generated';

/** A field of OpenSSH's key format: its length, then its bytes, with a zero before what would read as negative. */
function sshField(bytes: Buffer): Buffer {
  const value = (bytes[0] as number) >= 0x80 ? Buffer.concat([Buffer.of(0), bytes]) : bytes;
  const length = Buffer.alloc(4);
  length.writeUInt32BE(value.length);
  return Buffer.concat([length, value]);
}

/** RSA, as Nova's own keys were: every guest takes it. */
async function generateSshKey(ctx: Context, keepPrivate: boolean): Promise<Generated> {
  const pair = await ctx.clock.during(promisify(generateKeyPair)('rsa', { modulusLength: 2048 }));
  const { e = '', n = '' } = pair.publicKey.export({ format: 'jwk' });
  const fields = [Buffer.from('ssh-rsa'), Buffer.from(e, 'base64url'), Buffer.from(n, 'base64url')];
  return {
    publicKey: `ssh-rsa ${Buffer.concat(fields.map(sshField)).toString('base64')}`,
    privateKey: keepPrivate ? pair.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString() : undefined,
  };
}

const generated = (ctx: Context): Generated => ctx.memo.get<Generated>(GENERATED) ?? {};

/** Only Nova makes certificates, and it shows their private key once. */
const isMadeByNova = ({ type, public_key }: Properties): boolean => type === 'x509' && !public_key;

export const keyPair = defineResource<typeof properties, KeyPair>({
  type: 'OS::Nova::KeyPair',
  doc: 'A public key that servers can be given for logging in.',
  service: 'nova',
  naturalKey: true,
  properties,
  attributes: {
    public_key: {
      type: 'string',
      doc: 'The public key.',
      get: async ({ ctx, properties: { public_key }, read }) =>
        public_key || generated(ctx).publicKey || (await read()).public_key,
    },
    private_key: {
      type: 'string',
      secret: true,
      doc: 'The generated private key, if `save_private_key` is set.',
      get: ({ ctx }) => generated(ctx).privateKey ?? '',
    },
  },

  preflight: async ({ cloud }, { type, user }) => [
    ...(type ? await needsMicroversion(cloud, NOVA.keyTypes, 'type', 'key types') : []),
    ...(user ? await needsMicroversion(cloud, NOVA.keysOfOtherUsers, 'user', "another user's key") : []),
  ],
  holds: ({ name }) => (name ? [`keypair:${name}`] : []),
  dataLoss: ({ public_key, save_private_key }) =>
    save_private_key && !public_key ? 'the generated private key is forgotten' : undefined,

  async recover(ctx, given) {
    const live = await novaApi(ctx.cloud).keyPair(given.name, given.user);
    const sent = given.public_key || generated(ctx).publicKey;
    return live && (isMadeByNova(given) || live.public_key.trim() === sent?.trim()) ? [given.name] : [];
  },

  async create(ctx, given) {
    const { name, type, user, save_private_key } = given;
    const generate = (): Promise<Generated> => ctx.memo.once(GENERATED, () => generateSshKey(ctx, save_private_key));
    const public_key = isMadeByNova(given) ? undefined : given.public_key || (await generate()).publicKey;
    const made = await novaApi(ctx.cloud).createKeyPair({ name, type, user_id: user, public_key });
    if (!public_key && save_private_key) await ctx.memo.set(GENERATED, { privateKey: made.private_key });
    return name;
  },

  async ready(ctx, given) {
    if (isMadeByNova(given) && given.save_private_key && !generated(ctx).privateKey) {
      throw new ResourceFailure("Nova's only copy of the private key was lost on its way", { worthRetrying: true });
    }
  },

  imported: ['private_key'],
  async adopt(ctx, _given, entry) {
    await ctx.memo.once(GENERATED, () => ({
      privateKey: ctx.memo.get<string>('private_key') ?? shownIn(entry, 'private_key'),
    }));
  },

  delete: (ctx, { user }) => ignoreNotFound(novaApi(ctx.cloud).deleteKeyPair(ctx.id, user)),
  read: (ctx, { user }) => novaApi(ctx.cloud).keyPair(ctx.id, user),
  observe: (live, { public_key }) => ({
    public_key: !public_key || live.public_key.trim() === public_key.trim() ? public_key : live.public_key,
  }),
});
