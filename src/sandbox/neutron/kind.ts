import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  type Caller,
  type CloudState,
  collection,
  conflict,
  created,
  defineTransition,
  exceedsQuota,
  HttpError,
  ok,
  owns,
  type Request,
  type Route,
  route,
  type TableOf,
  timestamp,
} from '../kit/index.ts';
import { type Attributes, checkBody, converted, listOf, notAuthorized, text } from './attributes.ts';
import { type Owned, rbacPolicies, type Standard } from './tables.ts';

/** The caller and the cloud of an operation. A `Request` satisfies this type. */
export interface Call {
  readonly cloud: CloudState;
  readonly caller: Caller;
  readonly params?: Readonly<Record<string, string>>;
}

/** The call that another service makes, with an administrator's rights, on a project's behalf. */
export const onBehalfOf = (cloud: CloudState, projectId: string): Call => ({
  cloud,
  caller: { userId: '', projectId, roles: ['admin'], admin: true },
});

/** `Extra` are attributes of requests that are not stored as they come. */
export interface KindSpec<T extends Owned, Extra> {
  readonly noun: string;
  readonly path: `/${string}`;
  readonly key: string;
  readonly listKey?: string;
  readonly table: TableOf<T>;
  readonly attributes: Attributes;
  /** The object has no tags, revision number or timestamps. */
  readonly bare?: boolean;
  readonly indexed?: readonly (keyof T & string)[];
  readonly admin?: 'writes';
  /** The object counts against the quota named `key`. */
  readonly counted?: boolean;
  /** Stored fields that replies leave out. */
  readonly hidden?: readonly string[];
  visible?(call: Call, row: T): boolean;
  /** Fields that are worked out for each reply. */
  view?(call: Call, row: T): object;
  /** Validates a new record and fills in its remaining fields. */
  create?(call: Call, draft: T & Extra): T;
  update?(call: Call, before: T, changes: Partial<T & Extra>): Partial<T>;
  /** Runs once the record is stored. */
  saved?(cloud: CloudState, row: T): void;
  /** The error to answer a delete with, if the object is in use. */
  inUse?(cloud: CloudState, row: T): HttpError | undefined;
  /** Removes the records that are deleted together with the object. */
  cleanUp?(cloud: CloudState, row: T): void;
}

/** One kind of Neutron object: its routes, and the same operations for other parts of the sandbox. */
export interface Kind<T> {
  readonly routes: readonly Route[];
  find(call: Call, id: string): T;
  view(call: Call, row: T): object;
  /** `id` is for the objects that the settings declare. Requests cannot choose one. */
  create(call: Call, body: JsonObject, id?: string): T;
  update(call: Call, id: string, body: JsonObject): T;
  /** Deletes the object even if it is in use. */
  destroy(cloud: CloudState, id: string): void;
}

/** Whether an RBAC policy opens the object to the caller's project. */
export const isGranted = ({ cloud, caller }: Call, id: string, action = 'access_as_shared'): boolean =>
  rbacPolicies(cloud)
    .where('object_id', id)
    .some((policy) => policy.action === action && ['*', caller.projectId].includes(policy.target_tenant));

export const ownedOrShared = (call: Call, row: Owned & { readonly shared?: boolean }): boolean =>
  owns(call.caller, row) || row.shared === true || isGranted(call, row.id);

/** Stores changes as a new revision. */
export function revise<T extends Owned>(cloud: CloudState, table: TableOf<T>, id: string, changes: Partial<T> = {}): T {
  const { revision_number: revision } = table(cloud).require(id) as Partial<Standard>;
  const stamp = revision === undefined ? {} : { revision_number: revision + 1, updated_at: timestamp(cloud) };
  return table(cloud).update(id, { ...changes, ...stamp });
}

function ownerOf({ caller }: Call, requested: unknown): string {
  if (requested === undefined || requested === caller.projectId) return caller.projectId;
  if (caller.admin) return String(requested);
  throw badRequest("Specifying 'project_id' or 'tenant_id' other than the authenticated project requires admin rights");
}

function checkRevision({ headers }: Request, row: Owned): void {
  const wanted = /revision_number=(\d+)/.exec(headers['if-match'] ?? '')?.[1];
  const current = (row as Standard).revision_number;
  if (wanted === undefined || Number(wanted) === current) return;
  throw new HttpError(
    412,
    `Constrained to ${wanted}, but current revision is ${current}`,
    'RevisionNumberConstraintFailed',
  );
}

export function defineKind<T extends Owned, Extra = unknown>(spec: KindSpec<T, Extra>): Kind<T> {
  const { noun, path, key, table, attributes, listKey = `${key}s` } = spec;
  const visible = spec.visible ?? ((call: Call, row: T): boolean => owns(call.caller, row));
  const find = (call: Call, id: string): T => table(call.cloud).require(id, (row) => visible(call, row));

  function view(call: Call, row: T): object {
    const shown: Record<string, unknown> = { ...(row as object), tenant_id: row.project_id, ...spec.view?.(call, row) };
    for (const field of spec.hidden ?? []) shown[field] = undefined;
    return shown;
  }

  function requireOwner({ caller }: Call, row: T, verb: string): void {
    if (!owns(caller, row)) throw notAuthorized(`${verb}_${key}`);
  }

  function create(call: Call, { tenant_id, project_id, ...body }: JsonObject, id?: string): T {
    const { cloud, caller } = call;
    const owner = ownerOf(call, project_id ?? tenant_id);
    const checked = checkBody(attributes, body, { verb: 'create', resource: key, caller });
    if (
      spec.counted &&
      owner !== '' &&
      exceedsQuota(cloud, owner, `neutron.${key}`, () => table(cloud).count('project_id', owner) + 1)
    )
      throw conflict(`Quota exceeded for resources: ['${key}'].`, 'OverQuota');
    const now = timestamp(cloud);
    const standard = spec.bare ? {} : { tags: [], revision_number: 1, created_at: now, updated_at: now };
    const draft = { id: id ?? cloud.random.uuid(), project_id: owner, ...checked, ...standard } as unknown as T & Extra;
    const row = table(cloud).put(spec.create?.(call, draft) ?? draft);
    spec.saved?.(cloud, row);
    return table(cloud).require(row.id);
  }

  function update(call: Call, id: string, body: JsonObject): T {
    const before = find(call, id);
    requireOwner(call, before, 'update');
    const given = checkBody(attributes, body, { verb: 'update', resource: key, caller: call.caller }) as Partial<
      T & Extra
    >;
    const row = revise(call.cloud, table, id, spec.update?.(call, before, given) ?? (given as Partial<T>));
    spec.saved?.(call.cloud, row);
    return table(call.cloud).require(id);
  }

  function destroy(cloud: CloudState, id: string): void {
    const row = table(cloud).get(id);
    if (!row) return;
    table(cloud).delete(id);
    spec.cleanUp?.(cloud, row);
    for (const policy of rbacPolicies(cloud).where('object_id', id)) rbacPolicies(cloud).delete(policy.id);
  }

  const finishDelete = defineTransition<string>(`neutron.finishDelete${noun}`, (cloud, id) => {
    const row = table(cloud).get(id);
    if (row && !spec.inUse?.(cloud, row)) destroy(cloud, id);
  });

  function remove(request: Request<string>, row: T): 'later' {
    const { cloud } = request;
    requireOwner(request, row, 'delete');
    const refusal = spec.inUse?.(cloud, row);
    if (refusal) throw refusal;
    const lingering = cloud.faults.take('linger-delete', row);
    if (lingering) finishDelete(cloud, lingering.by, row.id);
    else destroy(cloud, row.id);
    return 'later';
  }

  const createMany = route(
    `create${noun}Batch`,
    `POST ${path}`,
    (request) => {
      const bodies = converted(listKey, (list) => (Array.isArray(list) ? list : undefined), request.body[listKey]);
      return created({ [listKey]: (bodies as JsonObject[]).map((body) => view(request, create(request, body))) });
    },
    { action: listKey, admin: spec.admin !== undefined },
  );

  const setTags = route(`tag${noun}`, `PUT ${path}/:id/tags`, (request: Request<string>) => {
    const row = find(request, request.params.id as string);
    requireOwner(request, row, 'update');
    const tags = converted('tags', listOf(text), request.body.tags);
    revise(request.cloud, table, row.id, { tags } as unknown as Partial<T>);
    return ok({ tags });
  });

  const routes = collection<T>({
    noun,
    path,
    key,
    listKey,
    table,
    visible,
    view,
    create,
    remove,
    indexed: spec.indexed,
    admin: spec.admin,
    update(request, row, body) {
      checkRevision(request, row);
      return update(request, row.id, body);
    },
  });
  return { routes: [createMany, ...routes, ...(spec.bare ? [] : [setTags])], find, view, create, update, destroy };
}
