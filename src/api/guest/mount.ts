import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { GuestSession } from '../../app/guests/guest-session.ts';
import { accessKeyIn, type Keys, TOKEN_PREFIX } from '../../app/guests/keys.ts';
import { isSameSecret } from '../../runtime/ec2-signature.ts';
import { httpError } from '../http/api-error.ts';
import { sendJson } from '../http/mount.ts';
import { sendDocument, sendFault } from './cfn-format.ts';
import { describeResource } from './describe-resource.ts';
import { denied, type GuestServices, queryOf, signalIn } from './request.ts';

const IN_ARN = /^arn:openstack:heat:[^:]*:[^:]*:stacks\/[^/]+\/([^/]+)\/resources\/(.+)$/;
const IN_API = /^\/v1\/[^/]+\/stacks\/[^/]+\/([^/]+)\/resources\/([^/]+)\/signal\/?(?:\?|$)/;

/** The guest, if its key is that of the very resource that the address names. */
async function sender(
  { reception }: GuestServices,
  [, stackId, resource = '']: readonly string[],
  access: string,
  proves: (keys: Keys) => boolean,
): Promise<GuestSession | undefined> {
  const visitor = await reception.byKey(access, resource, proves);
  return visitor && visitor.stack.id === stackId && visitor.instance.name === resource ? visitor : undefined;
}

async function takeSigned(services: GuestServices, request: FastifyRequest): Promise<GuestSession> {
  const { AWSAccessKeyId = '', Signature } = queryOf(request);
  const address = IN_ARN.exec((request.params as Record<string, string>)['*'] ?? '') ?? [];
  const visitor = await sender(services, address, AWSAccessKeyId, ({ signature }) =>
    isSameSecret(signature, Signature),
  );
  if (!visitor) throw denied();
  await visitor.signal(await signalIn(request, services.limits));
  return visitor;
}

async function takeWithToken(services: GuestServices, request: FastifyRequest, token: string): Promise<void> {
  const address = (request.method === 'POST' && IN_API.exec(request.url)?.map(decodeURIComponent)) || [];
  const visitor = await sender(services, address, accessKeyIn(token), (keys) => isSameSecret(keys.token, token));
  if (!visitor) throw httpError(401, 'The request you have made requires authentication.');
  await visitor.signal(await signalIn(request, services.limits));
}

/** Two kinds of request from guests have addresses that also belong to Heat's API, so they are picked out first. */
async function intercept(
  services: GuestServices,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply | undefined> {
  const token = request.headers['x-auth-token'];
  if (typeof token === 'string' && token.startsWith(TOKEN_PREFIX)) {
    await takeWithToken(services, request, token);
    return sendJson(reply, 200, null);
  }
  if (request.method !== 'GET' || !/^\/v1\/?\?(.*&)?Action=/.test(request.url)) return undefined;
  return describeResource(services, request).then(
    (document) => sendDocument(request, reply, 200, document),
    (error: unknown) => sendFault(error, request, reply),
  );
}

/** Serves what guests ask for with no Keystone token. */
export function mountGuests(app: FastifyInstance, services: GuestServices): void {
  app.addHook('onRequest', (request, reply) => intercept(services, request, reply));
  const described = (summary: string) => ({
    schema: { summary, tags: ['guests'], security: [] },
    errorHandler: sendFault,
  });
  app.post('/v1/signal/*', described('Signal a resource by its signed URL'), async (request, reply) => {
    await takeSigned(services, request);
    return reply.send();
  });
  app.put(
    '/v1/waitcondition/*',
    described("Signal a wait condition's handle by its signed URL"),
    async (request, reply) => {
      const { instance } = await takeSigned(services, request);
      return sendDocument(request, reply, 200, { resource: instance.name });
    },
  );
}
