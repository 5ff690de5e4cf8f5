import type { FastifyInstance } from 'fastify';
import type { Auth } from '../../openstack/auth.ts';
import { CredentialError } from '../../openstack/errors.ts';
import type { Value } from '../../template/value/value.ts';
import { badRequest, httpError } from '../http/api-error.ts';
import { parseBody, readText } from '../http/body.ts';
import { readFields, required, text, withDefault } from '../http/fields.ts';
import { sendJson } from '../http/mount.ts';
import type { Mode } from '../modes/mode.ts';
import type { Services } from '../services.ts';
import type { SignInMethod } from './protocol.ts';

const MAX_BYTES = 16_384;

const CREDENTIALS = {
  user: required(text("The user's name.")),
  password: required(text('The password.')),
  project: text("The project's name; by default the user's own."),
  domain: withDefault(text('The domain of both.'), 'Default'),
};

function authOf(given: ReadonlyMap<string, Value>): Auth {
  const { user, password, project, domain: name } = readFields(CREDENTIALS, given);
  const domain = { name };
  const scope = project ? { project: { name: project, domain } } : undefined;
  return { kind: 'password', user: { name: user, domain }, password, scope };
}

/** Says how to sign in, and in Keystone mode exchanges a password for a token. Neither is kept. */
export function mountSignIn(app: FastifyInstance, services: Services, { connectAs }: Mode, base: string): void {
  const offer: SignInMethod = { auth: services.settings.auth };
  app.get(`${base}/sign-in`, (_, reply) => sendJson(reply, 200, offer));
  if (!connectAs) return;

  app.post(`${base}/sign-in`, async (request, reply) => {
    const body = parseBody(await readText(request.raw, MAX_BYTES), services.limits);
    if (body?.kind !== 'map') throw badRequest('The request body must be a JSON object.');
    try {
      return sendJson(reply, 200, { token: await connectAs(authOf(body.entries)).token() });
    } catch (error) {
      if (!(error instanceof CredentialError)) throw error;
      // The error names Keystone's address, which is not disclosed to an unauthenticated caller.
      request.log.info({ reason: error.message }, 'sign-in refused');
      throw httpError(401, 'Keystone did not accept these credentials, or they give no role in that project.');
    }
  });
}
