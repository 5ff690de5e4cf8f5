import fastify from 'fastify';
import { sendCfnError } from '../cfn/format.ts';
import { translateError } from '../heat/errors.ts';
import { errorBody } from '../http/api-error.ts';
import { sendJson } from '../http/mount.ts';
import { mountGuests } from './mount.ts';
import { denied, type GuestServices } from './request.ts';

const REQUEST_MILLISECONDS = 60_000;
const DRAIN_MILLISECONDS = 3_000;

/** A server for guests alone, for as long as a command runs. Returns how to stop it. */
export async function listenForGuests(
  services: GuestServices,
  address: { host: string; port: number },
): Promise<() => Promise<void>> {
  const app = fastify({
    requestTimeout: REQUEST_MILLISECONDS,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 16_384 },
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _payload, done) => done(null));
  app.setErrorHandler((error, _request, reply) => {
    const refusal = translateError(error);
    return sendJson(reply, refusal.status, errorBody(refusal));
  });
  // No keep-alive: the connection of an operation's last signal would delay the command's exit.
  app.addHook('onRequest', async (_request, reply) => void reply.header('connection', 'close'));
  mountGuests(app, services);
  app.get('/v1', (request, reply) => sendCfnError(denied(), request, reply));
  await app.listen(address);
  return async () => {
    const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_MILLISECONDS);
    await app.close();
    clearTimeout(deadline);
  };
}
