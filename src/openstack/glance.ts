import type { Json } from '../runtime/json.ts';
import type { Cloud } from './cloud.ts';
import { hasStatus } from './errors.ts';
import { type Findable, find } from './find.ts';

/** Further properties appear beside Glance's own fields. */
export interface Image {
  readonly id: string;
  readonly name: string | null;
  readonly status: string;
  readonly min_disk: number;
  readonly min_ram: number;
  readonly size: number | null;
  readonly visibility: string;
  readonly protected: boolean;
  readonly tags: readonly string[];
  readonly [property: string]: Json | undefined;
}

export const IMAGES: Findable = { service: 'glance', noun: 'image', path: '/images' };

export const findImage = (cloud: Cloud, nameOrId: string): Promise<Image> => find<Image>(cloud, IMAGES, nameOrId);

/** Sets a field or a further property; without a value, removes the property. */
export interface ImagePatch {
  readonly name: string;
  readonly value?: Json;
}

export interface GlanceApi {
  get(id: string): Promise<Image>;
  patch(id: string, changes: readonly ImagePatch[]): Promise<Image>;
  importFrom(id: string, uri: string): Promise<void>;
  /** The message of the image's failed import task. Undefined if there is none, or Glance does not show tasks. */
  importFailure(id: string): Promise<string | undefined>;
  setActive(id: string, active: boolean): Promise<void>;
  /** The ids of the projects that it is shared with. */
  members(id: string): Promise<string[]>;
  addMember(id: string, project: string): Promise<void>;
  removeMember(id: string, project: string): Promise<void>;
}

const PATCH_HEADERS = { 'content-type': 'application/openstack-images-v2.1-json-patch' };

function operationFor({ name, value }: ImagePatch): object {
  const path = `/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`;
  // Glance's `add` also replaces.
  return value === undefined ? { op: 'remove', path } : { op: 'add', path, value };
}

export function glanceApi(cloud: Cloud): GlanceApi {
  const glance = cloud.service('glance');
  const at = (id: string): string => `/images/${encodeURIComponent(id)}`;
  return {
    get: (id) => glance.get(at(id)),
    patch: (id, changes) => glance.patch(at(id), changes.map(operationFor), { headers: PATCH_HEADERS }),
    importFrom: (id, uri) => glance.post(`${at(id)}/import`, { method: { name: 'web-download', uri } }),
    async importFailure(id) {
      try {
        const { tasks } = await glance.get<{ tasks: { status: string; message: string }[] }>(`${at(id)}/tasks`);
        return tasks.find(({ status }) => status === 'failure')?.message;
      } catch (error) {
        if (hasStatus(error, 403, 404)) return undefined;
        throw error;
      }
    },
    setActive: (id, active) => glance.post(`${at(id)}/actions/${active ? 'reactivate' : 'deactivate'}`, undefined),
    async members(id) {
      const { members } = await glance.get<{ members: { member_id: string }[] }>(`${at(id)}/members`);
      return members.map(({ member_id }) => member_id);
    },
    addMember: (id, member) => glance.post(`${at(id)}/members`, { member }),
    removeMember: (id, member) => glance.delete(`${at(id)}/members/${encodeURIComponent(member)}`),
  };
}
