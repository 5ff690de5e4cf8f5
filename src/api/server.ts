import { readFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { type DestinationStream, type Logger, pino } from 'pino';
import { Brazier } from '../app/brazier.ts';
import { loadTypes } from '../app/load-types.ts';
import type { OpenOptions } from '../app/open.ts';
import { loadPlugins } from '../app/plugins.ts';
import { type Dispatcher, openDispatcher, openStore, type Store } from '../app/state.ts';
import { locateState } from '../app/state-location.ts';
import { systemClock } from '../runtime/clock.ts';
import { systemRandom } from '../runtime/random.ts';
import type { Transport } from '../runtime/transport.ts';
import { buildApp } from './app.ts';
import { mountDashboard } from './dashboard/index.ts';
import { ServerGuests } from './guest/settings.ts';
import { admitStackUser } from './guest/stack-users.ts';
import { keystoneMode } from './modes/keystone.ts';
import type { Mode } from './modes/mode.ts';
import { personalMode } from './modes/personal.ts';
import { runMaintenance } from './monitoring/maintenance.ts';
import { Metrics } from './monitoring/metrics.ts';
import { EventSinks } from './outbound/event-sinks.ts';
import { Outbound, type Resolver } from './outbound/outbound.ts';
import type { ServerDeps, Services } from './services.ts';
import { limitsOf, type Settings, SettingsError } from './settings.ts';

export interface ServerOptions extends OpenOptions {
  /** Gets the log, a line of JSON at a time. */
  readonly logTo: DestinationStream;
  /** How Keystone mode reaches the cloud; by default real HTTP. */
  readonly transport?: Transport;
  /** How tenants' URLs are resolved; by default as the system does it. */
  readonly resolve?: Resolver;
}

export interface Server {
  readonly app: FastifyInstance;
  readonly services: Services;
  readonly mode: Mode;
  /** Starts the background work: unfinished operations and periodic maintenance. */
  work(): Promise<void>;
  /** Returns the URL that clients are to use. */
  listen(address: { host: string; port: number }): Promise<string>;
  /** Finishes open requests, and releases running operations for the next server to continue. */
  close(): Promise<void>;
}

const DRAIN_MILLISECONDS = 10_000;
const SINK_MILLISECONDS = 2000;

function createLog({ log_level }: Settings, destination: DestinationStream): Logger {
  const formatters = { level: (level: string) => ({ level }) };
  return pino({ level: log_level, timestamp: pino.stdTimeFunctions.isoTime, formatters }, destination);
}

async function createDeps(settings: Settings, options: ServerOptions, stopping: AbortSignal): Promise<ServerDeps> {
  const { clock = systemClock, random = systemRandom } = options;
  const modules = await loadPlugins(options.plugins, options.cwd);
  return {
    settings,
    limits: limitsOf(settings, options.limits),
    modules,
    types: await loadTypes(modules),
    clock,
    random,
    log: createLog(settings, options.logTo),
    metrics: new Metrics(),
    outbound: new Outbound({
      allow: settings.outbound_allow,
      maxBytes: settings.max_request_bytes,
      timeoutMilliseconds: settings.outbound_timeout_seconds * 1000,
      resolve: options.resolve,
    }),
    stopping,
  };
}

async function readTls({ tls_cert, tls_key }: Settings): Promise<{ cert: Buffer; key: Buffer } | undefined> {
  const read = (file: string): Promise<Buffer> =>
    readFile(file).catch((error: NodeJS.ErrnoException) => {
      throw new SettingsError(`cannot read ${file} (${error.code})`);
    });
  return tls_cert && tls_key ? { cert: await read(tls_cert), key: await read(tls_key) } : undefined;
}

function createEngine(deps: ServerDeps, mode: Mode, store: Store, sinks: EventSinks, guests: ServerGuests): Brazier {
  const { clock, random, limits, types, log, metrics } = deps;
  return new Brazier({
    store,
    clock,
    random,
    limits,
    types,
    guests,
    connect: mode.connect,
    releaseCredential: mode.releaseCredential,
    onError(err, stack) {
      metrics.engineErrors.inc();
      log.error({ err, stack }, 'the engine met an error');
    },
    onEvents(events, targets) {
      metrics.countEvents(events);
      sinks.send(events, targets);
      for (const { rootId, physicalId, resourceName, action, status, reason } of events)
        if (physicalId === rootId) log.info({ stack: rootId, name: resourceName, action, status, reason }, 'stack');
    },
  });
}

async function drain(app: FastifyInstance): Promise<void> {
  const sweep = setInterval(() => app.server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_MILLISECONDS);
  await app.close();
  clearInterval(sweep);
  clearTimeout(deadline);
}

/** Opens the state and builds the API. `listen` then starts serving, and `work` starts running operations. */
export async function openServer(settings: Settings, options: ServerOptions): Promise<Server> {
  const stop = new AbortController();
  const deps = await createDeps(settings, options, stop.signal);
  const tls = await readTls(settings);
  const located = { ...options, state: settings.state };
  const mode = settings.auth === 'keystone' ? keystoneMode(deps, located) : await personalMode(deps, located);
  const guests = new ServerGuests(settings, mode);
  const state = locateState(located);
  const store = await openStore(state);
  const sinks = new EventSinks(deps);
  const brazier = createEngine(deps, mode, store, sinks, guests);
  const services: Services = {
    ...deps,
    brazier,
    store,
    guests,
    authenticator: mode.authenticator,
    admitStackUser: (...request) => admitStackUser(brazier.guestAuthenticator, ...request),
  };
  const app = await buildApp(services, tls);
  mode.mount?.(app);
  await mountDashboard(app, services, mode);

  let dispatcher: Dispatcher | undefined;
  let maintenance: Promise<void> | undefined;
  return {
    app,
    services,
    mode,
    async work() {
      dispatcher = await openDispatcher(state.location, store, (err) =>
        deps.log.warn({ err }, 'the queue met an error'),
      );
      await brazier.start(dispatcher);
      maintenance = runMaintenance(services);
    },
    async listen({ host, port }) {
      await app.listen({ host, port }).catch((error: Error) => {
        throw new SettingsError(`cannot listen on ${settings.listen} (${error.message})`);
      });
      const name = host.includes(':') ? `[${host}]` : host;
      guests.listensAt = `${tls ? 'https' : 'http'}://${name}:${(app.server.address() as AddressInfo).port}`;
      return settings.public_url ?? guests.listensAt;
    },
    async close() {
      stop.abort();
      await drain(app);
      await brazier.close();
      await Promise.all([
        dispatcher?.close(),
        maintenance,
        Promise.race([sinks.settled(), delay(SINK_MILLISECONDS, undefined, { ref: false })]),
      ]);
      await store.close();
      mode.close?.();
    },
  };
}
