import type { Cloud } from '../../openstack/cloud.ts';
import { CloudError, LookupError } from '../../openstack/errors.ts';
import { ApiError } from '../http/api-error.ts';

interface StoredObject {
  readonly name: string;
  readonly bytes: number;
}

const MAX_OBJECTS = 1000;

/** A `files_container`: every object of one of the caller's Swift containers, by name. */
export async function containerFiles(cloud: Cloud, container: string, maxBytes: number): Promise<[string, string][]> {
  const swift = cloud.service('swift');
  const path = `/${encodeURIComponent(container)}`;
  try {
    const listing = await swift.get<StoredObject[] | ''>(path, { query: { format: 'json', limit: MAX_OBJECTS + 1 } });
    const objects = listing || [];
    if (objects.length > MAX_OBJECTS || objects.reduce((sum, { bytes }) => sum + bytes, 0) > maxBytes) {
      const message = `Permissible download limit exceeded: the container may hold ${MAX_OBJECTS} objects and ${maxBytes} bytes.`;
      throw new ApiError(400, 'DownloadLimitExceeded', message);
    }
    const download = async ({ name }: StoredObject): Promise<[string, string]> => [
      name,
      await swift.get<string>(`${path}/${name.split('/').map(encodeURIComponent).join('/')}`, { text: true }),
    ];
    return await Promise.all(objects.map(download));
  } catch (error) {
    if (!(error instanceof CloudError || error instanceof LookupError)) throw error;
    throw new ApiError(404, 'NotFound', `Could not fetch files from container ${container}, reason: ${error.message}.`);
  }
}
