import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import type { HttpMethod } from '../../runtime/transport.ts';
import type { CloudState, ServiceAddress } from './cloud-state.ts';
import { badRequest, type ErrorFormat, forbidden } from './http-error.ts';
import type { Row } from './table.ts';

export interface Caller {
  readonly userId: string;
  /** Empty for a token that is not scoped to a project. */
  readonly projectId: string;
  readonly roles: readonly string[];
  readonly admin: boolean;
}

export interface Request<Param extends string = never> {
  readonly cloud: CloudState;
  /** On an `open` route without a valid token, the ids are empty and there are no roles. */
  readonly caller: Caller;
  readonly method: HttpMethod;
  readonly url: URL;
  /** The service's versioned root, for links. */
  readonly root: string;
  readonly params: Readonly<Record<Param, string>>;
  readonly query: URLSearchParams;
  readonly headers: Readonly<Record<string, string>>;
  /** Empty unless a JSON object was sent. */
  readonly body: JsonObject;
  readonly text: string;
  /** Whether the request's microversion is this one or later. */
  atLeast(microversion: string): boolean;
}

export interface Reply {
  readonly status: number;
  /** Sent as JSON; a string is sent as it is. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
}

export const ok = (body: unknown): Reply => ({ status: 200, body });
export const created = (body?: unknown): Reply => ({ status: 201, body });
export const accepted = (body?: unknown): Reply => ({ status: 202, body });
export const noContent: Reply = { status: 204 };

export interface RouteOptions {
  /** Needs no token. */
  readonly open?: boolean;
  /** 403 for all but administrators. */
  readonly admin?: boolean;
  /** Picks this route only for bodies with this key, so that each action on one path has its own name. */
  readonly action?: string;
  /** The body is the user's data, so it need not be JSON. */
  readonly raw?: boolean;
}

export interface Route extends RouteOptions {
  /** Without the service: `detachVolume` is logged and matched by faults as `nova.detachVolume`. */
  readonly name: string;
  readonly method: HttpMethod;
  readonly path: string;
  readonly handle: (request: Request<string>) => Reply;
}

type ParamsOf<Path> = Path extends `${string}/${':' | '*'}${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamsOf<`/${Tail}`>
    : Rest
  : never;

/** `route('getServer', 'GET /servers/:id', ...)`. `*name` takes the rest of the path. Fixed segments win over `:id`. */
export function route<Line extends `${HttpMethod} /${string}`>(
  name: string,
  line: Line,
  handle: (request: Request<ParamsOf<Line>>) => Reply,
  options: RouteOptions = {},
): Route {
  const [method, path] = line.split(' ') as [HttpMethod, string];
  return { name, method, path, handle: handle as Route['handle'], ...options };
}

/** One service, served under `<base URL>/<name>`. */
export interface SandboxService extends ServiceAddress {
  /** `header` is the service's word in `OpenStack-API-Version`. `max` is Zed's, and `current` that of `release: current`. */
  readonly microversions?: {
    readonly header: string;
    readonly min: string;
    readonly max: string;
    readonly current?: string;
  };
  /** The quotas that it enforces, without its own name: `instances`. */
  readonly quotas?: readonly string[];
  /** The real service sends no `x-openstack-request-id`. */
  readonly withoutRequestIds?: boolean;
  readonly errors: ErrorFormat;
  readonly routes: readonly Route[];
  /** Replaces the usual version documents. `url` is the service's, without the root. */
  discover?(url: string, versioned: boolean): Reply;
  /** Creates the objects that a new cloud starts with. Services are seeded in the order of `SERVICES`. */
  seed?(cloud: CloudState): void;
  /** Creates the objects that the settings declare, where they are missing. It runs whenever the settings change. */
  declare?(cloud: CloudState): void;
}

/** Whether the record is the caller's project's, or the caller is an administrator. */
export const owns = (caller: Caller, row: Row): boolean => caller.admin || row.project_id === caller.projectId;

export function requireAdmin({ caller }: Request, action: string): void {
  if (!caller.admin) throw forbidden(`Policy doesn't allow ${action} to be performed.`, 'PolicyNotAuthorized');
}

/** The object under `key` in the body. `T` is not checked: the handler validates what the real service validates. */
export function bodyOf<T = JsonObject>({ body }: Request, key: string): T {
  const member = body[key];
  if (!isJsonObject(member)) throw badRequest(`The request body must hold an object named '${key}'.`);
  return member as T;
}
