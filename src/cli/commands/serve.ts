import { once } from 'node:events';
import { SettingsError } from '../../api/config-files.ts';
import { openServer, type Server } from '../../api/server.ts';
import { loadSettings } from '../../api/settings.ts';
import { isPostgresUrl } from '../../app/state.ts';
import { locateState } from '../../app/state-location.ts';
import { isOutage } from '../../openstack/errors.ts';
import type { Context } from '../context.ts';
import { UsageError } from '../exit.ts';
import { parseListenAddress } from '../listen-address.ts';
import { cloudsYaml } from '../render/clouds-yaml.ts';
import { strong } from '../render/text.ts';

interface ServeOptions {
  readonly listen?: string;
  readonly keystone?: boolean;
  readonly config?: string;
  readonly publicUrl?: string;
  readonly newSecret?: boolean;
}

/** Wrong credentials stop the server at once. A Keystone that is down does not: it may be starting too. */
async function signIn({ mode, services }: Server): Promise<void> {
  try {
    await mode.cloud.identity();
  } catch (error) {
    if (!isOutage(error) || services.settings.auth !== 'keystone') throw error;
    services.log.warn(`${error.message}; requests get 503 until it answers`);
  }
}

async function announce(context: Context, { mode, services }: Server, url: string): Promise<void> {
  services.log.info({ url, auth: services.settings.auth }, 'listening');
  const config = await mode.clientConfig?.(url);
  if (!config) return;
  context.print(cloudsYaml({ brazier: config.entry }));
  context.say(`Brazier is listening on ${strong(url)}. Ctrl-C stops it.`);
  context.say(`Its dashboard: ${strong(`${url}/dashboard/#secret=${encodeURIComponent(config.secret)}`)}`);
  context.say(`Its secret, for the X-Auth-Token header: ${config.secret}`);
  context.say(`Save what it printed as clouds.yaml, and then: ${strong('openstack --os-cloud brazier stack list')}`);
}

async function run(
  context: Context,
  { listen, keystone, config, publicUrl, newSecret }: ServeOptions,
  listens: boolean,
): Promise<void> {
  const { cloud, state, guests } = context.settings;
  const flags = {
    listen,
    auth: keystone ? 'keystone' : undefined,
    public_url: publicUrl,
    signal_url: guests?.url(),
    os_cloud: cloud,
    state,
  };
  const settings = await loadSettings({ file: config, env: context.env, flags });
  if (newSecret && (settings.secret || settings.auth === 'keystone'))
    throw new UsageError('--new-secret is for personal mode, when the setting "secret" is not set.');
  const address = parseListenAddress(settings.listen);
  if (!listens && !isPostgresUrl(locateState({ ...context.settings, state: settings.state }).location)) {
    throw new UsageError(
      'Workers share their work through PostgreSQL: give --state postgres://…, or just run "serve".',
    );
  }
  const limits = context.settings.givenLimits;
  const server = await openServer(settings, { ...context.settings, limits, newSecret, logTo: context.io.stderr });
  try {
    await signIn(server);
    const url = listens && (await server.listen(address));
    await server.work();
    if (url) await announce(context, server, url);
    else server.services.log.info('working');
    if (!context.signal.aborted) await once(context.signal, 'abort');
    server.services.log.info('stopping');
  } finally {
    await server.close();
  }
}

function asUsageError(error: unknown): never {
  throw error instanceof SettingsError ? new UsageError(error.message) : error;
}

export const serve = (context: Context, options: ServeOptions): Promise<void> =>
  run(context, options, true).catch(asUsageError);

export const worker = (context: Context, options: ServeOptions): Promise<void> =>
  run(context, options, false).catch(asUsageError);
