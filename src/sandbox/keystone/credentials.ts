import { createHash } from 'node:crypto';
import { isSignedWith, type SignedRequest } from '../../runtime/ec2-signature.ts';
import { isJsonObject } from '../../runtime/json.ts';
import {
  bodyOf,
  type CloudState,
  collection,
  conflict,
  created,
  noContent,
  ok,
  type Reply,
  type Request,
  type Route,
  route,
  unauthorized,
} from '../kit/index.ts';
import { ownUser } from './assignments.ts';
import { scopeClaims } from './auth.ts';
import { entityView, invalid, keystoneList, notAuthorized, requireText } from './entity.ts';
import { type Credential, credentials, projects, users } from './tables.ts';
import { issueToken, tokenReply } from './tokens.ts';

function keysIn(blob: string): { access: string; secret: string } {
  try {
    const keys: unknown = JSON.parse(blob);
    if (isJsonObject(keys) && typeof keys.access === 'string')
      return { access: keys.access, secret: String(keys.secret) };
  } catch {
    // A blob that is not JSON is refused below, like any other that holds no keys.
  }
  throw invalid('blob', 'An ec2 credential holds its access and secret keys as JSON.');
}

const idOfAccessKey = (access: string): string => createHash('sha256').update(access).digest('hex');

function newCredential(cloud: CloudState, fields: Omit<Credential, 'id'>): Credential {
  users(cloud).require(fields.user_id);
  if (fields.type !== 'ec2') return { id: cloud.random.hex(32), ...fields };
  projects(cloud).require(String(fields.project_id));
  const id = idOfAccessKey(keysIn(fields.blob).access);
  if (credentials(cloud).get(id)) throw conflict('Conflict occurred attempting to store credential - Duplicate entry.');
  return { id, ...fields };
}

const showKeys = ({ user_id, project_id, blob }: Credential): object => ({
  ...keysIn(blob),
  user_id,
  tenant_id: project_id,
  trust_id: null,
});

function createKeys(request: Request<'user'>): Reply {
  const { cloud, body } = request;
  const user_id = ownUser(request, 'ec2_create_credential');
  const blob = JSON.stringify({ access: cloud.random.hex(32), secret: cloud.random.hex(32) });
  const credential = newCredential(cloud, { user_id, project_id: requireText(body, 'tenant_id'), type: 'ec2', blob });
  return created({ credential: showKeys(credentials(cloud).put(credential)) });
}

function findKeys(request: Request<'user' | 'access'>): Credential {
  const userId = ownUser(request, 'ec2_get_credential');
  return credentials(request.cloud).require(idOfAccessKey(request.params.access), ({ user_id }) => user_id === userId);
}

function signInWithKeys(request: Request): Reply {
  const { cloud, caller, body } = request;
  if (!caller.admin && !caller.roles.includes('service')) throw notAuthorized('ec2tokens_validate');
  const signed = bodyOf<SignedRequest>(request, 'ec2Credentials' in body ? 'ec2Credentials' : 'credentials');
  const credential = credentials(cloud).get(idOfAccessKey(String(signed.access)));
  if (!credential) throw unauthorized('EC2 access key not found.');
  if (!isSignedWith(keysIn(credential.blob).secret, signed)) throw unauthorized('Invalid EC2 signature.');
  if (!users(cloud).require(credential.user_id).enabled) throw unauthorized();
  const proof = { user_id: credential.user_id, methods: ['ec2credential'] };
  const claims = scopeClaims(cloud, proof, { project: { id: String(credential.project_id) } });
  return tokenReply(request, issueToken(cloud, claims), 200);
}

export const credentialRoutes: Route[] = [
  ...collection<Credential>({
    noun: 'Credential',
    path: '/credentials',
    key: 'credential',
    table: credentials,
    indexed: ['user_id'],
    visible: ({ caller }, { user_id }) => caller.admin || caller.userId === user_id,
    view: (request, credential) => entityView(request, '/credentials', credential),
    page: (request, rows, view) => keystoneList(request, 'credentials', rows.map(view)),
    create({ cloud, caller }, input) {
      const user_id = requireText(input, 'user_id');
      if (!caller.admin && caller.userId !== user_id) throw notAuthorized('create_credential');
      const project_id = input.project_id ? String(input.project_id) : null;
      const blob = requireText(input, 'blob', 65_535);
      return newCredential(cloud, { user_id, project_id, type: requireText(input, 'type'), blob });
    },
  }),
  route('createEc2Credential', 'POST /users/:user/credentials/OS-EC2', createKeys),
  route('listEc2Credentials', 'GET /users/:user/credentials/OS-EC2', (request) => {
    const owned = credentials(request.cloud).where('user_id', ownUser(request, 'ec2_list_credentials'));
    return ok(keystoneList(request, 'credentials', owned.filter(({ type }) => type === 'ec2').map(showKeys)));
  }),
  route('getEc2Credential', 'GET /users/:user/credentials/OS-EC2/:access', (request) =>
    ok({ credential: showKeys(findKeys(request)) }),
  ),
  route('deleteEc2Credential', 'DELETE /users/:user/credentials/OS-EC2/:access', (request) => {
    credentials(request.cloud).delete(findKeys(request).id);
    return noContent;
  }),
  route('issueEc2Token', 'POST /ec2tokens', signInWithKeys),
];
