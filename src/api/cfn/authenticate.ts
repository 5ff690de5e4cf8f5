import type { FastifyRequest } from 'fastify';
import { headerText } from '../auth/authenticator.ts';
import type { Services } from '../services.ts';
import { CfnError } from './errors.ts';
import { type Params, signedForms } from './signature.ts';

const MAX_SKEW_MILLISECONDS = 15 * 60_000;

/** Reads ISO 8601 in its long and its compact form. Clients write UTC, with or without the `Z`. */
function timeOf(text: string | undefined): number {
  const parts = /^(\d{4})-?(\d\d)-?(\d\d)T(\d\d):?(\d\d):?(\d\d)(?:\.\d+)?(Z|[+-]\d\d:\d\d)?$/.exec(text ?? '');
  const [, year, month, day, hours, minutes, seconds, zone = 'Z'] = parts ?? [];
  return Date.parse(`${year}-${month}-${day}T${hours}:${minutes}:${seconds}${zone}`);
}

/** Without this, a request that someone has recorded could be sent again at any time. */
function refuseExpired({ headers }: FastifyRequest, params: Params, now: number): void {
  const isVersion2 = params.SignatureVersion === '2';
  const signedAt = isVersion2 ? params.Timestamp : (headerText(headers, 'x-amz-date') ?? params['X-Amz-Date']);
  const isCurrent =
    isVersion2 && signedAt === undefined
      ? timeOf(params.Expires) > now
      : Math.abs(timeOf(signedAt) - now) <= MAX_SKEW_MILLISECONDS;
  if (!isCurrent)
    throw new CfnError(
      400,
      'RequestExpired',
      "The request's time is missing, or more than 15 minutes from the server's.",
    );
}

/** The request's own token, or else the one that its signature is exchanged for. */
export async function tokenFor(
  { authenticator, settings, clock }: Services,
  request: FastifyRequest,
  params: Params,
  body: string,
): Promise<string> {
  const given = headerText(request.headers, 'x-auth-token');
  if (given) return given;
  const forms = signedForms(request, params, body, settings.public_url);
  if (!forms[0]?.signature)
    throw new CfnError(400, 'IncompleteSignature', 'The request has no signature and no token.');
  if (!forms[0].access) throw new CfnError(403, 'MissingAuthenticationToken', 'The request names no access key.');
  refuseExpired(request, params, clock.now());
  for (const form of forms) {
    const token = await authenticator.exchangeSignature(form);
    if (token) return token;
  }
  throw new CfnError(403, 'AccessDenied', 'The access key is unknown, or the signature does not match its secret.');
}
