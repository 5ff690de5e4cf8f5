import { readFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { type Dispatcher, IN_MEMORY, openDispatcher } from '../app/state.ts';
import { locateState } from '../app/state-location.ts';
import { buildApp } from './app.ts';
import { SettingsError } from './config-files.ts';
import { readGlobalFiles } from './global-environment.ts';
import { Scheduler } from './http/scheduler.ts';
import type { Mode } from './modes/mode.ts';
import { runMaintenance } from './monitoring/maintenance.ts';
import { createLog, type OpenServices, openServices, type ServerOptions, type Shared } from './open-services.ts';
import { compilePolicy, readPolicyFiles } from './policy/policy-files.ts';
import type { Services } from './services.ts';
import { limitsOf, type Settings } from './settings.ts';
import type { Threads } from './threads/threads.ts';

export type { ServerOptions };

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

async function readTls({ tls_cert, tls_key }: Settings): Promise<{ cert: Buffer; key: Buffer } | undefined> {
  const read = (file: string): Promise<Buffer> =>
    readFile(file).catch((error: NodeJS.ErrnoException) => {
      throw new SettingsError(`cannot read ${file} (${error.code})`);
    });
  return tls_cert && tls_key ? { cert: await read(tls_cert), key: await read(tls_key) } : undefined;
}

async function readOperatorFiles(settings: Settings, options: ServerOptions): Promise<Shared> {
  const { environment_dir: folder } = settings;
  const log = createLog(settings, options.logTo);
  const limits = limitsOf(settings, options.limits);
  return {
    rules: compilePolicy(await readPolicyFiles(settings), settings).rules,
    globalFiles: folder ? await readGlobalFiles(folder, limits, (message) => log.warn(message)) : undefined,
  };
}

async function createThreads(
  { services, guests }: OpenServices,
  options: ServerOptions,
  { globalFiles }: Shared,
): Promise<Threads> {
  const { Threads } = await import('./threads/threads.ts');
  const { env = process.env, cwd, keyFile, plugins, limits, debug, logTo } = options;
  return new Threads(services, {
    setup: () => ({
      settings: services.settings,
      options: { env: { ...env }, cwd, keyFile, plugins, limits },
      debug: debug !== undefined,
      globalFiles,
      listensAt: guests.listensAt,
    }),
    writeLog: (line) => logTo.write(line),
    debug,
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
  const tls = await readTls(settings);
  const shared = await readOperatorFiles(settings, options);
  const { location } = locateState({ ...options, state: settings.state });
  // Personal mode has no tenants to keep apart, and a state in memory belongs to one thread.
  const usesThreads = settings.auth === 'keystone' && settings.worker_threads > 0 && location !== IN_MEMORY;
  const runElsewhere = usesThreads ? async (rootId: string) => threads?.operate(rootId) : undefined;
  const opened = await openServices(settings, options, { ...shared, runElsewhere });
  const threads: Threads | undefined = usesThreads ? await createThreads(opened, options, shared) : undefined;
  const { mode, guests } = opened;
  const services = { ...opened.services, scheduler: new Scheduler(settings, threads) };
  const { store, brazier, policy, log } = services;
  const app = await buildApp(services, mode, tls);

  let dispatcher: Dispatcher | undefined;
  let background: Promise<void>[] = [];
  return {
    app,
    services,
    mode,
    async work() {
      dispatcher = await openDispatcher(settings.queue ?? location, store, (err) =>
        log.warn({ err }, 'the queue met an error'),
      );
      await brazier.start(dispatcher);
      background = [runMaintenance(services, mode), policy.follow(services)];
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
      opened.beginStopping();
      await drain(app);
      await Promise.all([threads?.close(), opened.stopWork()]);
      await Promise.all([dispatcher?.close(), ...background]);
      await opened.close();
    },
  };
}
