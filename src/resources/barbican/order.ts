import { barbicanPath, secretPayload, secretsIn } from '../../openstack/barbican.ts';
import { ignoreNotFound } from '../../openstack/errors.ts';
import type { Context } from '../../provider/context.ts';
import { MARKER_KEY } from '../../provider/labels.ts';
import type { Problem } from '../../provider/resource-type.ts';
import { type Marker, type RestAttribute, type RestObject, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { keyProps } from './secret.ts';
import { barbicanApi } from './stored.ts';

const FOR_KEYS = ['algorithm', 'bit_length', 'mode', 'payload_content_type', 'expiration'];
const FOR_CERTIFICATES = ['request_type', 'subject_dn', 'source_container_ref', 'ca_id', 'profile', 'request_data'];
const PROPERTIES_BY_TYPE: Readonly<Record<string, readonly string[]>> = {
  key: FOR_KEYS,
  asymmetric: [...FOR_KEYS, 'pass_phrase'],
  certificate: FOR_CERTIFICATES,
};

const metaOf = (order: JsonObject): JsonObject => order.meta as JsonObject;

const inMeta: Marker = {
  mark: (body, marker) => ({ meta: { ...metaOf(body), [MARKER_KEY]: marker } }),
  hide(live) {
    const { [MARKER_KEY]: _marker, passphrase: _passphrase, ...meta } = metaOf(live) ?? {};
    return { meta };
  },
  query: () => ({ limit: 100 }),
  carries: (live, marker) => metaOf(live)?.[MARKER_KEY] === marker,
};

async function secretsOf(ctx: Context, { container_ref }: RestObject): Promise<Record<string, string>> {
  if (typeof container_ref !== 'string') return {};
  const path = barbicanPath('containers', container_ref);
  return secretsIn((await ignoreNotFound(ctx.cloud.service('barbican').get<RestObject>(path))) ?? {});
}

const content = (slot: string, doc: string): RestAttribute<object, RestObject> => ({
  type: 'string',
  doc,
  secret: slot === 'private_key',
  async get({ ctx, read }) {
    const reference = (await secretsOf(ctx, await read()))[slot];
    return reference && secretPayload(ctx.cloud, reference);
  },
});

export const order = restResource({
  type: 'OS::Barbican::Order',
  doc: 'Has Barbican generate a key, a key pair or a certificate. What it generated is deleted with it.',
  caveat:
    'Certificate orders need a certificate authority plug-in; their request was checked against the client library only. ' +
    "Under Barbican's older default policy, only a project's administrator may delete an order.",
  properties: {
    type: prop.string({
      required: true,
      constraints: [must.oneOf('key', 'asymmetric', 'certificate')],
      doc: 'What to generate.',
    }),
    ...keyProps,
    bit_length: prop.integer({ doc: 'Length of the key.' }),
    payload_content_type: prop.string({ doc: 'Media type of the key. By default, `application/octet-stream`.' }),
    pass_phrase: prop.string({ secret: true, doc: 'Protects the private key of a pair.' }),
    request_type: prop.string({
      constraints: [must.oneOf('stored-key', 'simple-cmc', 'custom')],
      doc: 'How a certificate is asked for.',
    }),
    subject_dn: prop.string({ doc: "The certificate's subject." }),
    source_container_ref: prop.string({
      constraints: [must.be('barbican.container')],
      doc: 'Container with the key pair to certify.',
    }),
    ca_id: prop.string({ doc: 'Authority to ask.' }),
    profile: prop.string({ doc: "That authority's certificate profile." }),
    request_data: prop.string({ doc: 'The signing request.' }),
  },
  attributes: {
    status: { type: 'string', doc: 'Its status in Barbican.' },
    order_ref: { type: 'string', doc: 'Its URL.' },
    secret_ref: { type: 'string', doc: 'URL of the generated key.' },
    container_ref: { type: 'string', doc: 'URL of the container with the generated pair or certificate.' },
    public_key: content('public_key', 'The generated public key.'),
    private_key: content('private_key', 'The generated private key.'),
    certificate: content('certificate', 'The issued certificate.'),
    intermediates: content('intermediates', "The certificate's chain."),
  },
  api: {
    ...barbicanApi('order'),
    marker: inMeta,
    fields: { pass_phrase: 'passphrase', source_container_ref: { wire: 'container_ref', observe: false } },
    body: ({ type, ...meta }) => ({
      type,
      meta: { payload_content_type: type === 'key' ? 'application/octet-stream' : undefined, ...meta },
    }),
  },
  validate({ type }, { has, known }) {
    const takes = PROPERTIES_BY_TYPE[type ?? ''];
    if (!takes) return [];
    const problems: Problem[] = [...FOR_KEYS, 'pass_phrase', ...FOR_CERTIFICATES]
      .filter((name) => has(name) && known(name) && !takes.includes(name))
      .map((name) => ({ path: [name], message: `an order of type ${type} takes no ${name}` }));
    if (type !== 'certificate' && !(has('algorithm') && has('bit_length'))) {
      problems.push({ path: ['type'], message: `an order of type ${type} needs algorithm and bit_length` });
    }
    if (has('profile') && !has('ca_id')) problems.push({ path: ['profile'], message: 'profile needs ca_id' });
    return problems;
  },
  dataLoss: () => 'the generated key, and access to whatever is encrypted with it',
  override: (rest) => ({
    // The order is deleted last, because it is the only record of the secrets that it generated.
    async delete(ctx, properties) {
      const live = await ctx.until(`order ${ctx.id} to finish`, async () => {
        const seen = await rest.read(ctx, properties);
        return seen?.status !== 'PENDING' && (seen ?? {});
      });
      const secrets = [live.secret_ref, ...Object.values(await secretsOf(ctx, live))];
      const remove = async (collection: 'secrets' | 'containers', reference: unknown): Promise<void> => {
        if (typeof reference !== 'string') return;
        await ignoreNotFound(ctx.cloud.service('barbican').delete(barbicanPath(collection, reference)));
      };
      for (const reference of secrets) await remove('secrets', reference);
      await remove('containers', live.container_ref);
      await rest.delete(ctx, properties);
    },
  }),
});
