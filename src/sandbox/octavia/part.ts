import type { JsonObject } from '../../runtime/json.ts';
import {
  type Attributes,
  badRequest,
  type CloudState,
  collection,
  exceedsQuota,
  forbidden,
  type HttpError,
  owns,
  type Request,
  type Route,
  refuseUnknown,
  type TableOf,
  timestamp,
  withDefaults,
} from '../kit/index.ts';
import { beginBuild, beginChange } from './provisioning.ts';
import type { Part } from './tables.ts';

export interface PartKind {
  readonly noun: string;
  readonly path: `/${string}`;
  readonly key: string;
  readonly table: TableOf<Part>;
  /** The attributes that only a create may set. */
  readonly fixed: Attributes;
  /** The attributes that an update may set too. Null restores the default. */
  readonly changeable: Attributes;
  /** Finds a new object's parent. Only a load balancer has none. */
  parent?(request: Request<string>, input: JsonObject): Part;
  /** Validates a record and returns it as it is stored. `before` is present for an update. */
  check?(request: Request<string>, part: Part, before?: Part): Part;
  /** The fields that are worked out from other records. */
  links?(cloud: CloudState, part: Part): JsonObject;
  /** Validates a delete, and returns the load balancer states in which it is accepted. */
  checkDelete?(request: Request<string>, part: Part): readonly string[] | undefined;
}

export const invalidOption = (value: unknown, option: string): HttpError =>
  badRequest(`${value} is not a valid option for ${option}`);

export const invalid = (detail: string): HttpError => badRequest(`Validation failure: ${detail}`);

/** Octavia answers 403, not 404, for another project's object. */
export function findPart({ cloud, caller }: Request<string>, table: TableOf<Part>, id: unknown): Part {
  const part = table(cloud).require(String(id));
  if (!owns(caller, part)) throw forbidden('Policy does not allow this request to be performed.');
  return part;
}

export function partRoutes(kind: PartKind): Route[] {
  const { noun, key, table, check = (_request, part) => part } = kind;
  const changeable = { admin_state_up: true, tags: [], ...kind.changeable };
  const attributes = { ...kind.fixed, ...changeable };

  function create(request: Request<string>, input: JsonObject): Part {
    const { cloud, caller } = request;
    refuseUnknown(key, input, [...Object.keys(attributes), 'project_id']);
    const fields = withDefaults(input, attributes);
    const parent = kind.parent?.(request, fields);
    const id = cloud.random.uuid();
    const project_id = parent?.project_id ?? String(input.project_id ?? caller.projectId);
    if (!owns(caller, { id, project_id })) throw forbidden('Policy does not allow this request to be performed.');
    if (exceedsQuota(cloud, project_id, table(cloud).spec.kind, () => table(cloud).count('project_id', project_id) + 1))
      throw forbidden(`Quota has been met for resources: ${noun}`);
    if (parent) beginChange(cloud, parent.balancer);
    else beginBuild(cloud, id);
    const place = { id, project_id, balancer: parent?.balancer ?? id, parent: parent?.id ?? null };
    const state = { provisioning_status: 'PENDING_CREATE', operating_status: 'OFFLINE' };
    return check(request, { ...fields, ...place, ...state, created_at: now(cloud), updated_at: null });
  }

  return collection<Part>({
    noun,
    path: kind.path,
    key,
    table,
    indexed: ['tags'],
    visible: (request, part) =>
      owns(request.caller, part) &&
      (request.params.parent === undefined || kind.parent?.(request, part).id === part.parent),
    view({ cloud }, part) {
      const { balancer: _balancer, parent: _parent, loadbalancer_id: _top, pool_id: _pool, ...shown } = part;
      return { ...shown, tenant_id: part.project_id, ...kind.links?.(cloud, part) };
    },
    create,
    update(request, before, input) {
      refuseUnknown(key, input, Object.keys(changeable));
      beginChange(request.cloud, before.balancer);
      const changed = withDefaults({ ...before, ...input }, changeable);
      const state = { provisioning_status: 'PENDING_UPDATE', updated_at: now(request.cloud) };
      return check(request, { ...before, ...changed, ...state }, before);
    },
    remove(request, part) {
      beginChange(request.cloud, part.balancer, kind.checkDelete?.(request, part));
      table(request.cloud).update(part.id, { provisioning_status: 'PENDING_DELETE' });
      return 'later';
    },
  });
}

const now = (cloud: CloudState): string => timestamp(cloud).slice(0, -1);
