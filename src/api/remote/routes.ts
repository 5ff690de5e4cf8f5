import type { FastifyInstance } from 'fastify';
import * as v from 'valibot';
import { Refusal } from '../../app/errors.ts';
import type { Proposal } from '../../app/stacks.ts';
import { DamagedRecordError } from '../../app/state.ts';
import { badRequest } from '../http/api-error.ts';
import { required, text, type ValuesOf } from '../http/fields.ts';
import { mountRoutes } from '../http/mount.ts';
import { type Call, type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';
import { decode, encode } from './encoding.ts';
import { failureOf } from './failures.ts';
import { METHODS, type Method, usesGet } from './methods.ts';
import { BASE_PATH, type MethodName, type Outcome, type SentProposal } from './protocol.ts';
import { servedStacks } from './served-stacks.ts';

const REQUEST = {
  args: required(text("The method's arguments, as a JSON list.")),
  region: text('The region that the user has chosen, if any.'),
};

/** An unknown member is refused, so that a server never ignores an option of a newer client. */
function schemaOf(argument: unknown): v.GenericSchema {
  if ('~standard' in Object(argument)) return argument as v.GenericSchema;
  return v.optional(v.strictObject(argument as v.ObjectEntries), {});
}

function readArguments(
  name: string,
  schemas: readonly v.GenericSchema[],
  json: string,
  { limits }: Services,
): unknown[] {
  let args: unknown;
  try {
    // A level of a template value is two here: the value, and its items or entries.
    args = decode(JSON.parse(json), 2 * limits.valueDepth + 8);
  } catch {
    throw badRequest(`The arguments of ${name} are malformed, or nested too deeply.`);
  }
  const { issues, output } = v.safeParse(v.strictTuple(schemas), args, { abortEarly: true });
  if (!issues) return output;
  // Valibot's own message would quote the value, which may be a secret.
  const place = v.getDotPath(issues[0]) ?? 'one';
  throw badRequest(`The server does not accept argument ${place} of ${name}. It may be older than this client.`);
}

async function checkRegion({ principal }: Call, wanted: string | undefined): Promise<void> {
  const { region } = await principal.caller.cloud.identity();
  if (!wanted || !region || wanted === region) return;
  throw new Refusal('invalid', `This server keeps the stacks of region ${region}, not those of ${wanted}.`);
}

async function toSent({ apply: _, save, ...shown }: Proposal): Promise<SentProposal> {
  return { ...shown, saved: await save() };
}

function routeOf(name: MethodName, method: Method): Route {
  const { kind, rule, args, heavy = kind === 'plan' } = method;
  const schemas = args.map(schemaOf);
  const answer = async (call: Call, request: ValuesOf<typeof REQUEST>): Promise<Outcome> => {
    try {
      await checkRegion(call, request.region);
      const perform = servedStacks(call)[name] as (...args: unknown[]) => Promise<unknown>;
      const result = await perform(...readArguments(name, schemas, request.args, call.services));
      return { ok: true, result: kind === 'plan' ? await toSent(result as Proposal) : result };
    } catch (error) {
      // Unlike an unavailable database, a damaged record is not worth asking for again.
      if (error instanceof DamagedRecordError)
        return { ok: false, failure: { name: 'ServerError', message: error.message } };
      const failure = failureOf(error);
      if (!failure) throw error;
      return { ok: false, failure };
    }
  };
  const namesStack = !['list', 'count', 'nextEvents'].includes(name);
  const common = { path: `/${name}`, rule, summary: `Call ${name}`, heavy, namesStack };
  return usesGet(method)
    ? route({ ...common, method: 'GET', query: REQUEST, handle: (call) => answer(call, call.query).then(encode) })
    : route({ ...common, method: 'POST', body: REQUEST, handle: (call) => answer(call, call.body).then(encode) });
}

/** The routes of `brazier --server`. They are not part of Heat's API, so the OpenAPI document leaves them out. */
export async function mountRemoteRoutes(app: FastifyInstance, services: Services): Promise<void> {
  const routes = Object.entries(METHODS).map(([name, method]) => routeOf(name as MethodName, method));
  await app.register(async (scope) => {
    scope.addHook('onRoute', (options) => {
      options.schema = { hide: true };
    });
    scope.addHook('onRequest', async (_, reply) => void reply.header('cache-control', 'no-store'));
    mountRoutes(scope, services, routes, BASE_PATH);
  });
}
