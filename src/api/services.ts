import type { CoreServices } from './core-services.ts';
import type { Scheduler } from './http/scheduler.ts';

export type { ServerDeps } from './core-services.ts';

/** Everything that routes use. */
export interface Services extends CoreServices {
  readonly scheduler: Scheduler;
}
