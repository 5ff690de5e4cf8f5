import { Delegations } from '../../app/credentials/delegations.ts';
import { ServiceUser } from '../../app/credentials/service-user.ts';
import { TokenValidator } from '../../app/credentials/token-validator.ts';
import { TrustLedger } from '../../app/credentials/trust-ledger.ts';
import type { CloudOptions } from '../../app/open-cloud.ts';
import type { Store } from '../../app/state.ts';
import { type CloudConfig, cloudConfigFromEntry, loadCloudConfig } from '../../openstack/config.ts';
import { CredentialError } from '../../openstack/errors.ts';
import { nodeTransport } from '../../openstack/http/node-transport.ts';
import type { Transport } from '../../runtime/transport.ts';
import { toPlain } from '../../template/value/plain.ts';
import { keystoneAuthenticator } from '../auth/keystone.ts';
import type { ServerDeps } from '../services.ts';
import type { Settings } from '../settings.ts';
import type { Mode } from './mode.ts';

function serviceConfig({ service_user, os_cloud }: Settings, { env = process.env, cwd }: CloudOptions): CloudConfig {
  if (service_user) return cloudConfigFromEntry(toPlain(service_user) as object, 'the setting service_user');
  const config = loadCloudConfig({ cloud: os_cloud, env, cwd });
  if (config) return config;
  throw new CredentialError('Keystone mode needs a service user: set service_user, --os-cloud or the OS_* variables.');
}

/** Serves every project of a cloud, each with its own tokens and trusts. */
export function keystoneMode(deps: ServerDeps, store: Store, options: CloudOptions & { transport?: Transport }): Mode {
  const { settings, clock, random, policy } = deps;
  const config = serviceConfig(settings, options);
  // One pool of connections for all tenants' sessions.
  const transport = options.transport ?? nodeTransport(config.tls ?? {}, options.env ?? process.env);
  const service = new ServiceUser(config, { clock, random, transport, debug: options.debug });
  const validator = new TokenValidator(service, clock, settings.token_cache_seconds * 1000);
  const delegations = new Delegations(service, clock, new TrustLedger(store, clock, random));
  return {
    authenticator: keystoneAuthenticator({ authUrl: service.authUrl, validator, delegations, settings, policy }),
    cloud: service.cloud,
    connect: async (credential) => delegations.connect(credential),
    connectAs: (auth) => service.connectAs(auth),
    releaseLeakedCredentials: () => delegations.releaseLeaked(),
    releaseCredential: (credential) => delegations.release(credential),
  };
}
