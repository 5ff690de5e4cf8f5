import type { Logger } from 'pino';
import type { Brazier } from '../app/brazier.ts';
import type { GuestSettings } from '../app/guests/guests.ts';
import type { TypeRegistry } from '../app/model.ts';
import type { Store } from '../app/state.ts';
import type { ResourceModule } from '../provider/resource-type.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import type { Limits } from '../template/limits.ts';
import type { Authenticator } from './auth/authenticator.ts';
import type { Admission, Principal, Rule } from './auth/policy.ts';
import type { GlobalEnvironment } from './global-environment.ts';
import type { Metrics } from './monitoring/metrics.ts';
import type { Outbound } from './outbound/outbound.ts';
import type { Policy } from './policy/policy.ts';
import type { Settings } from './settings.ts';

/** The server's dependencies that exist before the state is opened. */
export interface ServerDeps {
  readonly settings: Settings;
  readonly limits: Limits;
  /** The resource types of plug-ins. */
  readonly modules: readonly ResourceModule[];
  readonly types: TypeRegistry;
  readonly clock: Clock;
  readonly random: Random;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly outbound: Outbound;
  readonly policy: Policy;
  readonly globalEnvironment: GlobalEnvironment;
  /** Aborted when the server begins to shut down: streams should end then. */
  readonly stopping: AbortSignal;
}

/** What is there once the state is open. The server's threads are built on this. */
export interface CoreServices extends ServerDeps {
  readonly brazier: Brazier;
  readonly store: Store;
  readonly guests: GuestSettings;
  readonly authenticator: Authenticator;
  /** Admits a stack user only if the route's parameters name that user's own resource. */
  admitStackUser(principal: Principal, rule: Rule, params: Record<string, string>): Promise<Admission | undefined>;
}
