import { namesOf } from '../faults/declarations.ts';
import { type CloudState, REGION } from '../kit/index.ts';
import { type Endpoint, endpoints, services } from './tables.ts';

/** The address of a sandbox in the caller's own process. No resolver answers for `.invalid`, so it can reach nothing else. */
export const SANDBOX_URL = 'http://sandbox.invalid';

export const INTERFACES: readonly string[] = ['public', 'internal', 'admin'];

export interface CatalogEntry {
  readonly type: string;
  readonly name: string;
  readonly url: string;
}

/** Adds a service to the catalog, or points the one of that type somewhere else. */
export function registerService(cloud: CloudState, { type, name, url }: CatalogEntry): void {
  const id = services(cloud).where('type', type)[0]?.id ?? cloud.random.hex(32);
  services(cloud).put({ id, type, name, enabled: true });
  for (const old of endpoints(cloud).where('service_id', id)) endpoints(cloud).delete(old.id);
  for (const kind of INTERFACES) {
    const endpoint = { service_id: id, interface: kind, region_id: REGION, url, enabled: true };
    endpoints(cloud).put({ id: cloud.random.hex(32), ...endpoint });
  }
}

export const absoluteUrl = (cloud: CloudState, { url }: Endpoint): string =>
  url.startsWith('/') ? cloud.baseUrl + url : url;

const PROJECT_PLACEHOLDER = /[%$]\((?:project|tenant)_id\)s/g;

/** The default region comes first. All regions share one set of objects. */
export const regionsOf = (cloud: CloudState): [string, ...string[]] =>
  namesOf(cloud.faults.settings, 'regions', REGION);

/** `brazier serve` lists itself as Heat, at the sandbox's own address. In-process callers would find nothing there. */
const isOutOfReach = (cloud: CloudState, { id, type }: { id: string; type: string }): boolean =>
  type === 'orchestration' &&
  cloud.baseUrl === SANDBOX_URL &&
  endpoints(cloud)
    .where('service_id', id)
    .some(({ url }) => url.startsWith('/'));

export function catalogFor(cloud: CloudState, projectId: string | undefined): object[] {
  const missing = cloud.faults.settings.missingServices ?? [];
  return services(cloud)
    .all()
    .filter((service) => service.enabled && !missing.includes(service.name) && !isOutOfReach(cloud, service))
    .map(({ id, type, name }) => ({
      id,
      type,
      name,
      endpoints: endpoints(cloud)
        .where('service_id', id)
        .filter(({ enabled, url }) => enabled && (projectId || url.search(PROJECT_PLACEHOLDER) < 0))
        .flatMap((endpoint) =>
          endpoint.region_id === REGION ? regionsOf(cloud).map((region_id) => ({ ...endpoint, region_id })) : endpoint,
        )
        .map((endpoint) => ({
          id: endpoint.id,
          interface: endpoint.interface,
          region: endpoint.region_id,
          region_id: endpoint.region_id,
          url: absoluteUrl(cloud, endpoint).replace(PROJECT_PLACEHOLDER, projectId ?? ''),
        })),
    }));
}
