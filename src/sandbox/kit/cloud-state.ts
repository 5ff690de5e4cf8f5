import type { Random } from '../../runtime/random.ts';
import type { Faults } from '../faults/faults.ts';
import type { Database } from './database.ts';
import type { SandboxService } from './service.ts';
import type { Schedule } from './transitions.ts';

/** One simulated cloud, as its services see it. They reach each other's records through the same tables. */
export interface CloudState {
  readonly database: Database;
  readonly schedule: Schedule;
  readonly random: Random;
  readonly faults: Faults;
  readonly baseUrl: string;
  readonly services: readonly SandboxService[];
  /** Inside a transition, the moment it was due. */
  now(): number;
}

/** `2030-01-01T00:00:00Z`, as Nova, Neutron and Glance write times. */
export const timestamp = (cloud: CloudState): string => `${new Date(cloud.now()).toISOString().slice(0, 19)}Z`;

/** `2030-01-01T00:00:00.000000`, as Cinder and Designate do. */
export const preciseTimestamp = (cloud: CloudState): string => new Date(cloud.now()).toISOString().replace('Z', '000');
