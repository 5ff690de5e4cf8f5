import type { JsonObject } from '../../runtime/json.ts';
import { defineTable, notFound, type TableOf } from '../kit/index.ts';

/** A load balancer, or anything under one. The other fields are those on the wire. */
export type Part = JsonObject & {
  readonly id: string;
  readonly project_id: string;
  readonly provisioning_status: string;
  /** The load balancer at the top. */
  readonly balancer: string;
  /** The object whose deletion also deletes this one. */
  readonly parent: string | null;
};

/** A flavor, an availability zone or a profile. A zone's id is its name. */
export type Offering = JsonObject & { readonly id: string; readonly name: string };

const table = <T extends Part | Offering>(kind: string, label: string): TableOf<T> =>
  defineTable<T>(`octavia.${kind}`, { missing: (id) => notFound(`${label} ${id} not found.`) });

export const balancers: TableOf<Part> = table('loadbalancer', 'Load Balancer');
export const listeners: TableOf<Part> = table('listener', 'Listener');
export const pools: TableOf<Part> = table('pool', 'Pool');
export const members: TableOf<Part> = table('member', 'Member');
export const monitors: TableOf<Part> = table('healthmonitor', 'Health Monitor');
export const policies: TableOf<Part> = table('l7policy', 'L7Policy');
export const rules: TableOf<Part> = table('l7rule', 'L7Rule');

export const flavors: TableOf<Offering> = table('flavor', 'Flavor');
export const flavorProfiles: TableOf<Offering> = table('flavorprofile', 'Flavor Profile');
export const zones: TableOf<Offering> = table('availabilityzone', 'Availability Zone');
export const zoneProfiles: TableOf<Offering> = table('availabilityzoneprofile', 'Availability Zone Profile');

export const idsOf = (parts: readonly Part[]): JsonObject[] => parts.map(({ id }) => ({ id }));
