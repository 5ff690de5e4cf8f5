import type { Cloud, PollSource, RequestOptions, ServiceRef } from './cloud.ts';

const SMALLEST_PAGE = 100;

/**
 * Polls many objects of a service that lists newest first and cannot filter by id. Only one page is read, so that a
 * wait never lists the whole of a large project; what that page lacks is then read by id.
 */
export function newestPage<T extends { readonly id: string }>(
  service: ServiceRef,
  collection: string,
  options: (cloud: Cloud) => Promise<RequestOptions> = async () => ({}),
): PollSource<T>['many'] {
  return async (cloud, ids) => {
    const query = { limit: Math.max(SMALLEST_PAGE, 2 * ids.length) };
    const page = await cloud
      .service(service)
      .get<Record<string, readonly T[]>>(`/${collection}/detail`, { ...(await options(cloud)), query });
    return new Map(page[collection]?.map((each) => [each.id, each]));
  };
}
