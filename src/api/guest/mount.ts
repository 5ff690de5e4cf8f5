import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { GuestSession } from '../../app/guests/guest-session.ts';
import { accessKeyIn, type Keys, stackIdIn, TOKEN_PREFIX } from '../../app/guests/keys.ts';
import { isSameSecret } from '../../runtime/ec2-signature.ts';
import { sendCfnDocument, sendCfnError, wantsJson } from '../cfn/format.ts';
import { accessKeyOf, type Params } from '../cfn/signature.ts';
import { httpError } from '../http/api-error.ts';
import { sendJson } from '../http/mount.ts';
import { describeResource } from './describe-resource.ts';
import { denied, type GuestServices, queryOf, readSignal } from './request.ts';

const IN_ARN = /^arn:openstack:heat:[^:]*:[^:]*:stacks\/[^/]+\/([^/]+)\/resources\/(.+)$/;
const IN_API = /^\/v1\/[^/]+\/stacks\/[^/]+\/([^/]+)\/resources\/([^/]+)\/signal\/?(?:\?|$)/;

/** Authenticates a guest, whose key must belong to the resource that the URL names. */
async function authenticate(
  { guestAuthenticator }: GuestServices,
  [, stackId, resource = '']: readonly string[],
  access: string,
  verify: (keys: Keys) => boolean,
): Promise<GuestSession | undefined> {
  const guest = await guestAuthenticator.byKey(access, resource, verify);
  return guest && guest.address.stackId === stackId && guest.address.name === resource ? guest : undefined;
}

async function signalBySignedUrl(services: GuestServices, request: FastifyRequest): Promise<GuestSession> {
  const { AWSAccessKeyId = '', Signature } = queryOf(request);
  const address = IN_ARN.exec((request.params as Record<string, string>)['*'] ?? '') ?? [];
  const guest = await authenticate(services, address, AWSAccessKeyId, ({ signature }) =>
    isSameSecret(signature, Signature),
  );
  if (!guest) throw denied();
  await guest.signal(await readSignal(request, services.limits));
  return guest;
}

async function signalByToken(services: GuestServices, request: FastifyRequest, token: string): Promise<void> {
  const address = (request.method === 'POST' && IN_API.exec(request.url)?.map(decodeURIComponent)) || [];
  const guest = await authenticate(services, address, accessKeyIn(token), (keys) => isSameSecret(keys.token, token));
  if (!guest) throw httpError(401, 'The request you have made requires authentication.');
  await guest.signal(await readSignal(request, services.limits));
}

/** Handles the two kinds of guest request whose URLs also belong to Heat's API, before routing. */
async function intercept(
  services: GuestServices,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply | undefined> {
  const token = request.headers['x-auth-token'];
  if (typeof token === 'string' && token.startsWith(TOKEN_PREFIX)) {
    await signalByToken(services, request, token);
    return sendJson(reply, 200, null);
  }
  if (request.method !== 'GET' || !/^\/v1\/?\?(.*&)?Action=/.test(request.url)) return undefined;
  // Any other key is a tenant's, for the rest of CloudFormation's API.
  if (!stackIdIn(String(accessKeyOf(request, request.query as Params)))) return undefined;
  return describeResource(services, request).then(
    (document) => sendCfnDocument(reply, 200, document, wantsJson(request.query)),
    (error: unknown) => sendCfnError(error, request, reply),
  );
}

/** Serves what guests ask for with no Keystone token. */
export function mountGuests(app: FastifyInstance, services: GuestServices): void {
  app.addHook('onRequest', (request, reply) => intercept(services, request, reply));
  const described = (summary: string) => ({
    schema: { summary, tags: ['guests'], security: [] },
    errorHandler: sendCfnError,
  });
  app.post('/v1/signal/*', described('Signal a resource by its signed URL'), async (request, reply) => {
    await signalBySignedUrl(services, request);
    return reply.send();
  });
  app.put(
    '/v1/waitcondition/*',
    described("Signal a wait condition's handle by its signed URL"),
    async (request, reply) => {
      const { instance } = await signalBySignedUrl(services, request);
      return sendCfnDocument(reply, 200, { resource: instance.name }, wantsJson(request.query));
    },
  );
}
