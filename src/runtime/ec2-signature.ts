import { createHash, createHmac, timingSafeEqual } from 'node:crypto';

/** A request that a guest signed in Amazon's way, in the terms in which a service describes it to Keystone. */
export interface SignedRequest {
  readonly access?: string;
  readonly signature?: string;
  readonly verb?: string;
  readonly host?: string;
  readonly path?: string;
  readonly params?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body_hash?: string;
}

const escaped = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

const canonicalQuery = (params: SignedRequest['params'] = {}): string =>
  Object.keys(params)
    .filter((key) => key !== 'Signature' && key !== 'X-Amz-Signature')
    .sort()
    .map((key) => `${escaped(key)}=${escaped(String(params[key]))}`)
    .join('&');

function signVersion2(secret: string, { verb, host, path, params }: SignedRequest): string {
  const text = [verb, host, path, canonicalQuery({ ...params, SignatureMethod: 'HmacSHA256' })].join('\n');
  return createHmac('sha256', secret).update(text).digest('base64');
}

function signVersion4(
  secret: string,
  { verb = '', path, params = {}, headers = {}, body_hash }: SignedRequest,
): string {
  const header = new Map(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), String(value).trim()]));
  const field = (name: string): string =>
    new RegExp(`${name}=([^,\\s]+)`).exec(header.get('authorization') ?? '')?.[1] ?? params[`X-Amz-${name}`] ?? '';
  const scope = field('Credential').split('/').slice(1);
  const signed = field('SignedHeaders');
  const canonical = [
    verb.toUpperCase(),
    path,
    verb.toUpperCase() === 'POST' ? '' : canonicalQuery(params),
    signed
      .split(';')
      .map((name) => `${name}:${header.get(name)}\n`)
      .join(''),
    signed,
    body_hash,
  ].join('\n');
  const date = header.get('x-amz-date') ?? params['X-Amz-Date'];
  const text = ['AWS4-HMAC-SHA256', date, scope.join('/'), createHash('sha256').update(canonical).digest('hex')];
  const key = scope.reduce(
    (made, part) => createHmac('sha256', made).update(part).digest(),
    Buffer.from(`AWS4${secret}`),
  );
  return createHmac('sha256', key).update(text.join('\n')).digest('hex');
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Takes as long wherever the two differ. */
export const isSameSecret = (expected: string, given = ''): boolean => timingSafeEqual(digest(expected), digest(given));

export function isSignedWith(secret: string, request: SignedRequest): boolean {
  const sign = request.params?.SignatureVersion === '2' ? signVersion2 : signVersion4;
  // Some clients sign the host without its port.
  const hosts = [request.host, request.host?.replace(/:\d+$/, '')];
  return hosts.some((host) => isSameSecret(sign(secret, { ...request, host }), request.signature));
}
