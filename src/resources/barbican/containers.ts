import { idInReference, secretsIn } from '../../openstack/barbican.ts';
import type { LeafType, Problem } from '../../provider/resource-type.ts';
import type { RestAttribute, RestObject } from '../../provider/rest/rest-resource.ts';
import { must, type Prop, prop } from '../../provider/schema-builders.ts';
import { storedResource } from './stored.ts';

const nameProp = prop.string({ doc: 'Name to show.' });
const mustBeSecret = [must.be('barbican.secret')];

const attributes: Record<string, RestAttribute<object, RestObject>> = {
  status: { type: 'string', doc: 'Its status in Barbican.' },
  container_ref: { type: 'string', doc: 'Its URL.' },
  secret_refs: { type: 'map', doc: "Each secret's URL, by name.", get: async ({ read }) => secretsIn(await read()) },
  consumers: { type: 'list', live: true, doc: 'Services that have registered their use of it.' },
};

function repeatedSecrets(references: readonly (string | undefined)[]): Problem[] {
  const known = references.filter((reference) => reference !== undefined);
  return new Set(known).size < known.length ? [{ message: 'a container may hold each secret only once' }] : [];
}

function hasExactlySecrets(
  live: RestObject,
  kind: string,
  wanted: readonly (readonly [string, string | undefined])[],
): boolean {
  const listed = (entries: typeof wanted): string =>
    String(entries.flatMap(([name, reference]) => (reference ? [`${name} ${idInReference(reference)}`] : [])).sort());
  return live.type === kind && listed(Object.entries(secretsIn(live))) === listed(wanted);
}

export const genericContainer = storedResource('container', {
  type: 'OS::Barbican::GenericContainer',
  doc: 'Any secrets, kept together under names.',
  properties: {
    name: nameProp,
    secrets: prop.listOf(
      prop.mapOf(
        {
          name: prop.string({ required: true, doc: 'What the secret is called here.' }),
          ref: prop.string({ required: true, constraints: mustBeSecret, doc: "The secret's URL." }),
        },
        { doc: 'One secret.' },
      ),
      { doc: 'What it holds.' },
    ),
  },
  attributes,
  api: {
    fields: {
      secrets: {
        wire: 'secret_refs',
        send: (secrets) => secrets.map(({ name, ref }) => ({ name, secret_ref: ref })),
        observe: (live) => Object.entries(secretsIn(live)).map(([name, ref]) => ({ name, ref })),
      },
    },
    body: (body) => ({ ...body, type: 'generic' }),
  },
  hasContent: (live, { secrets = [] }) =>
    hasExactlySecrets(
      live,
      'generic',
      secrets.map(({ name, ref }) => [name, ref]),
    ),
  validate: ({ secrets = [] }) => repeatedSecrets(secrets.map((each) => each?.ref)),
});

/** A container with fixed slots, each filled by the property `SLOT_ref`. */
function slottedContainer(type: string, doc: string, kind: string, slots: Record<string, string>): LeafType {
  const names = Object.keys(slots);
  const properties: Record<string, Prop<string | undefined>> = { name: nameProp };
  for (const slot of names) {
    properties[`${slot}_ref`] = prop.string({
      constraints: mustBeSecret,
      doc: `URL of the secret with ${slots[slot]}.`,
    });
  }
  return storedResource('container', {
    type,
    doc,
    properties,
    attributes,
    api: {
      body: (body) => ({
        name: body.name,
        type: kind,
        secret_refs: names.map((name) => ({ name, secret_ref: body[`${name}_ref`] })).filter((each) => each.secret_ref),
      }),
    },
    hasContent: (live, given) =>
      hasExactlySecrets(
        live,
        kind,
        names.map((slot) => [slot, given[`${slot}_ref`]]),
      ),
    validate: (given) => repeatedSecrets(names.map((slot) => given[`${slot}_ref`])),
  });
}

const privateKey = { private_key: 'the private key', private_key_passphrase: "the private key's passphrase" };

export const certificateContainer = slottedContainer(
  'OS::Barbican::CertificateContainer',
  'A certificate with its key and chain.',
  'certificate',
  { certificate: 'the certificate', intermediates: 'the chain', ...privateKey },
);

export const rsaContainer = slottedContainer('OS::Barbican::RSAContainer', 'An RSA key pair.', 'rsa', {
  public_key: 'the public key',
  ...privateKey,
});
