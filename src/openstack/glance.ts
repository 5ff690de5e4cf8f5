import type { Json } from '../runtime/json.ts';
import type { Cloud } from './cloud.ts';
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
