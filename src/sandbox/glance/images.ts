import {
  type Caller,
  type CloudState,
  defineTable,
  forbidden,
  notFound,
  owns,
  type Request,
  type Row,
  timestamp,
} from '../kit/index.ts';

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
  /** Custom properties, which Glance shows beside its own fields. */
  readonly properties: Readonly<Record<string, string>>;
  /** The membership status of each project that the image is shared with. */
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

export function newImage(cloud: CloudState, id: string, projectId: string): Image {
  return {
    id,
    project_id: projectId,
    name: null,
    status: 'queued',
    visibility: 'shared',
    protected: false,
    os_hidden: false,
    disk_format: null,
    container_format: null,
    min_disk: 0,
    min_ram: 0,
    size: null,
    tags: [],
    properties: {},
    members: {},
    created_at: timestamp(cloud),
    updated_at: timestamp(cloud),
  };
}

export const visibleImage = ({ cloud, caller, params }: Request<'id'>): Image =>
  images(cloud).require(params.id, (image) => canSeeImage(caller, image));

export function ownImage(request: Request<'id'>): Image {
  const image = visibleImage(request);
  if (!owns(request.caller, image)) throw forbidden('You are not permitted to modify this image.');
  return image;
}
