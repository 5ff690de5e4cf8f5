import type { FastifyInstance } from 'fastify';
import type { Auth } from '../../openstack/auth.ts';
import { CredentialError } from '../../openstack/errors.ts';
import { badRequest, httpError } from '../http/api-error.ts';
import { parseBody, readText } from '../http/body.ts';
import { readFields, required, text, type ValuesOf, withDefault } from '../http/fields.ts';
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

type Credentials = ValuesOf<typeof CREDENTIALS>;

/** Keystone gives the same answer for a wrong password and a wrong project, so the message names both. */
function refusalOf({ user, project, domain }: Credentials): string {
  const other = project
    ? `${user} has no role in a project named "${project}" in the domain ${domain}`
    : `${user} has no default project: enter the project's name`;
  return `Keystone did not accept this sign-in. Either the user or the password is wrong, or ${other}.`;
}

function authOf({ user, password, project, domain: name }: Credentials): Auth {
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
    const credentials = readFields(CREDENTIALS, body.entries);
    try {
      return sendJson(reply, 200, { token: await connectAs(authOf(credentials)).token() });
    } catch (error) {
      if (!(error instanceof CredentialError)) throw error;
      // The error names Keystone's address, which is not disclosed to an unauthenticated caller.
      request.log.info({ reason: error.message }, 'sign-in refused');
      throw httpError(401, refusalOf(credentials));
    }
  });
}
