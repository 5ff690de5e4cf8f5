import type { FastifyInstance } from 'fastify';
import { mountRoutes } from '../http/mount.ts';
import type { Mode } from '../modes/mode.ts';
import type { Services } from '../services.ts';
import { changeRoutes } from './changes.ts';
import { editorRoutes } from './editor/routes.ts';
import { mountFeeds } from './feeds.ts';
import { readRoutes } from './reads.ts';
import { mountSignIn } from './sign-in.ts';
import { mountPage } from './static-files.ts';

const API = '/dashboard/api';

/** Mounts routes that only the page uses: they are in no OpenAPI document and no cache. */
async function mountPrivate(app: FastifyInstance, mount: (scope: FastifyInstance) => void): Promise<void> {
  await app.register(async (scope) => {
    scope.addHook('onRoute', (route) => {
      route.schema = { hide: true };
    });
    scope.addHook('onRequest', async (_, reply) => void reply.header('cache-control', 'no-store'));
    mount(scope);
  });
}

/** These take a token in a header as Heat's routes do, so there is no cookie. */
export const mountDashboardRoutes = (app: FastifyInstance, services: Services): Promise<void> =>
  mountPrivate(app, (scope) => mountRoutes(scope, services, [...readRoutes, ...editorRoutes, ...changeRoutes], API));

/** The page, its sign-in and its feeds. */
export async function mountDashboard(app: FastifyInstance, services: Services, mode: Mode): Promise<void> {
  await mountPage(app);
  await mountPrivate(app, (scope) => {
    mountSignIn(scope, services, mode, API);
    mountFeeds(scope, services, API);
  });
}
