import type { JsonObject } from '../../runtime/json.ts';
import {
  bodyOf,
  type CloudState,
  collection,
  conflict,
  created,
  forbidden,
  notFound,
  type Reply,
  type Request,
  type Route,
  route,
} from '../kit/index.ts';
import { ownUser } from './assignments.ts';
import { entityView, keystoneList, notAuthorized, requireText } from './entity.ts';
import { rolesOn } from './grants.ts';
import {
  type ApplicationCredential,
  applicationCredentials,
  type Delegation,
  projects,
  roles,
  type Trust,
  trusts,
  users,
} from './tables.ts';
import { tokenOf } from './tokens.ts';

type RoleReference = { readonly id?: string; readonly name?: string };

function delegation(request: Request, projectId: string, input: JsonObject): Delegation {
  const { cloud, caller } = request;
  const held = rolesOn(cloud, caller.userId, projectId);
  const asked = Array.isArray(input.roles) && input.roles.length > 0 ? input.roles : tokenOf(request).roles;
  const role_ids = asked.map(({ id, name }: RoleReference) => {
    const role = held.find((candidate) => (id ? candidate.id === id : candidate.name === name));
    if (!role) throw notFound(`Could not find role: ${id ?? name}.`);
    return role.id;
  });
  const expires_at = input.expires_at ? String(input.expires_at) : null;
  return { id: cloud.random.hex(32), project_id: projectId, role_ids, expires_at };
}

function showDelegation(cloud: CloudState, { role_ids, ...rest }: Delegation): object {
  return { ...rest, roles: role_ids.flatMap((id) => roles(cloud).get(id) ?? []), secret: undefined };
}

function refuseApplicationCredential(request: Request): void {
  if (!tokenOf(request).application_credential_id) return;
  throw forbidden("Using method 'application_credential' is not allowed for managing trusts.");
}

const trustRoutes = collection<Trust>({
  noun: 'Trust',
  path: '/OS-TRUST/trusts',
  key: 'trust',
  table: trusts,
  visible: ({ caller }, trust) =>
    caller.admin || [trust.trustor_user_id, trust.trustee_user_id].includes(caller.userId),
  view: (request, trust) => entityView(request, '/OS-TRUST/trusts', showDelegation(request.cloud, trust)),
  page: (request, rows, view) => keystoneList(request, 'trusts', rows.map(view)),
  create(request, input) {
    const { cloud, caller } = request;
    refuseApplicationCredential(request);
    if (input.trustor_user_id !== caller.userId) throw notAuthorized('create_trust');
    if (trusts(cloud).get(tokenOf(request).trust_id ?? '')?.allow_redelegation === false) {
      throw forbidden('Redelegation is not allowed for this trust.');
    }
    return {
      ...delegation(request, projects(cloud).require(requireText(input, 'project_id')).id, input),
      trustor_user_id: caller.userId,
      trustee_user_id: users(cloud).require(requireText(input, 'trustee_user_id')).id,
      impersonation: input.impersonation === true,
      allow_redelegation: input.allow_redelegation === true,
    };
  },
  remove(request, { trustor_user_id }) {
    refuseApplicationCredential(request);
    if (!request.caller.admin && request.caller.userId !== trustor_user_id) throw notAuthorized('delete_trust');
  },
});

function refuseRestricted(request: Request): void {
  const used = applicationCredentials(request.cloud).get(tokenOf(request).application_credential_id ?? '');
  if (used?.unrestricted !== false) return;
  throw forbidden(
    "Using method 'application_credential' is not allowed for managing additional application credentials.",
  );
}

const showCredential = (request: Request, credential: ApplicationCredential): object =>
  entityView(
    request,
    `/users/${credential.user_id}/application_credentials`,
    showDelegation(request.cloud, credential),
  );

function createApplicationCredential(request: Request<'user'>): Reply {
  const { cloud, caller, params } = request;
  if (caller.userId !== params.user) throw forbidden('Cannot create an application credential for another user.');
  refuseRestricted(request);
  const input = bodyOf(request, 'application_credential');
  const name = requireText(input, 'name');
  if (
    applicationCredentials(cloud)
      .where('user_id', caller.userId)
      .some((other) => other.name === name)
  ) {
    throw conflict(
      `Conflict occurred attempting to store application_credential - Duplicate entry found with name ${name}.`,
    );
  }
  const credential = applicationCredentials(cloud).put({
    ...delegation(request, projects(cloud).require(caller.projectId).id, input),
    name,
    description: input.description ? String(input.description) : null,
    user_id: caller.userId,
    secret: input.secret ? String(input.secret) : cloud.random.hex(64),
    unrestricted: input.unrestricted === true,
  });
  return created({ application_credential: { ...showCredential(request, credential), secret: credential.secret } });
}

export const delegationRoutes: Route[] = [
  ...trustRoutes,
  route('createApplicationCredential', 'POST /users/:user/application_credentials', createApplicationCredential),
  ...collection<ApplicationCredential>({
    noun: 'ApplicationCredential',
    path: '/users/:user/application_credentials',
    key: 'application_credential',
    table: applicationCredentials,
    visible: (request, { user_id }) => user_id === ownUser(request, 'list_application_credentials'),
    view: showCredential,
    page: (request, rows, view) => keystoneList(request, 'application_credentials', rows.map(view)),
    remove: refuseRestricted,
  }),
];
