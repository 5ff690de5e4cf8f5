import { secretPayload } from '../../openstack/barbican.ts';
import { ignoreNotFound } from '../../openstack/errors.ts';
import type { Problem } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { storedResource } from './stored.ts';

const BINARY = 'application/octet-stream';

/** The properties that a secret and an order have in common. */
export const keyProps = {
  name: prop.string({ doc: 'Name to show.' }),
  algorithm: prop.string({ doc: 'Algorithm that the key is for, such as `aes` or `rsa`.' }),
  mode: prop.string({ doc: 'Mode of that algorithm, such as `cbc`.' }),
  expiration: prop.string({
    constraints: [must.be('expiration')],
    doc: 'Time, in ISO 8601, after which Barbican no longer gives it out.',
  }),
};

export const secret = storedResource('secret', {
  type: 'OS::Barbican::Secret',
  doc: 'A key, certificate or password that Barbican keeps. Its reference is a URL.',
  properties: {
    ...keyProps,
    bit_length: prop.integer({ constraints: [must.range(0)], doc: 'Length of the key.' }),
    payload: prop.string({ secret: true, doc: 'The content.' }),
    payload_content_type: prop.string({
      constraints: [must.oneOf('text/plain', BINARY)],
      doc: 'Whether the content is text or bytes. By default, text.',
    }),
    payload_content_encoding: prop.string({ constraints: [must.oneOf('base64')], doc: 'How bytes are written.' }),
    secret_type: prop.string({
      default: 'opaque',
      constraints: [must.oneOf('symmetric', 'public', 'private', 'certificate', 'passphrase', 'opaque')],
      doc: 'What kind of secret it is.',
    }),
  },
  attributes: {
    status: { type: 'string', doc: 'Its status in Barbican.' },
    decrypted_payload: {
      type: 'string',
      secret: true,
      live: true,
      doc: 'The content.',
      get: ({ ctx }) => secretPayload(ctx.cloud, ctx.id),
    },
  },
  api: {
    fields: { expiration: { observe: false }, bit_length: { send: (bits) => bits || undefined, observe: false } },
    body: (body) => ({ payload_content_type: body.payload === undefined ? undefined : 'text/plain', ...body }),
  },
  async hasContent(live, { payload, payload_content_encoding: encoding, ...given }, ctx) {
    const described = ['algorithm', 'mode', 'secret_type'] as const;
    if (described.some((field) => (live[field] ?? '') !== (given[field] ?? ''))) return false;
    const stored = await ignoreNotFound(secretPayload(ctx.cloud, live.secret_ref as string));
    const sent = payload && encoding ? Buffer.from(payload, 'base64').toString() : payload;
    return stored?.trim() === sent?.trim();
  },
  validate({ payload, payload_content_type: type, payload_content_encoding: encoding }, { has, known }) {
    const problems: Problem[] = [];
    const object = (property: string, message: string): number => problems.push({ path: [property], message });
    if (type && !payload && known('payload')) object('payload_content_type', 'payload_content_type needs a payload');
    if (type === BINARY && !has('payload_content_encoding')) {
      object('payload_content_type', `${BINARY} needs payload_content_encoding`);
    }
    if (encoding && type !== BINARY && known('payload_content_type')) {
      object('payload_content_encoding', `payload_content_encoding goes only with the payload_content_type ${BINARY}`);
    }
    if (encoding && payload && !isBase64(payload.replace(/\s/g, ''))) object('payload', 'the payload is not base64');
    return problems;
  },
  dataLoss: () => 'the secret, and access to whatever is encrypted with it',
});

const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
