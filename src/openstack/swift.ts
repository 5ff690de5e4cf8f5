import type { Cloud } from './cloud.ts';
import { ignoreNotFound } from './errors.ts';

export type SwiftHeaders = Readonly<Record<string, string>>;

/** `/CONTAINER` or `/CONTAINER/OBJECT`. */
export function swiftPath(...names: string[]): string {
  // A URL parser would take these for steps up the path, and so address the container or the account instead.
  const unreachable = names.find((name) => /^\.{0,2}$/.test(name));
  if (unreachable !== undefined) throw new Error(`the Swift name "${unreachable}" cannot be written in a URL`);
  return names.map((name) => `/${encodeURIComponent(name)}`).join('');
}

/** Asks for the newest replica: a lagging one could deny a container that exists. */
export async function headContainer(cloud: Cloud, container: string): Promise<SwiftHeaders | undefined> {
  const request = cloud.service('swift').request('HEAD', swiftPath(container), { headers: { 'x-newest': 'true' } });
  return (await ignoreNotFound(request))?.headers;
}

/** None if the container is gone. */
export async function objectNames(cloud: Cloud, container: string, prefix?: string): Promise<string[]> {
  const query = { format: 'json', prefix };
  const objects = await ignoreNotFound(
    cloud.service('swift').list<{ name: string }>(swiftPath(container), '', { query }),
  );
  return (objects ?? []).map(({ name }) => name);
}
