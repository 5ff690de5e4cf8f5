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

/** The page, and the routes that only it uses. They take a token in a header as Heat's do, so there is no cookie. */
export async function mountDashboard(app: FastifyInstance, services: Services, mode: Mode): Promise<void> {
  await mountPage(app);
  await app.register(async (scope) => {
    scope.addHook('onRoute', (route) => {
      route.schema = { hide: true };
    });
    scope.addHook('onRequest', async (_, reply) => void reply.header('cache-control', 'no-store'));
    mountSignIn(scope, services, mode, API);
    mountFeeds(scope, services, API);
    mountRoutes(scope, services, [...readRoutes, ...editorRoutes, ...changeRoutes], API);
  });
}
