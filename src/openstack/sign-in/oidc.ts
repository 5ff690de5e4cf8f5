import * as openid from 'openid-client';
import type { Clock } from '../../runtime/clock.ts';
import { isJsonObject, parseJson } from '../../runtime/json.ts';
import type { HttpMethod } from '../../runtime/transport.ts';
import type { OidcClient, OidcGrant, Prompter } from '../auth.ts';
import { CloudError, CredentialError } from '../errors.ts';
import type { Sender } from '../http/sender.ts';
import type { SecretPrompts } from './secret-prompts.ts';

interface OidcOptions {
  readonly sender: Sender;
  readonly clock: Clock;
  readonly prompts: SecretPrompts;
  readonly prompter?: Prompter;
}

type Tokens = openid.TokenEndpointResponse;

const SERVICE = 'the identity provider';

/**
 * Keystone checks the ID token, and Brazier only passes it on. Under this name the library leaves it alone: it could
 * not check one if the settings name a token endpoint but no issuer.
 */
const UNCHECKED_ID_TOKEN = 'unchecked_id_token';

/** Sends the library's requests like the cloud's: with its CA, proxy, time-out and debug lines. */
function fetchThrough(sender: Sender): openid.CustomFetch {
  return async (url, { method, headers, body }) => {
    const call = { service: SERVICE, method: method as HttpMethod, url };
    const reply = await sender.exchange({ ...call, guard: {}, headers, body: body?.toString() });
    if (reply.status >= 500 || reply.status === 429)
      throw new CloudError({ ...call, status: reply.status, reason: `it is not available (${new URL(url).origin})` });
    const json = parseJson(reply.body);
    const text =
      isJsonObject(json) && json.id_token
        ? JSON.stringify({ ...json, id_token: undefined, [UNCHECKED_ID_TOKEN]: json.id_token })
        : reply.body;
    const contentType = reply.headers['content-type'] ?? 'text/plain';
    return new Response(text || null, { status: reply.status, headers: { 'content-type': contentType } });
  };
}

/** The id and secret are not percent-encoded first: the `openstack` command does not, and some providers do not decode. */
function clientAuthOf({ id, secret }: OidcClient): openid.ClientAuth {
  if (!secret) return openid.None();
  return (_server, _client, _body, headers) =>
    headers.set('authorization', `Basic ${Buffer.from(`${id}:${secret}`).toString('base64')}`);
}

async function configurationOf(client: OidcClient, sender: Sender): Promise<openid.Configuration> {
  const fetch = fetchThrough(sender);
  // Whether to use TLS is the settings' choice, as it is for the cloud's own URLs.
  const options = { [openid.customFetch]: fetch, execute: [openid.allowInsecureRequests] };
  const discovered = client.discoveryUrl
    ? (await openid.discovery(new URL(client.discoveryUrl), client.id, undefined, undefined, options)).serverMetadata()
    : undefined;
  const server = {
    issuer: discovered?.issuer ?? (client.tokenUrl as string),
    token_endpoint: client.tokenUrl ?? discovered?.token_endpoint,
    device_authorization_endpoint: client.deviceUrl ?? discovered?.device_authorization_endpoint,
  };
  const configuration = new openid.Configuration(server, client.id, undefined, clientAuthOf(client));
  configuration[openid.customFetch] = fetch;
  openid.allowInsecureRequests(configuration);
  return configuration;
}

async function deviceFlow(
  configuration: openid.Configuration,
  { client, codeChallengeMethod: method }: OidcGrant & { flow: 'device' },
  prompter: Prompter | undefined,
): Promise<Tokens> {
  if (!prompter) throw new CredentialError('the device flow needs a person to confirm it; use the brazier command');
  const verifier = openid.randomPKCECodeVerifier();
  const challenge = method === 'S256' ? await openid.calculatePKCECodeChallenge(verifier) : verifier;
  const device = await openid.initiateDeviceAuthorization(configuration, {
    scope: client.scope,
    ...(method && { code_challenge: challenge, code_challenge_method: method }),
  });
  const url = device.verification_uri_complete ?? device.verification_uri;
  prompter.tell(`To sign in, open ${url} and confirm the code ${device.user_code}.`);
  return openid.pollDeviceAuthorizationGrant(configuration, device, method ? { code_verifier: verifier } : {});
}

async function requestTokens(
  configuration: openid.Configuration,
  grant: OidcGrant,
  { prompts, prompter }: OidcOptions,
): Promise<Tokens> {
  const { scope } = grant.client;
  switch (grant.flow) {
    case 'client-credentials':
      return openid.clientCredentialsGrant(configuration, { scope });
    case 'device':
      return deviceFlow(configuration, grant, prompter);
    case 'authorization-code': {
      const redirect = grant.redirectUri && { redirect_uri: grant.redirectUri };
      return openid.genericGrantRequest(configuration, 'authorization_code', { code: grant.code, ...redirect });
    }
    case 'password': {
      const { username, otpField } = grant;
      const password = grant.password ?? (await prompts.ask('Password', username));
      const otp = otpField && { [otpField]: await prompts.ask('Passcode', username) };
      return openid.genericGrantRequest(configuration, 'password', { username, password, scope, ...otp });
    }
  }
}

function explained(error: Error, client: OidcClient): Error {
  // The library wraps what the transport throws.
  const own = [error, error.cause].find((each) => each instanceof CloudError || each instanceof CredentialError);
  if (own) return own;
  const provider = `${SERVICE} at ${client.discoveryUrl ?? client.tokenUrl}`;
  if (error instanceof openid.ResponseBodyError) {
    const reason = [error.error, error.error_description].filter(Boolean).join(': ');
    return new CredentialError(`${provider} refused the sign-in of client ${client.id}: ${reason}`);
  }
  if ((error as NodeJS.ErrnoException).code === 'OAUTH_TIMEOUT')
    return new CredentialError(`the sign-in with ${provider} was not confirmed in time`);
  const status = error.cause instanceof Response ? ` ${error.cause.status}` : '';
  return new CredentialError(
    `${provider} does not answer as expected (${error.message}${status}): check discovery_endpoint and access_token_endpoint`,
  );
}

/** Returns a function that gets a fresh token for Keystone from the provider each time it is called. */
export function oidcTokenSource(grant: OidcGrant, options: OidcOptions): () => Promise<string> {
  const { client } = grant;
  const field = client.tokenField === 'id_token' ? UNCHECKED_ID_TOKEN : client.tokenField;
  let hasSignedIn = false;
  let refreshToken: string | undefined;

  async function next(): Promise<Tokens> {
    const configuration = await configurationOf(client, options.sender);
    const needsPerson = grant.flow !== 'client-credentials' && (grant.flow !== 'password' || grant.otpField);
    if (!hasSignedIn || !needsPerson) return requestTokens(configuration, grant, options);
    if (refreshToken) return openid.refreshTokenGrant(configuration, refreshToken);
    throw new CredentialError(`the token has expired, and ${SERVICE} gave no refresh token: sign in again`);
  }

  return async () => {
    const tokens = await options.clock.during(next()).catch((error: Error) => Promise.reject(explained(error, client)));
    hasSignedIn = true;
    refreshToken = tokens.refresh_token ?? refreshToken;
    const token = tokens[field];
    if (typeof token === 'string') return token;
    throw new CredentialError(`${SERVICE} gave no ${client.tokenField}: check access_token_type and openid_scope`);
  };
}
