import type { JsonObject } from '../runtime/json.ts';
import type { Cloud, PollSource, RequestOptions, Service } from './cloud.ts';
import { ignoreNotFound } from './errors.ts';
import { newestPage } from './newest-first.ts';

/** The first microversion with each feature. */
export const NOVA = {
  keyTypes: '2.2',
  deleteOnTerminationShown: '2.3',
  remoteConsoles: '2.8',
  keysOfOtherUsers: '2.10',
  softPolicies: '2.15',
  descriptions: '2.19',
  volumesWhileShelved: '2.20',
  tags: '2.26',
  allocateNetwork: '2.37',
  nicTags: '2.42',
  nicTagsOnAttach: '2.49',
  tagsAtBoot: '2.52',
  userDataOnRebuild: '2.57',
  multiattach: '2.60',
  groupRules: '2.64',
  volumeTypeAtBoot: '2.67',
  downCellStubs: '2.69',
  deleteOnTerminationOnAttach: '2.79',
  deleteOnTerminationUpdate: '2.85',
  keyNames: '2.92',
  reimageBootVolume: '2.93',
} as const;

/** Later microversions describe a server's flavor without its id. */
const LAST_WITH_FLAVOR_ID = '2.46';

export type Address = {
  readonly addr: string;
  readonly version: number;
  readonly 'OS-EXT-IPS:type': 'fixed' | 'floating';
  readonly 'OS-EXT-IPS-MAC:mac_addr': string;
};

export type Server = {
  readonly id: string;
  readonly name: string;
  readonly description?: string | null;
  readonly status: string;
  readonly flavor: { readonly id: string };
  /** Empty text when the root disk is a volume. */
  readonly image: { readonly id: string } | '';
  readonly metadata: Readonly<Record<string, string>>;
  readonly tags?: readonly string[];
  readonly addresses: Readonly<Record<string, readonly Address[]>>;
  readonly locked?: boolean;
  readonly accessIPv4: string;
  readonly accessIPv6: string;
  readonly fault?: { readonly code: number; readonly message: string };
  readonly 'OS-EXT-STS:task_state': string | null;
  readonly 'OS-EXT-AZ:availability_zone': string;
  readonly 'OS-EXT-SRV-ATTR:instance_name'?: string;
  readonly 'OS-SRV-USG:launched_at': string | null;
  readonly 'os-extended-volumes:volumes_attached': readonly {
    readonly id: string;
    readonly delete_on_termination?: boolean;
  }[];
};

export interface ServerInterface {
  readonly port_id: string;
  readonly net_id: string;
  readonly mac_addr: string;
  readonly fixed_ips: readonly { readonly subnet_id: string; readonly ip_address: string }[];
}

export type VolumeAttachment = {
  readonly serverId: string;
  readonly volumeId: string;
  readonly device?: string;
};

export interface Flavor {
  readonly id: string;
  readonly name: string;
  readonly vcpus: number;
  readonly ram: number;
  readonly disk: number;
}

export type KeyPair = { readonly name: string; readonly public_key: string; readonly private_key?: string };

/** True if Nova accepts this name of a key pair only from `NOVA.keyNames` on. */
export const hasExtendedName = (name: string): boolean => /[@.]/.test(name);

const serverPath = (id: string): string => `/servers/${encodeURIComponent(id)}`;
const attachmentPath = (serverId: string, volumeId: string): string =>
  `${serverPath(serverId)}/os-volume_attachments/${encodeURIComponent(volumeId)}`;

/** Reads answer `undefined` for what is gone. */
export class NovaApi {
  readonly #nova: Service;

  constructor(cloud: Cloud) {
    this.#nova = cloud.service('nova');
  }

  supports(microversion: string): Promise<boolean> {
    return this.#nova.supports(microversion);
  }

  /** The first of these that the cloud offers. */
  async firstSupported(...microversions: string[]): Promise<string | undefined> {
    for (const microversion of microversions) if (await this.supports(microversion)) return microversion;
    return undefined;
  }

  async serverReading(): Promise<RequestOptions> {
    return { microversion: await this.firstSupported(LAST_WITH_FLAVOR_ID, NOVA.tags, NOVA.deleteOnTerminationShown) };
  }

  async server(id: string): Promise<Server | undefined> {
    const options = await this.serverReading();
    return (await ignoreNotFound(this.#nova.get<{ server: Server }>(serverPath(id), options)))?.server;
  }

  async servers(query: RequestOptions['query']): Promise<Server[]> {
    return this.#nova.list('/servers/detail', 'servers', { ...(await this.serverReading()), query });
  }

  /** The servers in cells that do not answer. Only a list without filters shows them. */
  async unreachableServers(): Promise<string[]> {
    const microversion = await this.firstSupported(NOVA.downCellStubs);
    if (!microversion) return [];
    const { servers } = await this.#nova.get<{ servers: Partial<Server>[] }>('/servers', { microversion });
    return servers.filter(({ status }) => status === 'UNKNOWN').map(({ id }) => id as string);
  }

  async createServer(body: JsonObject, microversion: string | undefined): Promise<string> {
    return (await this.#nova.post<{ server: Server }>('/servers', body, { microversion })).server.id;
  }

  async rename(id: string, name: string): Promise<void> {
    await this.#nova.put(serverPath(id), { server: { name } });
  }

  async setDescription(id: string, description: string | null): Promise<void> {
    await this.#nova.put(serverPath(id), { server: { description } }, { microversion: NOVA.descriptions });
  }

  async setMetadata(id: string, metadata: JsonObject): Promise<void> {
    await this.#nova.put(`${serverPath(id)}/metadata`, { metadata });
  }

  async setTags(id: string, tags: readonly string[]): Promise<void> {
    await this.#nova.put(`${serverPath(id)}/tags`, { tags }, { microversion: NOVA.tags });
  }

  async act(id: string, action: string, details: JsonObject | null = null, microversion?: string): Promise<void> {
    await this.#nova.post(`${serverPath(id)}/action`, { [action]: details }, { microversion });
  }

  /** Returns the image's id. */
  async createImage(id: string, name: string, metadata: JsonObject): Promise<string> {
    const body = { createImage: { name, metadata } };
    const { location = '' } = (await this.#nova.request('POST', `${serverPath(id)}/action`, { body })).headers;
    return location.slice(location.lastIndexOf('/') + 1);
  }

  async consoleUrl(id: string, protocol: string, type: string): Promise<string> {
    const reply = await this.#nova.post<{ remote_console: { url: string } }>(
      `${serverPath(id)}/remote-consoles`,
      { remote_console: { protocol, type } },
      { microversion: NOVA.remoteConsoles },
    );
    return reply.remote_console.url;
  }

  deleteServer(id: string): Promise<void> {
    return this.#nova.delete(serverPath(id));
  }

  async interfaces(id: string): Promise<ServerInterface[]> {
    return (
      (await ignoreNotFound(
        this.#nova.list<ServerInterface>(`${serverPath(id)}/os-interface`, 'interfaceAttachments'),
      )) ?? []
    );
  }

  async attachPort(id: string, portId: string, tag: string | undefined): Promise<void> {
    const microversion = tag ? NOVA.nicTagsOnAttach : undefined;
    const interfaceAttachment = { port_id: portId, tag: tag || undefined };
    await this.#nova.post(`${serverPath(id)}/os-interface`, { interfaceAttachment }, { microversion });
  }

  detachPort(id: string, portId: string): Promise<void> {
    return this.#nova.delete(`${serverPath(id)}/os-interface/${encodeURIComponent(portId)}`);
  }

  attachments(serverId: string): Promise<VolumeAttachment[]> {
    return this.#nova.list(`${serverPath(serverId)}/os-volume_attachments`, 'volumeAttachments');
  }

  async attachment(serverId: string, volumeId: string): Promise<VolumeAttachment | undefined> {
    const request = this.#nova.get<{ volumeAttachment: VolumeAttachment }>(attachmentPath(serverId, volumeId));
    return (await ignoreNotFound(request))?.volumeAttachment;
  }

  async attachVolume(serverId: string, volumeId: string, device?: string, deleteWithServer = false): Promise<void> {
    const microversion = await this.firstSupported(
      NOVA.deleteOnTerminationOnAttach,
      NOVA.multiattach,
      NOVA.volumesWhileShelved,
    );
    const delete_on_termination = microversion === NOVA.deleteOnTerminationOnAttach ? deleteWithServer : undefined;
    const body = { volumeAttachment: { volumeId, device: device || undefined, delete_on_termination } };
    await this.#nova.post(`${serverPath(serverId)}/os-volume_attachments`, body, { microversion });
  }

  /** Lets an attached volume outlive its server. */
  async keepVolumeOnTermination(serverId: string, volumeId: string): Promise<void> {
    const body = { volumeAttachment: { volumeId, delete_on_termination: false } };
    await this.#nova.put(attachmentPath(serverId, volumeId), body, { microversion: NOVA.deleteOnTerminationUpdate });
  }

  detachVolume(serverId: string, volumeId: string, microversion?: string): Promise<void> {
    return this.#nova.delete(attachmentPath(serverId, volumeId), { microversion });
  }

  async flavor(id: string): Promise<Flavor | undefined> {
    return (await ignoreNotFound(this.#nova.get<{ flavor: Flavor }>(`/flavors/${encodeURIComponent(id)}`)))?.flavor;
  }

  async keyPair(name: string, userId?: string): Promise<KeyPair | undefined> {
    const path = `/os-keypairs/${encodeURIComponent(name)}`;
    return (await ignoreNotFound(this.#nova.get<{ keypair: KeyPair }>(path, await this.#keysOf(userId))))?.keypair;
  }

  async createKeyPair(keypair: JsonObject): Promise<KeyPair> {
    const { microversion } = hasExtendedName(String(keypair.name))
      ? { microversion: NOVA.keyNames }
      : await this.#keysOf(undefined);
    return (await this.#nova.post<{ keypair: KeyPair }>('/os-keypairs', { keypair }, { microversion })).keypair;
  }

  async deleteKeyPair(name: string, userId?: string): Promise<void> {
    await this.#nova.delete(`/os-keypairs/${encodeURIComponent(name)}`, await this.#keysOf(userId));
  }

  async limits(): Promise<Readonly<Record<string, number>>> {
    return (await this.#nova.get<{ limits: { absolute: Record<string, number> } }>('/limits')).limits.absolute;
  }

  async #keysOf(userId: string | undefined): Promise<RequestOptions> {
    return {
      microversion: await this.firstSupported(NOVA.keysOfOtherUsers, NOVA.keyTypes),
      query: { user_id: userId },
    };
  }
}

export const novaApi = (cloud: Cloud): NovaApi => new NovaApi(cloud);

export const serverPolls: PollSource<Server> = {
  key: 'nova.servers',
  one: (cloud, id) => novaApi(cloud).server(id),
  many: newestPage('nova', 'servers', (cloud) => novaApi(cloud).serverReading()),
};
