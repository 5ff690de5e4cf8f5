import { ignoreNotFound } from '../../openstack/errors.ts';
import { type ObjectContext, pending } from '../../provider/context.ts';
import type { Change } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { isBusy, TROVE } from './common.ts';
import type { Database, InstanceProperties, User } from './instance-schema.ts';

// The databases and users inside an instance. Its guest carries changes out after Trove has accepted them.

type LiveUser = {
  readonly name: string;
  readonly host?: string;
  readonly databases?: readonly { readonly name: string }[];
};
type Contents = Pick<InstanceProperties, 'databases' | 'users'>;

/** Trove's router reads a dot in a name as the start of a format. */
const segment = (name: string): string => encodeURIComponent(name).replaceAll('.', '%252e');

const accountOf = ({ name, host = '%' }: Pick<LiveUser, 'name' | 'host'>): string => `${name}@${host}`;
const grantsOf = ({ databases = [] }: LiveUser): string[] => databases.map(({ name }) => name);

export const wireUser = (user: User): JsonObject => ({ ...user, databases: user.databases.map((name) => ({ name })) });

const list = <T>(ctx: ObjectContext, kind: 'databases' | 'users'): Promise<T[]> =>
  ctx.cloud.service(TROVE).list<T>(`/instances/${ctx.id}/${kind}`, kind);

const databaseNames = async (ctx: ObjectContext): Promise<string[]> =>
  (await list<Database>(ctx, 'databases')).map(({ name }) => name);

const liveUsers = async (ctx: ObjectContext): Promise<Map<string, LiveUser>> =>
  new Map((await list<LiveUser>(ctx, 'users')).map((user) => [accountOf(user), user]));

function send(ctx: ObjectContext, method: 'POST' | 'PUT' | 'DELETE', path: string, body?: object): Promise<unknown> {
  const request = (): Promise<unknown> =>
    ctx.cloud.service(TROVE).request(method, `/instances/${ctx.id}${path}`, { body });
  return ctx.retry(`instance ${ctx.id} to accept a change`, isBusy, () =>
    method === 'DELETE' ? ignoreNotFound(request()) : request(),
  );
}

function awaitNames(
  ctx: ObjectContext,
  noun: string,
  read: () => Promise<string[]>,
  wanted: string[],
  unwanted: string[],
): Promise<true> {
  return ctx.until(`the ${noun} of instance ${ctx.id} to change`, async () => {
    const present = await read();
    const left = [
      ...wanted.filter((name) => !present.includes(name)),
      ...unwanted.filter((name) => present.includes(name)),
    ];
    return left.length === 0 || pending(`not yet done: ${left.join(', ')}`);
  });
}

async function updateDatabases(
  ctx: ObjectContext,
  { databases }: Contents,
  earlier: readonly Contents[],
): Promise<void> {
  const [present, wanted] = [await databaseNames(ctx), databases.map(({ name }) => name)];
  const missing = databases.filter(({ name }) => !present.includes(name));
  const wasOwn = (name: string): boolean => earlier.some((each) => each.databases.some((old) => old.name === name));
  const dropped = present.filter((name) => wasOwn(name) && !wanted.includes(name));
  if (missing.length > 0) await send(ctx, 'POST', '/databases', { databases: missing });
  for (const name of dropped) await send(ctx, 'DELETE', `/databases/${segment(name)}`);
  await awaitNames(ctx, 'databases', () => databaseNames(ctx), wanted, dropped);
}

async function updateUser(ctx: ObjectContext, user: User, live: LiveUser, earlier: readonly User[]): Promise<void> {
  const path = `/users/${segment(accountOf(user))}`;
  const passwords = earlier.filter((old) => accountOf(old) === accountOf(user)).map(({ password }) => password);
  if (passwords.length === 0 || passwords.some((password) => password !== user.password))
    await send(ctx, 'PUT', path, { user: { password: user.password } });
  const granted = user.databases.filter((name) => !grantsOf(live).includes(name)).map((name) => ({ name }));
  if (granted.length > 0) await send(ctx, 'PUT', `${path}/databases`, { databases: granted });
  for (const name of grantsOf(live))
    if (!user.databases.includes(name)) await send(ctx, 'DELETE', `${path}/databases/${segment(name)}`);
}

async function updateUsers(ctx: ObjectContext, { users }: Contents, earlier: readonly Contents[]): Promise<void> {
  const [present, wanted, old] = [await liveUsers(ctx), users.map(accountOf), earlier.flatMap((each) => each.users)];
  const dropped = [...new Set(old.map(accountOf))].filter(
    (account) => present.has(account) && !wanted.includes(account),
  );
  for (const account of dropped) await send(ctx, 'DELETE', `/users/${segment(account)}`);
  for (const user of users) {
    const live = present.get(accountOf(user));
    await (live ? updateUser(ctx, user, live, old) : send(ctx, 'POST', '/users', { users: [wireUser(user)] }));
  }
  await awaitNames(ctx, 'users', async () => [...(await liveUsers(ctx)).keys()], wanted, dropped);
}

export async function updateContents(
  ctx: ObjectContext,
  { before, after, changed, attempted }: Change<InstanceProperties>,
): Promise<void> {
  if (changed.has('databases')) await updateDatabases(ctx, after, [before, ...attempted]);
  if (changed.has('users')) await updateUsers(ctx, after, [before, ...attempted]);
}

/** The template's databases and users, as far as they exist. Passwords cannot be read. */
export async function observeContents(ctx: ObjectContext, { databases, users }: Contents): Promise<Contents> {
  const names = databases.length > 0 ? await databaseNames(ctx) : [];
  const present = users.length > 0 ? await liveUsers(ctx) : new Map<string, LiveUser>();
  return {
    databases: databases.filter(({ name }) => names.includes(name)),
    users: users.flatMap((user) => {
      const live = present.get(accountOf(user));
      if (!live) return [];
      const isSame = String(grantsOf(live).toSorted()) === String([...new Set(user.databases)].sort());
      return isSame ? user : { ...user, databases: grantsOf(live) };
    }),
  };
}
