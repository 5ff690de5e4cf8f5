import { createHash } from 'node:crypto';
import {
  ACCOUNTS,
  badRequest,
  bodyOf,
  type CloudState,
  conflict,
  ok,
  type Reply,
  type Request,
  requireAdmin,
  route,
} from '../kit/index.ts';
import { invalidField } from '../kit/nova-cinder.ts';
import { checkQuota } from './quotas.ts';
import { type KeyPair, keyPairs } from './tables.ts';

type Input = {
  readonly name?: string;
  readonly public_key?: string;
  readonly type?: string;
  readonly user_id?: string;
};

function ownerOf(request: Request, named: string | null | undefined = request.query.get('user_id')): string {
  if (!named || !request.atLeast('2.10')) return request.caller.userId;
  if (named !== request.caller.userId) requireAdmin(request, 'os-keypairs');
  return named;
}

const view = ({ name, public_key, fingerprint, type, user_id }: KeyPair): object => ({
  name,
  public_key,
  fingerprint,
  type,
  user_id,
});

/** Random text that looks like a key pair. Nothing in the sandbox needs a real key. */
function fakeKeyPair(cloud: CloudState, type: string): { public_key: string; private_key: string } {
  const material = (): string => Buffer.from(cloud.random.hex(96), 'hex').toString('base64');
  const armoured = (label: string): string => `-----BEGIN ${label}-----\n${material()}\n-----END ${label}-----\n`;
  return {
    public_key: type === 'x509' ? armoured('CERTIFICATE') : `ssh-rsa ${material()} Generated-by-Nova`,
    // Nova returns a certificate's private key as PKCS #12 in base 64.
    private_key: type === 'x509' ? `MII${material()}` : armoured('PRIVATE KEY'),
  };
}

const fingerprintOf = (publicKey: string): string =>
  createHash('sha256')
    .update(publicKey)
    .digest('hex')
    .slice(0, 32)
    .replace(/..(?!$)/g, '$&:');

export function declareKeyPairs(cloud: CloudState): void {
  const { userId: user_id, projectId: project_id } = ACCOUNTS.demo;
  for (const name of cloud.faults.settings.keyPairs ?? []) {
    const id = `${user_id}/${name}`;
    if (keyPairs(cloud).get(id)) continue;
    const { public_key } = fakeKeyPair(cloud, 'ssh');
    keyPairs(cloud).put({
      id,
      project_id,
      user_id,
      name,
      type: 'ssh',
      public_key,
      fingerprint: fingerprintOf(public_key),
    });
  }
}

function create(request: Request): Reply {
  const { cloud, caller } = request;
  const { name = '', type = 'ssh', user_id: named, public_key: given } = bodyOf<Input>(request, 'keypair');
  const user_id = ownerOf(request, named ?? null);
  const pattern = request.atLeast('2.92') ? /^[\w @.-]{1,255}$/ : /^[\w -]{1,255}$/;
  if (!pattern.test(name) || name.trim() !== name)
    throw invalidField('name', `Value: ${name}. '${name}' does not match '${pattern.source}'`);
  if (given === undefined && request.atLeast('2.92'))
    throw invalidField('keypair', "'public_key' is a required property");
  const { public_key, private_key } =
    given === undefined ? fakeKeyPair(cloud, type) : { public_key: given, private_key: undefined };
  if (!(type === 'x509' ? /^-----BEGIN CERTIFICATE/ : /^(ssh|ecdsa|sk)-\S+ +\S/).test(public_key)) {
    throw badRequest('Keypair data is invalid: failed to generate fingerprint');
  }
  const id = `${user_id}/${name}`;
  if (keyPairs(cloud).get(id)) throw conflict(`Key pair '${name}' already exists.`);
  checkQuota(cloud, caller.projectId, { key_pairs: 1 });
  const fingerprint = fingerprintOf(public_key);
  const pair = keyPairs(cloud).put({ id, project_id: caller.projectId, user_id, name, type, public_key, fingerprint });
  return { status: request.atLeast('2.2') ? 201 : 200, body: { keypair: { ...view(pair), private_key } } };
}

const pairOf = (request: Request<'name'>): KeyPair =>
  keyPairs(request.cloud).require(`${ownerOf(request)}/${request.params.name}`);

export const keyPairRoutes = [
  route('listKeyPairs', 'GET /os-keypairs', (request) =>
    ok({
      keypairs: keyPairs(request.cloud)
        .where('user_id', ownerOf(request))
        .map((pair) => ({ keypair: view(pair) })),
    }),
  ),
  route('getKeyPair', 'GET /os-keypairs/:name', (request) => ok({ keypair: view(pairOf(request)) })),
  route('createKeyPair', 'POST /os-keypairs', create),
  route('deleteKeyPair', 'DELETE /os-keypairs/:name', (request) => {
    keyPairs(request.cloud).delete(pairOf(request).id);
    return { status: request.atLeast('2.2') ? 204 : 202 };
  }),
];
