import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { httpError } from '../http/api-error.ts';
import { sendJson } from '../http/mount.ts';
import { originOf } from '../http/origin.ts';
import { LINKS, listOf, shape, TEXT } from '../http/shapes.ts';
import type { Settings } from '../settings.ts';

const VERSION = shape({ id: TEXT, status: TEXT, links: LINKS });
const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

const ARN_IN_URL = /^(\/v1\/[^/?]+\/stacks)\/arn(?::|%3A)[^/?]*?stacks(?:\/|%2F)([^/?%]+)(?:\/|%2F)([^/?]+)/i;

/** Heat takes `/v1.0` for `/v1`, and an ARN, such as a nested stack's reference, where a stack's name and id go. */
export function canonicalUrl(url: string): string {
  return url
    .replace(/^\/v1\.0(?=\/|$)/, '/v1')
    .replace(ARN_IN_URL, (whole: string, stacks: string, name: string, id: string, _at: number, all: string) =>
      // An ARN with no path after it is a look-up, which clients expect to be redirected.
      /^\/[^?]/.test(all.slice(whole.length)) ? `${stacks}/${name}/${id}` : `${stacks}/${id}`,
    );
}

/** Version discovery, and the answers to addresses and methods that no route has. */
export function mountDiscovery(app: FastifyInstance, settings: Settings): void {
  const versionFor = (request: FastifyRequest): object => ({
    id: 'v1.0',
    status: 'CURRENT',
    links: [{ rel: 'self', href: `${originOf(request, settings)}/v1/` }],
  });
  const choices = (request: FastifyRequest, reply: FastifyReply): FastifyReply =>
    sendJson(reply, 300, { versions: [versionFor(request)] });
  const about = { tags: ['versions'], security: [] };

  const response = { 300: { description: 'Multiple Choices', ...shape({ versions: listOf(VERSION) }) } };
  for (const url of ['/', '/versions'])
    app.get(url, { schema: { ...about, summary: 'List the versions of the API', response } }, choices);
  app.get(
    '/v1',
    { schema: { ...about, summary: 'Show version 1', response: { 200: shape({ version: VERSION }) } } },
    (request, reply) => sendJson(reply, 200, { version: versionFor(request) }),
  );

  app.setNotFoundHandler((request, reply) => {
    if (/^\/v(?!1(\/|$))\d/.test(request.url)) return choices(request, reply);
    const allow = METHODS.filter((method) => app.findRoute({ method, url: request.url })).join(',');
    if (!allow) throw httpError(404, 'The resource could not be found.');
    if (request.method === 'OPTIONS') return reply.code(204).header('allow', allow).send();
    throw httpError(405, `The method ${request.method} is not allowed for this resource.`, { allow });
  });
}
