import { createHash } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import type { SignedRequest } from '../../runtime/ec2-signature.ts';

export type Params = Readonly<Record<string, string>>;

/** The access key that a request names, in either version of Amazon's signature. */
export function accessKeyOf({ headers }: FastifyRequest, params: Params): string | undefined {
  const inHeader = /Credential=([^/,\s]+)/.exec(headers.authorization ?? '')?.[1];
  return params.AWSAccessKeyId ?? /^[^/]+/.exec(params['X-Amz-Credential'] ?? '')?.[0] ?? inHeader;
}

/**
 * The request as its sender may have signed it. Behind a proxy the sender signed `publicUrl` and not the address that
 * arrives here, so there may be two.
 */
export function signedForms(
  request: FastifyRequest,
  params: Params,
  body: string,
  publicUrl: string | undefined,
): SignedRequest[] {
  const headers = request.headers as Record<string, string>;
  const { Signature, ...others } = params;
  const signed = {
    access: accessKeyOf(request, params),
    signature: Signature ?? params['X-Amz-Signature'] ?? /Signature=([0-9a-f]+)/.exec(headers.authorization ?? '')?.[1],
    verb: request.method,
    params: others,
    body_hash: createHash('sha256').update(body).digest('hex'),
  };
  const formAt = (host: string, path: string): SignedRequest => ({
    ...signed,
    host,
    path,
    headers: { ...headers, host },
  });
  const direct = formAt(headers.host ?? '', request.originalUrl.split('?', 1)[0] as string);
  if (!publicUrl) return [direct];
  const { host, pathname } = new URL(publicUrl);
  const published = formAt(host, pathname.replace(/\/$/, '') + direct.path);
  return published.host === direct.host && published.path === direct.path ? [direct] : [published, direct];
}
