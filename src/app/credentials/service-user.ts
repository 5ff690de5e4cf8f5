import type { Auth } from '../../openstack/auth.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import type { CloudConfig } from '../../openstack/config.ts';
import { type ConnectOptions, connect } from '../../openstack/connect.ts';
import { CredentialError } from '../../openstack/errors.ts';
import { Pollers } from '../../openstack/poller.ts';

/** The server's own account in Keystone: it validates tenants' tokens, and is the trustee of their trusts. */
export class ServiceUser {
  readonly cloud: Cloud;
  readonly authUrl: string;
  readonly #config: CloudConfig;
  readonly #password: Auth & { kind: 'password' };
  readonly #options: ConnectOptions;

  constructor(config: CloudConfig, options: ConnectOptions) {
    if (config.auth.kind !== 'password' || config.auth.password === undefined)
      throw new CredentialError('the service user needs a password: no other credential can make use of a trust');
    this.#config = config;
    this.#password = config.auth;
    this.#options = { ...options, pollers: new Pollers(options.clock) };
    this.authUrl = config.authUrl;
    this.cloud = connect(config, options);
  }

  /** The same cloud and region under somebody else's credentials. */
  connectAs(auth: Auth): Cloud {
    return connect({ ...this.#config, auth }, this.#options);
  }

  connectByTrust(trustId: string): Cloud {
    return this.connectAs({ ...this.#password, scope: { trustId } });
  }
}
