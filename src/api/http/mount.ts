import { STATUS_CODES } from 'node:http';
import type { FastifyInstance, FastifyReply, FastifyRequest, FastifySchema } from 'fastify';
import { jsonText } from '../../app/json-text.ts';
import { CredentialError } from '../../openstack/errors.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import { fromPlain } from '../../template/value/plain.ts';
import type { Value } from '../../template/value/value.ts';
import { admit } from '../auth/admit.ts';
import { rulesOf } from '../auth/policy.ts';
import { Links } from '../heat/links.ts';
import type { Services } from '../services.ts';
import { badRequest } from './api-error.ts';
import { parseBody, readText } from './body.ts';
import { type Fields, readFields, schemaOf, unknownFields, type ValuesOf } from './fields.ts';
import { originOf } from './origin.ts';
import type { Call, Route } from './route.ts';
import { ERROR } from './shapes.ts';

const SMALL_BODY_BYTES = 1024 * 1024;

/** Sends exactly `application/json`: Heat's clients ignore the body under any other type, even one with a charset. */
export function sendJson(reply: FastifyReply, status: number, body: unknown): FastifyReply {
  if (status === 204) return reply.code(status).send();
  return reply
    .code(status)
    .header('content-type', 'application/json')
    .send(Buffer.from(jsonText(body ?? null)));
}

/**
 * A parameter with an empty value counts as absent. Unless it takes a list, its last value counts: python-heatclient
 * repeats its query when it follows a redirect.
 */
function queryOf(request: FastifyRequest, fields: Fields = {}): Map<string, Value> {
  const given = Object.entries(request.query as JsonObject).filter(([, value]) => value !== '');
  const chosen = (name: string, value: Json): Json =>
    Array.isArray(value) && !fields[name]?.repeatable ? value.at(-1) : value;
  return new Map(given.map(([name, value]) => [name, fromPlain(chosen(name, value ?? null))]));
}

function membersOf(payload: Value | undefined, fields: Fields): ReadonlyMap<string, Value> {
  if (payload?.kind === 'map') return payload.entries;
  if (payload === undefined || payload.kind === 'null' || Object.keys(fields).length === 0) return new Map();
  throw badRequest('The request body must be a JSON object.');
}

function read(fields: Fields | undefined, given: ReadonlyMap<string, Value>, strict?: string): ValuesOf<Fields> {
  if (!fields) return {};
  const unknown = strict ? unknownFields(fields, given) : [];
  if (unknown.length > 0) throw badRequest(`${strict} ${unknown.join(', ')}`);
  return readFields(fields, given);
}

async function answer(route: Route, call: Call, text: string | undefined, reply: FastifyReply): Promise<FastifyReply> {
  const { request, services } = call;
  const payload = text === undefined ? undefined : parseBody(text, services.limits);
  const result = await route.handle({
    ...call,
    params: request.params as Record<string, string>,
    query: read(route.query, queryOf(request, route.query), route.strict),
    body: read(route.body, membersOf(payload, route.body ?? {}), route.strict),
    payload,
    setHeader: (name, value) => void reply.header(name, value),
  });
  return sendJson(reply, route.status ?? 200, result);
}

function describe({ summary, rule, query, body, status = 200, reply = { type: 'null' } }: Route): FastifySchema {
  const rules = rulesOf(rule);
  return {
    summary,
    description: `Policy rule: ${rules.map((name) => `\`${name}\``).join(' or ')}.`,
    tags: rules[0].split(':', 1),
    ...(query && { querystring: schemaOf(query) }),
    ...(body && { body: schemaOf(body) }),
    response: {
      [status]: { description: STATUS_CODES[status], ...reply },
      default: { description: 'An error', ...ERROR },
    },
  };
}

async function serve(
  services: Services,
  route: Route,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply> {
  const { settings, scheduler, authenticator } = services;
  const { principal, stacks } = await admit(services, request, route.rule);
  const call = { services, principal, stacks, request, links: new Links(originOf(request, settings)) };
  const maxBytes = route.heavy ? settings.max_request_bytes : SMALL_BODY_BYTES;
  return scheduler.run({
    request,
    reply,
    principal,
    heavy: route.heavy ?? false,
    // Validation has its own queue: planning a remote stack sends a validation to this server, and would deadlock.
    queue: route.rule === 'stacks:validate_template' ? 'validation' : undefined,
    repeatable: route.repeatable ?? route.method === 'GET',
    namesStack: (route.namesStack ?? route.path.includes('/:stack')) && principal.accessLevel !== 'guest',
    readBody: async () => route.body && readText(request.raw, maxBytes),
    answer: (text) =>
      answer(route, call, text, reply).catch(async (error: unknown) => {
        // The cloud may have rejected a token that is still in the cache. The caller then has to sign in again.
        if (error instanceof CredentialError) await authenticator.authenticate(request.headers, { fresh: true });
        throw error;
      }),
  });
}

/** Serves routes below `base`. Nothing of a body is read before its sender has been admitted. */
export function mountRoutes(
  app: FastifyInstance,
  services: Services,
  routes: readonly Route[],
  base = '/v1/:project',
): void {
  for (const route of routes) {
    app.route({
      method: route.method,
      url: base + route.path,
      schema: describe(route),
      handler: (request, reply) => serve(services, route, request, reply),
    });
  }
}
