import type { Random } from '../../runtime/random.ts';
import type { Faults } from '../faults/faults.ts';
import type { Database } from './database.ts';
import type { Schedule } from './schedule.ts';

/** Where a service is served, as the catalog needs to know it. */
export interface ServiceAddress {
  readonly name: string;
  /** The service type in the catalog. */
  readonly type: string;
  /** What routes are relative to: `/v2.1`, `/v3/{project}`, `/v1/AUTH_{project}`. The project is `params.project`. */
  readonly root: string;
  /** Whether the catalog's URL includes the root (Nova) or stops before it (Neutron). */
  readonly rootInCatalog: boolean;
}

/** One simulated cloud, as its services see it. They reach each other's records through the same tables. */
export interface CloudState {
  readonly database: Database;
  readonly schedule: Schedule;
  readonly random: Random;
  readonly faults: Faults;
  readonly baseUrl: string;
  readonly services: readonly ServiceAddress[];
  /** The current time; during a transition, the time at which that transition was due. */
  now(): number;
}

/** `2030-01-01T00:00:00Z`, as Nova, Neutron and Glance write times. */
export const timestamp = (cloud: CloudState): string => `${new Date(cloud.now()).toISOString().slice(0, 19)}Z`;

/** `2030-01-01T00:00:00.000000`, as Cinder and Designate do. */
export const preciseTimestamp = (cloud: CloudState): string => new Date(cloud.now()).toISOString().replace('Z', '000');
