import { setTimeout as delay } from 'node:timers/promises';
import { type DestinationStream, type Logger, pino } from 'pino';
import { Brazier, type BrazierOptions } from '../app/brazier.ts';
import { loadTypes } from '../app/load-types.ts';
import type { OpenOptions } from '../app/open.ts';
import { loadPlugins } from '../app/plugins.ts';
import { openStore } from '../app/state.ts';
import { locateState } from '../app/state-location.ts';
import { systemClock } from '../runtime/clock.ts';
import { systemRandom } from '../runtime/random.ts';
import type { Transport } from '../runtime/transport.ts';
import { tenancyOf } from './auth/tenancy.ts';
import { GlobalEnvironment, type GlobalFiles } from './global-environment.ts';
import { ServerGuests } from './guest/settings.ts';
import { admitStackUser } from './guest/stack-users.ts';
import { Scheduler } from './http/scheduler.ts';
import { keystoneMode } from './modes/keystone.ts';
import type { Mode } from './modes/mode.ts';
import { personalMode } from './modes/personal.ts';
import type { SecretOptions } from './modes/secret-file.ts';
import { Metrics } from './monitoring/metrics.ts';
import { EventSinks } from './outbound/event-sinks.ts';
import { Outbound, type Resolver } from './outbound/outbound.ts';
import { defaultRules } from './policy/default-rules.ts';
import type { Rules } from './policy/evaluate.ts';
import { Policy } from './policy/policy.ts';
import type { ServerDeps, Services } from './services.ts';
import { limitsOf, type Settings } from './settings.ts';
import { budgeted } from './threads/read-budget.ts';

export interface ServerOptions extends OpenOptions, SecretOptions {
  /** Gets the log, a line of JSON at a time. */
  readonly logTo: DestinationStream;
  /** How Keystone mode reaches the cloud; by default real HTTP, which worker threads always use. */
  readonly transport?: Transport;
  /** How tenants' URLs are resolved; by default as the system does it, which worker threads always do. */
  readonly resolve?: Resolver;
}

/** What the main thread has read or decided for all threads. */
export interface Shared extends Pick<BrazierOptions, 'runElsewhere'> {
  readonly globalFiles: GlobalFiles | undefined;
  readonly rules?: Rules;
}

/** One thread's connections to the state and the cloud, and its engine. */
export interface OpenServices {
  /** Their scheduler answers every request on this thread. */
  readonly services: Services;
  readonly mode: Mode;
  readonly guests: ServerGuests;
  readonly sinks: EventSinks;
  /** Aborts `services.stopping`. */
  beginStopping(): void;
  /** Releases running operations for the next server to continue. */
  stopWork(): Promise<void>;
  close(): Promise<void>;
}

const SINK_MILLISECONDS = 2000;

export function createLog({ log_level }: Settings, destination: DestinationStream): Logger {
  const formatters = { level: (level: string) => ({ level }) };
  return pino({ level: log_level, timestamp: pino.stdTimeFunctions.isoTime, formatters }, destination);
}

async function createDeps(
  settings: Settings,
  options: ServerOptions,
  shared: Shared,
  stopping: AbortSignal,
): Promise<ServerDeps> {
  const { clock = systemClock, random = systemRandom } = options;
  const modules = await loadPlugins(options.plugins, options.cwd);
  const limits = limitsOf(settings, options.limits);
  return {
    settings,
    limits,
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
    policy: new Policy(shared.rules ?? defaultRules(settings)),
    globalEnvironment: new GlobalEnvironment(shared.globalFiles, limits),
    stopping,
  };
}

function observers({ log, metrics }: ServerDeps, sinks: EventSinks): Pick<BrazierOptions, 'onError' | 'onEvents'> {
  return {
    onError(err, stack) {
      metrics.engineErrors.inc();
      log.error({ err, stack }, 'the engine met an error');
    },
    onEvents(events, targets, credential) {
      metrics.countEvents(events);
      sinks.send(events, targets, credential);
      for (const { rootId, physicalId, resourceName, action, status, reason } of events)
        if (physicalId === rootId) log.info({ stack: rootId, name: resourceName, action, status, reason }, 'stack');
    },
  };
}

export async function openServices(settings: Settings, options: ServerOptions, shared: Shared): Promise<OpenServices> {
  const stop = new AbortController();
  const deps = await createDeps(settings, options, shared, stop.signal);
  const { clock, random, limits, types } = deps;
  const located = { ...options, state: settings.state };
  const store = await openStore(locateState(located));
  try {
    const mode = settings.auth === 'keystone' ? keystoneMode(deps, store, located) : await personalMode(deps, located);
    const guests = new ServerGuests(settings, mode);
    const sinks = new EventSinks(deps, mode.connect);
    const brazier = new Brazier({
      ...observers(deps, sinks),
      store: budgeted(store),
      clock,
      random,
      limits,
      types,
      guests,
      tenancy: tenancyOf(deps, settings.auth === 'keystone' ? mode.authenticator : undefined),
      connect: mode.connect,
      async releaseCredential(credential) {
        await sinks.finishedWith(credential);
        await mode.releaseCredential?.(credential);
      },
      runElsewhere: shared.runElsewhere,
    });
    const services: Services = {
      ...deps,
      brazier,
      store,
      guests,
      scheduler: new Scheduler(settings),
      authenticator: mode.authenticator,
      admitStackUser: (...request) => admitStackUser(brazier.guestAuthenticator, ...request),
    };
    return {
      services,
      mode,
      guests,
      sinks,
      beginStopping: () => stop.abort(),
      async stopWork() {
        stop.abort();
        await brazier.close();
        await Promise.race([sinks.settled(), delay(SINK_MILLISECONDS, undefined, { ref: false })]);
      },
      async close() {
        await store.close();
        mode.close?.();
      },
    };
  } catch (error) {
    await store.close();
    throw error;
  }
}
