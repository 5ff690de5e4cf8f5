import type { JsonObject } from '../../runtime/json.ts';
import { defineTable, notFound, type Row } from '../kit/index.ts';
import type { TextMap } from '../kit/nova-cinder.ts';
import type { Port } from '../neutron/tables.ts';

export interface Flavor extends Row {
  readonly name: string;
  readonly vcpus: number;
  readonly ram: number;
  readonly disk: number;
  readonly ephemeral: number;
  readonly swap: number;
  readonly rxtx_factor: number;
  readonly is_public: boolean;
  readonly extra_specs: TextMap;
  readonly projects: readonly string[];
}

/** Nova's own record of a port, which lags behind Neutron's. */
export interface Nic {
  readonly port: Pick<Port, 'id' | 'network_id' | 'mac_address' | 'fixed_ips'>;
  readonly madeByNova: boolean;
  readonly tag: string | null;
  readonly state: 'arriving' | 'listed' | 'leaving';
}

export interface Disk {
  readonly volume_id: string;
  readonly device: string;
  readonly delete_on_termination: boolean;
  readonly root: boolean;
}

export type VmState =
  | 'building'
  | 'active'
  | 'stopped'
  | 'paused'
  | 'suspended'
  | 'resized'
  | 'rescued'
  | 'shelved'
  | 'shelved_offloaded'
  | 'error'
  | 'soft-delete';

export interface Server extends Row {
  readonly project_id: string;
  readonly user_id: string;
  readonly name: string;
  readonly description?: string | null;
  readonly accessIPv4?: string;
  readonly accessIPv6?: string;
  readonly vm_state: VmState;
  readonly task_state: string | null;
  /** The status that a `hold-server` fault makes the server show. */
  readonly held?: string;
  readonly locked: boolean;
  readonly fault?: string;
  readonly flavor: Flavor;
  /** What reverting an unconfirmed resize returns to. */
  readonly beforeResize?: Pick<Server, 'flavor' | 'vm_state'>;
  /** Null when the root disk is a volume. */
  readonly image_id: string | null;
  /** The size of the local root disk when it was last written from an image. No resize may go below it. */
  readonly min_disk: number;
  readonly metadata: TextMap;
  readonly tags: readonly string[];
  readonly key_name: string | null;
  readonly user_data: string | null;
  readonly availability_zone: string;
  readonly config_drive: boolean;
  readonly disk_config: string;
  readonly group_id: string | null;
  readonly nics: readonly Nic[];
  /** The MAC addresses of `nics`, repeated here so that the table can index them. */
  readonly macs: readonly string[];
  readonly disks: readonly Disk[];
  readonly created: string;
  readonly launched_at: string | null;
}

/** A key pair's id is `USER_ID/NAME`. */
export interface KeyPair extends Row {
  readonly user_id: string;
  readonly name: string;
  readonly type: string;
  readonly public_key: string;
  readonly fingerprint: string;
}

export interface ServerGroup extends Row {
  readonly name: string;
  readonly user_id: string;
  readonly policy: string;
  readonly rules: JsonObject;
}

export interface Aggregate extends Row {
  readonly name: string;
  readonly hosts: readonly string[];
  readonly metadata: TextMap;
}

export const servers = defineTable<Server>('nova.server', {
  missing: (id) => notFound(`Instance ${id} could not be found.`),
});
export const flavors = defineTable<Flavor>('nova.flavor', {
  missing: (id) => notFound(`Flavor ${id} could not be found.`),
});
export const keyPairs = defineTable<KeyPair>('nova.keypair', {
  missing: (id) => notFound(`Keypair ${id.slice(id.indexOf('/') + 1)} not found for user ${id.split('/')[0]}`),
});
export const serverGroups = defineTable<ServerGroup>('nova.server_group', {
  missing: (id) => notFound(`Instance group ${id} could not be found.`),
});
export const aggregates = defineTable<Aggregate>('nova.aggregate', {
  missing: (id) => notFound(`Aggregate ${id} could not be found.`),
});

export const HOSTS: readonly string[] = ['sandbox', 'lab'];
