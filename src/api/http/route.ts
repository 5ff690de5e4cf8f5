import type { FastifyRequest } from 'fastify';
import type { Stacks } from '../../app/stacks.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Value } from '../../template/value/value.ts';
import type { Principal, RouteRule } from '../auth/policy.ts';
import type { Links } from '../heat/links.ts';
import type { Services } from '../services.ts';
import type { Fields, ValuesOf } from './fields.ts';

type Params<Path extends string> = Path extends `${string}/:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | Params<`/${Tail}`>
    : Rest
  : never;

/** What every handler is given. The caller has been authenticated, and the policy has let them through. */
export interface Call {
  readonly services: Services;
  readonly principal: Principal;
  readonly stacks: Stacks;
  readonly links: Links;
  readonly request: FastifyRequest;
}

export interface RouteCall<Path extends string, Query extends Fields, Body extends Fields> extends Call {
  readonly params: Readonly<Record<Params<Path>, string>>;
  readonly query: ValuesOf<Query>;
  readonly body: ValuesOf<Body>;
  /** The whole parsed body. */
  readonly payload: Value | undefined;
  setHeader(name: string, value: string): void;
}

/** One operation of Heat's API. Its declaration reads the request, applies the policy and writes the OpenAPI entry. */
export interface Route<Path extends string = string, Query extends Fields = Fields, Body extends Fields = Fields> {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Below `/v1/:project`. */
  readonly path: Path;
  readonly rule: RouteRule;
  readonly summary: string;
  readonly query?: Query;
  /** The members of a JSON object. With none declared, any JSON is taken, as `payload`. */
  readonly body?: Body;
  /** Refuse query or body members that are not declared, with this message. */
  readonly strict?: string;
  /** The request is costly: its body may be large, and only a few run at once for each project. */
  readonly heavy?: boolean;
  /** It changes nothing before its last large read, so the main thread may try it. Default: true for a GET. */
  readonly repeatable?: boolean;
  /** It evaluates a stack's template, which can be slow. Default: true if the path names a stack. */
  readonly namesStack?: boolean;
  /** Default: 200. */
  readonly status?: number;
  readonly reply?: JsonObject;
  /** The result is written as JSON, an `Exact` with its number forms. */
  handle(call: RouteCall<Path, Query, Body>): Promise<unknown>;
}

type None = Record<never, never>;

export function route<Path extends string, Query extends Fields = None, Body extends Fields = None>(
  definition: Route<Path, Query, Body>,
): Route {
  return definition as unknown as Route;
}
