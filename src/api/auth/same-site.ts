import { isIP } from 'node:net';
import type { FastifyRequest } from 'fastify';
import { httpError } from '../http/api-error.ts';
import type { Settings } from '../settings.ts';

const urlOf = (text: string | undefined): URL | undefined => (text && URL.canParse(text) ? new URL(text) : undefined);

/**
 * Protects a server on the user's own machine from other sites' pages. The Host check stops DNS rebinding; the Origin
 * and Sec-Fetch checks stop cross-site requests and framing.
 */
export function requireSameSite({ headers, method }: FastifyRequest, settings: Settings): void {
  const [host, published] = [urlOf(`http://${headers.host}`), urlOf(settings.public_url)];
  const name = host?.hostname.replace(/^\[|\]$/g, '') ?? '';
  const listenName = urlOf(`http://${settings.listen}`)?.hostname;
  if (
    !(isIP(name) || ['localhost', published?.hostname, listenName, urlOf(settings.signal_url)?.hostname].includes(name))
  )
    throw httpError(403, 'The server does not answer to this host name; set public_url if it should.');

  const origin = urlOf(headers.origin)?.host;
  const isForeign = headers.origin !== undefined && (!origin || (origin !== host?.host && origin !== published?.host));
  const followsLink = method === 'GET' && headers['sec-fetch-dest'] === 'document';
  const isEmbedded = /^(cross|same)-site$/.test(String(headers['sec-fetch-site'])) && !followsLink;
  if (isForeign || isEmbedded) throw httpError(403, 'Requests from other sites are refused.');
}
