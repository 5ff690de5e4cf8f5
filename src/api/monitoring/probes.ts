import type { FastifyInstance } from 'fastify';
import { httpError } from '../http/api-error.ts';
import { sendJson } from '../http/mount.ts';
import { shape, TEXT } from '../http/shapes.ts';
import type { Services } from '../services.ts';

const schema = (summary: string, reply: object): object => ({
  summary,
  tags: ['operation'],
  security: [],
  response: { 200: { description: 'OK', ...reply } },
});

/** For load balancers and Prometheus. They need no token, and tell nothing about any tenant. */
export function mountProbes(app: FastifyInstance, { store, stopping, settings, metrics }: Services): void {
  const STATUS = shape({ status: TEXT });
  const quiet = { logLevel: 'warn' } as const;

  app.get('/healthcheck', { ...quiet, schema: schema('The process answers', STATUS) }, (_, reply) =>
    sendJson(reply, 200, { status: 'alive' }),
  );

  app.get('/ready', { ...quiet, schema: schema('The server can take requests', STATUS) }, async (_, reply) => {
    if (stopping.aborted) throw httpError(503, 'The server is shutting down.');
    await store.ping();
    return sendJson(reply, 200, { status: 'ready' });
  });

  if (!settings.metrics) return;
  metrics.watch(store);
  app.get('/metrics', { ...quiet, schema: schema('Prometheus metrics', TEXT) }, async (_, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );
}
