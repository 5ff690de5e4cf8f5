import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import swagger from '@fastify/swagger';
import fastify, {
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
  type FastifyServerOptions,
  LogController,
} from 'fastify';
import manifest from '../../package.json' with { type: 'json' };
import { requireSameSite } from './auth/same-site.ts';
import { mountCfn } from './cfn/mount.ts';
import { mountDashboard, mountDashboardRoutes } from './dashboard/index.ts';
import { mountGuests } from './guest/mount.ts';
import { canonicalUrl, mountDiscovery } from './heat/discovery.ts';
import { translateError } from './heat/errors.ts';
import { ROUTES } from './heat/routes/index.ts';
import { badRequest, errorBody, httpError } from './http/api-error.ts';
import { mountRoutes, sendJson } from './http/mount.ts';
import type { Mode } from './modes/mode.ts';
import { mountProbes } from './monitoring/probes.ts';
import { mountRemoteRoutes } from './remote/routes.ts';
import type { Services } from './services.ts';

const REQUEST_ID = /^req-[0-9a-f-]{36}$/;
const REQUEST_MILLISECONDS = 120_000;

function sendError(error: unknown, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const refusal = translateError(error);
  if (refusal.status >= 500) request.log.error({ err: error }, 'request failed');
  return sendJson(reply.headers(refusal.headers), refusal.status, errorBody(refusal));
}

/** Answers a request that Node could not parse as HTTP. Fastify has no reply object for such a request. */
function rejectMalformedRequest(error: Error & { code?: string }, socket: Socket): void {
  const status = { HPE_HEADER_OVERFLOW: 431, ERR_HTTP_REQUEST_TIMEOUT: 408 }[error.code ?? ''] ?? 400;
  const body = JSON.stringify(errorBody(httpError(status, `The request could not be read (${error.code}).`)));
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\ncontent-type: application/json`;
  if (socket.writable) socket.write(`${head}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  socket.destroySoon();
}

function optionsOf({ settings, log, random }: Services): FastifyServerOptions {
  return {
    loggerInstance: log as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: true, requestIdLogLabel: 'request_id' }),
    genReqId: () => `req-${random.uuid()}`,
    trustProxy: settings.trusted_proxies.length > 0 && [...settings.trusted_proxies],
    requestTimeout: REQUEST_MILLISECONDS,
    // Requests on open connections are still answered while the server drains.
    return503OnClosing: false,
    rewriteUrl: ({ url = '/' }) => canonicalUrl(url),
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 16_384 },
    frameworkErrors: sendError,
    clientErrorHandler: rejectMalformedRequest,
    // Route schemas only feed the OpenAPI document: Fastify's validation would lose number forms and key order.
    schemaController: {
      compilersFactory: {
        buildValidator: (() => () => () => true) as never,
        buildSerializer: (() => () => JSON.stringify) as never,
      },
    },
  };
}

function observe(app: FastifyInstance, { settings, metrics }: Services): void {
  app.addHook('onRequest', async (request, reply) => {
    reply.header('x-openstack-request-id', request.id).header('x-content-type-options', 'nosniff');
    if (settings.auth === 'personal') requireSameSite(request, settings);
    if (request.url.includes('%00')) throw badRequest('The address must not contain a NUL character.');
  });
  app.addHook('onResponse', async ({ method, url, ip, headers, routeOptions, log }, { statusCode, elapsedTime }) => {
    metrics.requests.observe({ method, route: routeOptions.url ?? 'none', status: statusCode }, elapsedTime / 1000);
    // The query is not logged, because it holds the signature of a signed URL.
    const line = { method, path: url.split('?', 1)[0], status: statusCode, ms: Math.round(elapsedTime), client: ip };
    const global_request_id = REQUEST_ID.exec(String(headers['x-openstack-request-id']))?.[0];
    log.info({ ...line, global_request_id }, 'request');
  });
}

async function publishOpenApi(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Brazier', description: "OpenStack's Orchestration API, version 1.", version: manifest.version },
      components: { securitySchemes: { token: { type: 'apiKey', in: 'header', name: 'X-Auth-Token' } } },
      security: [{ token: [] }],
    },
  });
  app.get('/openapi.json', { schema: { hide: true } }, (_, reply) => sendJson(reply, 200, app.swagger()));
}

/** No body is parsed for a route: each reads its own with `readText`. */
function createApp(options: FastifyServerOptions): FastifyInstance {
  const app = fastify(options);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _payload, done) => done(null));
  app.setErrorHandler(sendError);
  return app;
}

/** The routes whose requests may be handed to a worker thread. */
async function mountTenantRoutes(app: FastifyInstance, services: Services): Promise<void> {
  mountGuests(app, {
    guestAuthenticator: services.brazier.guestAuthenticator,
    limits: services.limits,
    threads: services.scheduler.threads,
    url: () => services.guests.url(),
  });
  mountCfn(app, services);
  mountRoutes(app, services, ROUTES);
  await mountDashboardRoutes(app, services);
  await mountRemoteRoutes(app, services);
}

/** The HTTP server, not listening yet. */
export async function buildApp(
  services: Services,
  mode: Mode,
  tls?: { cert: Buffer; key: Buffer },
): Promise<FastifyInstance> {
  const app = createApp({ ...optionsOf(services), ...(tls && { https: tls }) });
  observe(app, services);
  await publishOpenApi(app);
  mountDiscovery(app, services.settings);
  mountProbes(app, services);
  await mountTenantRoutes(app, services);
  mode.mount?.(app);
  await mountDashboard(app, services, mode);
  return app;
}

/** A worker thread's copy of the routes. Its only client is the main thread, which says where each request arrived. */
export async function buildThreadApp(services: Services): Promise<FastifyInstance> {
  const app = createApp({ ...optionsOf(services), trustProxy: true, requestIdHeader: 'request-id' });
  await mountTenantRoutes(app, services);
  return app;
}
