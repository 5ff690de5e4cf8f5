import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { GuestSession } from '../../app/guests/guest-session.ts';
import { accessKeyIn, type Keys, stackIdIn, TOKEN_PREFIX } from '../../app/guests/keys.ts';
import { isSameSecret } from '../../runtime/ec2-signature.ts';
import { sendCfnDocument, sendCfnError, wantsJson } from '../cfn/format.ts';
import { accessKeyOf, type Params } from '../cfn/signature.ts';
import { httpError } from '../http/api-error.ts';
import { sendJson } from '../http/mount.ts';
import { describeResource } from './describe-resource.ts';
import { placeGuestRequest } from './place.ts';
import { denied, type GuestServices, parseSignal, queryOf } from './request.ts';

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

function signalBySignedUrl(
  services: GuestServices,
  request: FastifyRequest,
  reply: FastifyReply,
  acknowledge: (guest: GuestSession) => FastifyReply,
): Promise<FastifyReply> {
  const { AWSAccessKeyId: access = '', Signature } = queryOf(request);
  const address = IN_ARN.exec((request.params as Record<string, string>)['*'] ?? '') ?? [];
  return placeGuestRequest(services, request, reply, access, async (readBody) => {
    const guest = await authenticate(services, address, access, ({ signature }) => isSameSecret(signature, Signature));
    if (!guest) throw denied();
    await guest.signal(parseSignal(await readBody(), services.limits));
    return acknowledge(guest);
  });
}

function signalByToken(
  services: GuestServices,
  request: FastifyRequest,
  reply: FastifyReply,
  token: string,
): Promise<FastifyReply> {
  const access = accessKeyIn(token);
  const address = (request.method === 'POST' && IN_API.exec(request.url)?.map(decodeURIComponent)) || [];
  return placeGuestRequest(services, request, reply, access, async (readBody) => {
    const guest = await authenticate(services, address, access, (keys) => isSameSecret(keys.token, token));
    if (!guest) throw httpError(401, 'The request you have made requires authentication.');
    await guest.signal(parseSignal(await readBody(), services.limits));
    return sendJson(reply, 200, null);
  });
}

/** Handles the two kinds of guest request whose URLs also belong to Heat's API, before routing. */
async function intercept(
  services: GuestServices,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply | undefined> {
  const token = request.headers['x-auth-token'];
  if (typeof token === 'string' && token.startsWith(TOKEN_PREFIX))
    return signalByToken(services, request, reply, token);
  if (request.method !== 'GET' || !/^\/v1\/?\?(.*&)?Action=/.test(request.url)) return undefined;
  const access = String(accessKeyOf(request, request.query as Params));
  // Any other key is a tenant's, for the rest of CloudFormation's API.
  if (!stackIdIn(access)) return undefined;
  return placeGuestRequest(services, request, reply, access, async () =>
    sendCfnDocument(reply, 200, await describeResource(services, request), wantsJson(request.query)),
  ).catch((error: unknown) => sendCfnError(error, request, reply));
}

/** Serves what guests ask for with no Keystone token. */
export function mountGuests(app: FastifyInstance, services: GuestServices): void {
  app.addHook('onRequest', (request, reply) => intercept(services, request, reply));
  const described = (summary: string) => ({
    schema: { summary, tags: ['guests'], security: [] },
    errorHandler: sendCfnError,
  });
  app.post('/v1/signal/*', described('Signal a resource by its signed URL'), async (request, reply) =>
    signalBySignedUrl(services, request, reply, () => reply.send()),
  );
  app.put(
    '/v1/waitcondition/*',
    described("Signal a wait condition's handle by its signed URL"),
    async (request, reply) =>
      signalBySignedUrl(services, request, reply, ({ instance }) =>
        sendCfnDocument(reply, 200, { resource: instance.name }, wantsJson(request.query)),
      ),
  );
}
