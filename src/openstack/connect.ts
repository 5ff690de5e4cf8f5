import type { Clock } from '../runtime/clock.ts';
import { memoized, once } from '../runtime/promises.ts';
import type { Random } from '../runtime/random.ts';
import type { Transport } from '../runtime/transport.ts';
import type { Prompter } from './auth.ts';
import type { Cloud, Guard, Identity, Route } from './cloud.ts';
import type { Environment } from './cloud-files.ts';
import type { CloudConfig } from './config.ts';
import { combineGuards } from './guard.ts';
import { Sender } from './http/sender.ts';
import { Pollers } from './poller.ts';
import { Region } from './region.ts';
import { HttpService } from './service.ts';
import { Session } from './session.ts';

export interface ConnectOptions {
  readonly clock: Clock;
  readonly random: Random;
  /** By default real HTTP. */
  readonly transport?: Transport;
  /** Gets a line for each request, with secrets masked. */
  readonly debug?: (line: string) => void;
  /** For credentials that need a person: a missing password, a passcode, the device flow. */
  readonly prompter?: Prompter;
  readonly warn?: (message: string) => void;
  /** Requests in flight per endpoint. */
  readonly concurrency?: number;
  /** Connections that are given the same one share their polls. */
  readonly pollers?: Pollers;
  /** Where proxy settings are read; by default the process's environment. */
  readonly env?: Environment;
}

const DEFAULT_TIMEOUT_SECONDS = 180;
const DEFAULT_CONCURRENCY = 16;

/** Nothing is sent, not even to sign in, until the cloud is first used. */
export function connect(config: CloudConfig, options: ConnectOptions): Cloud {
  const transport = options.transport ?? realTransport(config, options);
  return openConnection(config, { ...options, transport })(config.region, {});
}

/** Gives the cloud of one connection in a region, with a guard. */
type Connection = (regionName: string | undefined, guard: Guard) => Cloud;

function openConnection(
  config: CloudConfig,
  options: ConnectOptions & { readonly transport: Transport },
  existingSession?: Session,
): Connection {
  const { clock, concurrency = DEFAULT_CONCURRENCY, pollers = new Pollers(clock) } = options;
  const timeout = (config.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const sender = new Sender({ ...options, concurrency, timeout });
  const session = existingSession ?? new Session(config, sender, clock, options.prompter);
  const regions = new Map<string | undefined, Region>();
  const routes = new WeakMap<Route, Connection>();

  function connectionVia(route: Route): Connection {
    const { trust, config: other, transport: send = options.transport } = route;
    const transport: Transport = (request) => send({ ...request, trust });
    const connection =
      routes.get(route) ??
      (other
        ? openConnection(other, { ...options, transport, pollers: undefined, prompter: undefined, warn: undefined })
        : openConnection(config, { ...options, transport, pollers: undefined }, session));
    routes.set(route, connection);
    return connection;
  }

  function view(regionName: string | undefined, guard: Guard): Cloud {
    const region = regions.get(regionName) ?? new Region(config, session, sender, regionName, options.warn);
    regions.set(regionName, region);
    const extensions = (): Promise<ReadonlySet<string>> =>
      networkExtensions(view(regionName, { watch: region.requests.watch }));
    return {
      identity: () => identityIn(region, config, guard),
      token: async () => (await session.token(guard)).id,
      service: (name) => new HttpService(name, region, guard),
      has: async (name) => (await region.catalog(guard)).find(name) !== undefined,
      networkExtensions: () => region.requests.waitFor(memoized(region.extensions, 'neutron', extensions), guard),
      poll: async (source, id) =>
        pollers.for(source, await identityIn(region, config, guard)).observe(view(regionName, {}), id, guard),
      guarded: (further) => view(regionName, combineGuards(guard, further)),
      inRegion: (name) => view(name, guard),
      via: (route) => connectionVia(route)(route.config ? route.config.region : regionName, guard),
    };
  }
  return view;
}

function realTransport({ tls = {} }: CloudConfig, { clock, env = process.env }: ConnectOptions): Transport {
  const load = once(async () => (await import('./http/node-transport.ts')).nodeTransport(tls, env));
  return (request) => clock.during(load().then((send) => send(request)));
}

async function identityIn(region: Region, { authUrl }: CloudConfig, guard: Guard): Promise<Identity> {
  const { user, project, roles = [] } = (await region.session.token(guard)).details;
  return {
    authUrl,
    region: (await region.catalog(guard)).region,
    projectId: project?.id ?? '',
    projectName: project?.name ?? '',
    userId: user.id ?? '',
    userName: user.name ?? '',
    roles: roles.map((role) => role.name ?? ''),
  };
}

async function networkExtensions(cloud: Cloud): Promise<ReadonlySet<string>> {
  const extensions = await cloud.service('neutron').list<{ alias: string }>('/extensions', 'extensions');
  return new Set(extensions.map(({ alias }) => alias));
}
