import type { JsonObject } from '../runtime/json.ts';
import type { Cloud, PollSource, RequestOptions, Service } from './cloud.ts';
import { hasStatus, ignoreNotFound, isUnknownRoute } from './errors.ts';
import { newestPage } from './newest-first.ts';

/** The first microversion with each feature. */
export const CINDER = { messages: '3.5', attachments: '3.27', extendAttached: '3.42' } as const;

export type Volume = {
  readonly id: string;
  readonly name: string | null;
  readonly description: string | null;
  readonly status: string;
  readonly size: number;
  readonly volume_type: string | null;
  readonly multiattach: boolean;
  readonly metadata: Readonly<Record<string, string>>;
  readonly attachments: readonly { readonly server_id: string; readonly device: string }[];
  readonly consistencygroup_id?: string | null;
  readonly volume_image_metadata?: { readonly image_id?: string };
  readonly source_volid?: string | null;
  readonly snapshot_id?: string | null;
};

/** A snapshot or a backup. */
export interface VolumeCopy {
  readonly id: string;
  readonly name: string | null;
  readonly description: string | null;
  readonly status: string;
  readonly size: number;
  readonly volume_id: string;
  readonly fail_reason?: string | null;
}

export type CopyKind = 'snapshot' | 'backup';

const volumePath = (id: string): string => `/volumes/${encodeURIComponent(id)}`;

/** Reads answer `undefined` for what is gone. */
export class CinderApi {
  readonly #cinder: Service;

  constructor(cloud: Cloud) {
    this.#cinder = cloud.service('cinder');
  }

  supports(microversion: string): Promise<boolean> {
    return this.#cinder.supports(microversion);
  }

  async volume(id: string): Promise<Volume | undefined> {
    return (await ignoreNotFound(this.#cinder.get<{ volume: Volume }>(volumePath(id))))?.volume;
  }

  async volumesWith(key: string, value: string): Promise<Volume[]> {
    const volumes = await this.#search<Volume>('volumes', { metadata: JSON.stringify({ [key]: value }) });
    return volumes.filter(({ metadata }) => metadata[key] === value);
  }

  async createVolume(body: JsonObject): Promise<string> {
    return (await this.#cinder.post<{ volume: Volume }>('/volumes', body)).volume.id;
  }

  async updateVolume(id: string, volume: JsonObject): Promise<void> {
    await this.#cinder.put(volumePath(id), { volume });
  }

  async setMetadata(id: string, metadata: JsonObject): Promise<void> {
    await this.#cinder.put(`${volumePath(id)}/metadata`, { metadata });
  }

  async act(id: string, action: string, details: JsonObject, microversion?: string): Promise<void> {
    await this.#cinder.post(`${volumePath(id)}/action`, { [action]: details }, { microversion });
  }

  deleteVolume(id: string): Promise<void> {
    return this.#cinder.delete(volumePath(id));
  }

  /** Cinder's latest explanation of a failure of this volume, where it gives one. */
  async explanation(id: string): Promise<string | undefined> {
    if (!(await this.supports(CINDER.messages))) return undefined;
    type Message = { resource_uuid: string; user_message: string };
    const options = { microversion: CINDER.messages, query: { resource_uuid: id } };
    const messages = await this.#cinder.list<Message>('/messages', 'messages', options).catch((error: unknown) => {
      if (hasStatus(error, 400, 403, 404) || isUnknownRoute(error)) return [];
      throw error;
    });
    return messages.find((message) => message.resource_uuid === id)?.user_message;
  }

  /** The ids of the servers that a volume is reserved for, which its own `attachments` leave out. */
  async reservedFor(id: string): Promise<string[]> {
    if (!(await this.supports(CINDER.attachments))) return [];
    type Attachment = { volume_id: string; instance: string | null; status: string };
    const options = { microversion: CINDER.attachments, query: { volume_id: id } };
    const listed = await this.#cinder
      .list<Attachment>('/attachments', 'attachments', options)
      .catch((error: unknown) => {
        if (hasStatus(error, 400, 403, 404)) return [];
        throw error;
      });
    return listed.flatMap(
      ({ volume_id, instance, status }) => (volume_id === id && status === 'reserved' && instance) || [],
    );
  }

  async copy(kind: CopyKind, id: string): Promise<VolumeCopy | undefined> {
    const path = `/${kind}s/${encodeURIComponent(id)}`;
    return (await ignoreNotFound(this.#cinder.get<Record<CopyKind, VolumeCopy>>(path)))?.[kind];
  }

  async copiesOf(kind: CopyKind, volumeId: string): Promise<VolumeCopy[]> {
    const copies = await this.#search<VolumeCopy>(`${kind}s`, { volume_id: volumeId });
    return copies.filter((copy) => copy.volume_id === volumeId);
  }

  async createBackup(backup: JsonObject): Promise<string> {
    return (await this.#cinder.post<{ backup: VolumeCopy }>('/backups', { backup })).backup.id;
  }

  async restoreBackup(backupId: string, volumeId: string): Promise<void> {
    await this.#cinder.post(`/backups/${encodeURIComponent(backupId)}/restore`, { restore: { volume_id: volumeId } });
  }

  deleteCopy(kind: CopyKind, id: string): Promise<void> {
    return this.#cinder.delete(`/${kind}s/${encodeURIComponent(id)}`);
  }

  async limits(): Promise<Readonly<Record<string, number>>> {
    return (await this.#cinder.get<{ limits: { absolute: Record<string, number> } }>('/limits')).limits.absolute;
  }

  /** Operators choose which filters are allowed, so the caller compares the result again. */
  #search<T>(collection: string, query: RequestOptions['query']): Promise<T[]> {
    const path = `/${collection}/detail`;
    return this.#cinder.list<T>(path, collection, { query }).catch((error: unknown) => {
      if (hasStatus(error, 400)) return this.#cinder.list<T>(path, collection);
      throw error;
    });
  }
}

export const cinderApi = (cloud: Cloud): CinderApi => new CinderApi(cloud);

export const volumePolls: PollSource<Volume> = {
  key: 'cinder.volumes',
  one: (cloud, id) => cinderApi(cloud).volume(id),
  many: newestPage('cinder', 'volumes'),
};
