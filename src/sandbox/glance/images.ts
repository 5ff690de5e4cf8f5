import { type Caller, defineTable, notFound, owns, type Row } from '../kit/index.ts';

export interface Image extends Row {
  readonly project_id: string;
  readonly name: string | null;
  readonly status: 'queued' | 'importing' | 'active' | 'deactivated';
  readonly visibility: string;
  readonly protected: boolean;
  readonly os_hidden: boolean;
  readonly disk_format: string | null;
  readonly container_format: string | null;
  readonly min_disk: number;
  readonly min_ram: number;
  readonly size: number | null;
  readonly tags: readonly string[];
  /** Further properties, which Glance shows beside its own. */
  readonly properties: Readonly<Record<string, string>>;
  /** Projects that it is shared with, and whether each has accepted. */
  readonly members: Readonly<Record<string, string>>;
  readonly created_at: string;
  readonly updated_at: string;
}

export const images = defineTable<Image>('glance.image', {
  missing: (id) => notFound(`No image found with ID ${id}`),
});

export function canSeeImage(caller: Caller, image: Image): boolean {
  if (owns(caller, image) || image.visibility === 'public' || image.visibility === 'community') return true;
  return image.visibility === 'shared' && Object.hasOwn(image.members, caller.projectId);
}
