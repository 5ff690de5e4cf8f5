import { badRequest, type CloudState, HttpError, ok, type Reply, type SandboxService } from '../kit/index.ts';

export function compareVersions(a: string, b: string): number {
  const [aMajor = 0, aMinor = 0] = a.split('.').map(Number);
  const [bMajor = 0, bMinor = 0] = b.split('.').map(Number);
  return aMajor - bMajor || aMinor - bMinor;
}

function latest(cloud: CloudState, { name, microversions }: SandboxService): string | undefined {
  const { settings } = cloud.faults;
  const current = settings.release === 'current' ? microversions?.current : undefined;
  return settings.microversions?.[name] ?? current ?? microversions?.max;
}

/** The microversion that the request asks for, if the service has any. */
export function negotiateVersion(
  cloud: CloudState,
  service: SandboxService,
  headers: Readonly<Record<string, string>>,
): string | undefined {
  if (!service.microversions) return undefined;
  const { header, min } = service.microversions;
  const max = latest(cloud, service) as string;
  const [word, version] = headers['openstack-api-version']?.trim().split(/\s+/) ?? [];
  const asked = (word === header ? version : headers[`x-openstack-${service.name}-api-version`]) ?? min;
  if (asked === 'latest') return max;
  if (!/^\d+\.\d+$/.test(asked)) throw badRequest(`API Version String ${asked} is of invalid format.`);
  if (compareVersions(asked, min) < 0 || compareVersions(asked, max) > 0) {
    throw new HttpError(406, `Version ${asked} is not supported by the API. Minimum is ${min} and maximum is ${max}.`);
  }
  return asked;
}

export const versionSegment = (service: SandboxService): string => service.root.split('/')[1] as string;

/** What a service answers at its own URL, and at its version's. */
export function discover(cloud: CloudState, service: SandboxService, versioned: boolean): Reply {
  const url = `${cloud.baseUrl}/${service.name}`;
  if (service.discover) return service.discover(url, versioned);
  const segment = versionSegment(service);
  const version = {
    id: segment.includes('.') ? segment : `${segment}.0`,
    status: 'CURRENT',
    version: latest(cloud, service),
    min_version: service.microversions?.min,
    links: [{ rel: 'self', href: `${url}/${segment}/` }],
  };
  // Cinder's root continues after the version, and Cinder lists all its versions at both URLs.
  return ok(versioned && service.root === `/${segment}` ? { version } : { versions: [version] });
}
