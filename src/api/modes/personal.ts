import { type CloudOptions, openCloud } from '../../app/open-cloud.ts';
import { personalAuthenticator } from '../auth/personal.ts';
import type { ServerDeps } from '../services.ts';
import type { Mode } from './mode.ts';
import { personalSecret, type SecretOptions } from './secret-file.ts';
import { ServedSandbox } from './served-sandbox.ts';

/** Serves one user's own cloud to whoever has the secret. */
export async function personalMode(
  { settings, random }: ServerDeps,
  options: CloudOptions & SecretOptions,
): Promise<Mode> {
  const { cloud, name, sandbox } = await openCloud({ ...options, cloud: settings.os_cloud });
  const secret = settings.secret ?? (await personalSecret(options, name ?? '', random));
  const served = sandbox && new ServedSandbox(sandbox, secret, settings);
  const caller = { cloud, credential: async () => ({ kind: 'cloud', name }) };
  return {
    authenticator: personalAuthenticator({
      secret,
      caller,
      accepts: served && ((token) => served.knows(token, cloud)),
    }),
    cloud,
    connect: async () => cloud,
    mount: (app) => served?.mount(app),
    async clientConfig(url) {
      const { projectId, region } = await cloud.identity();
      const auth = { endpoint: `${url}/v1/${projectId}`, token: secret };
      return { secret, entry: served?.entry(url, region) ?? { auth_type: 'admin_token', auth } };
    },
    close: () => sandbox?.close(),
  };
}
