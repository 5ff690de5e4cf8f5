import {
  accepted,
  badRequest,
  bodyOf,
  notFound,
  ok,
  type Reply,
  type Request,
  type Route,
  route,
} from '../kit/index.ts';
import { type Instance, instances, type Named, readyInstance, type User } from './instances.ts';

// The databases and users inside an instance.

const accountOf = ({ name, host = '%' }: User): string => `${name}@${host}`;

/** Clients escape a dot twice, because Trove's router would take it for a format. */
const unescaped = (segment: string): string => segment.replaceAll('%2e', '.');

function change(request: Request<'id'>, changes: (instance: Instance) => Partial<Instance>): Reply {
  const instance = readyInstance(request);
  instances(request.cloud).update(instance.id, changes(instance));
  return accepted();
}

/** Replaces the request's user with the result, or deletes it if there is none. */
function changeUser(request: Request<'id' | 'user'>, changed: (user: User) => User | undefined): Reply {
  const account = unescaped(request.params.user);
  return change(request, ({ users }) => {
    if (!users.some((user) => accountOf(user) === account))
      throw notFound(`User ${account} cannot be found on the instance.`);
    return { users: users.flatMap((user) => (accountOf(user) === account ? (changed(user) ?? []) : user)) };
  });
}

function added<T>(present: readonly T[], given: unknown, keyOf: (item: T) => string): T[] {
  const duplicate = (given as T[]).find((item) => present.some((each) => keyOf(each) === keyOf(item)));
  if (duplicate) throw badRequest(`${keyOf(duplicate)} already exists.`);
  return [...present, ...(given as T[])];
}

function without(databases: readonly Named[], segment: string): Named[] {
  const left = databases.filter(({ name }) => name !== unescaped(segment));
  if (left.length === databases.length) throw notFound(`Database ${segment} cannot be found on the instance.`);
  return left;
}

export const contentRoutes: Route[] = [
  route('listDatabases', 'GET /instances/:id/databases', (request) =>
    ok({ databases: readyInstance(request).databases.map(({ name }) => ({ name })) }),
  ),
  route('createDatabases', 'POST /instances/:id/databases', (request) =>
    change(request, ({ databases }) => ({ databases: added(databases, request.body.databases, ({ name }) => name) })),
  ),
  route('deleteDatabase', 'DELETE /instances/:id/databases/:name', (request) =>
    change(request, ({ databases }) => ({ databases: without(databases, request.params.name) })),
  ),
  route('listUsers', 'GET /instances/:id/users', (request) =>
    ok({ users: readyInstance(request).users.map(({ password: _password, ...user }) => user) }),
  ),
  route('createUsers', 'POST /instances/:id/users', (request) =>
    change(request, ({ users }) => ({ users: added(users, request.body.users, accountOf) })),
  ),
  route('updateUser', 'PUT /instances/:id/users/:user', (request) =>
    changeUser(request, (user) => ({ ...user, ...bodyOf<Partial<User>>(request, 'user') })),
  ),
  route('deleteUser', 'DELETE /instances/:id/users/:user', (request) => changeUser(request, () => undefined)),
  route('grantAccess', 'PUT /instances/:id/users/:user/databases', (request) =>
    changeUser(request, (user) => ({
      ...user,
      databases: [...user.databases, ...(request.body.databases as Named[])],
    })),
  ),
  route('revokeAccess', 'DELETE /instances/:id/users/:user/databases/:name', (request) =>
    changeUser(request, (user) => ({ ...user, databases: without(user.databases, request.params.name) })),
  ),
];
