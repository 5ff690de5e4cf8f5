import manifest from '../../../../package.json' with { type: 'json' };
import { type Route, route } from '../../http/route.ts';
import { listOf, shape, TEXT } from '../../http/shapes.ts';
import { listServices } from '../../monitoring/maintenance.ts';

const REVISION = shape({ revision: TEXT });
const revision = `brazier ${manifest.version}`;

export const aboutRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/build_info',
    rule: 'build_info:build_info',
    summary: 'Show the version of the server',
    reply: shape({ api: REVISION, engine: REVISION }),
    handle: async () => ({ api: { revision }, engine: { revision } }),
  }),
  route({
    method: 'GET',
    path: '/services',
    rule: 'service:index',
    summary: 'List the processes that share the state',
    reply: shape({ services: listOf(shape({ id: TEXT, binary: TEXT, host: TEXT, updated_at: TEXT, status: TEXT })) }),
    handle: async ({ services }) => ({ services: await listServices(services) }),
  }),
];
