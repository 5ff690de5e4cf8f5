import { LRUCache } from 'lru-cache';
import { isRenewable } from '../../openstack/auth.ts';
import { secretPayload } from '../../openstack/barbican.ts';
import type { Cloud, Route } from '../../openstack/cloud.ts';
import { type CloudConfig, cloudConfigFromEntry } from '../../openstack/config.ts';
import { CredentialError, ignoreNotFound, LookupError } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import type { Destination } from '../../provider/other-stacks.ts';
import { isJsonObject, type Json } from '../../runtime/json.ts';
import type { Transport } from '../../runtime/transport.ts';

const ROUTES_KEPT = 100;

/** The sign-in settings that a secret may hold. None of them names a local file, a proxy or a service's endpoint. */
const AUTH_SETTING = new RegExp(
  `^(${[
    'auth_url|username|password|token|trust_id',
    '(user|project|tenant|(user_|project_|default_)?domain)_(id|name)',
    'application_credential_(id|name|secret)',
    'identity_provider|protocol|client_(id|secret)|openid_scope|discovery_endpoint|access_token(_endpoint|_type)?',
  ].join('|')})$`,
);

function parseJson(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message would quote the secret.
    return null;
  }
}

/** Reads credentials in the form that Heat takes: `{"auth_type": …, "auth": {…}}`. */
function configIn(payload: string, place: string): CloudConfig {
  const entry = parseJson(payload);
  if (!isJsonObject(entry) || typeof entry.auth_type !== 'string' || !isJsonObject(entry.auth))
    throw new CredentialError(`${place} must hold JSON with the keys auth_type and auth`);
  const { auth_type, auth, ...others } = entry;
  const [refused] = [...Object.keys(others), ...Object.keys(auth).filter((key) => !AUTH_SETTING.test(key))];
  if (refused !== undefined)
    throw new CredentialError(`${place} may hold only credentials, and "${refused}" is not one of their settings`);
  const config = cloudConfigFromEntry({ auth_type, auth }, place);
  if (config.auth.kind === 'token' || isRenewable(config.auth)) return config;
  throw new CredentialError(`${place} has the auth_type ${auth_type}, which needs a person at each sign-in`);
}

/** Connects to the regions and clouds in which other stacks are. */
export class Destinations {
  readonly #foreignTransport: Transport | undefined;
  /** A cloud keeps one session for each route object, so equal routes must be the same object. */
  readonly #routes = new LRUCache<string, Route>({ max: ROUTES_KEPT });

  /** `foreignTransport` carries the requests that are made with a secret's credentials. */
  constructor(foreignTransport?: Transport) {
    this.#foreignTransport = foreignTransport;
  }

  async reach(own: Cloud, { region, secretId, caCert, insecure = false }: Destination): Promise<Cloud> {
    const trust = { ca: caCert, insecure };
    if (secretId === undefined) {
      const cloud = caCert || insecure ? own.via(this.#route({ trust })) : own;
      return region ? cloud.inRegion(region) : cloud;
    }
    const place = `the secret ${secretId}`;
    const payload = await ignoreNotFound(secretPayload(own, secretId));
    if (payload === undefined) throw new ResourceFailure(`${place} does not exist, or is empty`);
    const ownRegion = (await own.identity()).region;
    try {
      const config = configIn(typeof payload === 'string' ? payload : JSON.stringify(payload), place);
      const cloud = own.via(this.#route({ trust, config, transport: this.#foreignTransport }));
      await cloud.identity();
      return region ? cloud.inRegion(region) : await inRegionOrDefault(cloud, ownRegion);
    } catch (error) {
      // A `CredentialError` would park the operation until the user signs in again, which cannot mend a secret.
      throw error instanceof CredentialError ? new ResourceFailure(error.message) : error;
    }
  }

  #route(route: Route): Route {
    const key = JSON.stringify(route);
    const known = this.#routes.get(key) ?? route;
    this.#routes.set(key, known);
    return known;
  }
}

async function inRegionOrDefault(cloud: Cloud, region: string): Promise<Cloud> {
  try {
    await cloud.inRegion(region).identity();
    return cloud.inRegion(region);
  } catch (error) {
    if (error instanceof LookupError) return cloud;
    throw error;
  }
}
