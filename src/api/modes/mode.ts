import type { FastifyInstance } from 'fastify';
import type { Auth } from '../../openstack/auth.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Authenticator } from '../auth/authenticator.ts';

/** Whom a server serves, and with whose credentials it works. */
export interface Mode {
  readonly authenticator: Authenticator;
  /** The server's own session: the service user's, or in personal mode the user's. */
  readonly cloud: Cloud;
  connect(credential: JsonObject): Promise<Cloud>;
  releaseCredential?(credential: JsonObject): Promise<void>;
  /** Releases those that were made for a stack that never came to have them. */
  releaseLeakedCredentials?(): Promise<void>;
  /** In Keystone mode: a session under a tenant's own credentials, for signing in to the dashboard. */
  readonly connectAs?: (auth: Auth) => Cloud;
  /** Adds routes of the mode's own. */
  mount?(app: FastifyInstance): void;
  /** In personal mode: the secret, and the `clouds.yaml` entry that reaches the server at this address. */
  clientConfig?(url: string): Promise<ClientConfig>;
  close?(): void;
}

export interface ClientConfig {
  readonly secret: string;
  readonly entry: JsonObject;
}
