import { splitAtVersion } from './catalog.ts';
import { CloudError, isOutage } from './errors.ts';

export interface VersionRange {
  readonly min: string;
  readonly max: string;
}

interface VersionEntry {
  readonly id?: string;
  readonly version?: string;
  readonly max_version?: string;
  readonly min_version?: string;
}

interface VersionDocument {
  readonly version?: VersionEntry;
  readonly versions?: readonly VersionEntry[] | { readonly values?: readonly VersionEntry[] };
}

/** As two integers: 2.100 follows 2.99. */
export function compareVersions(a: string, b: string): number {
  const parts = (version: string): number[] => version.replace(/^v/, '').split('.').map(Number);
  const [[aMajor = 0, aMinor = 0], [bMajor = 0, bMinor = 0]] = [parts(a), parts(b)];
  return aMajor - bMajor || aMinor - bMinor;
}

export const isWithin = (version: string, { min, max }: VersionRange): boolean =>
  compareVersions(min, version) <= 0 && compareVersions(version, max) <= 0;

/** The versions that an endpoint offers. If it refuses to publish them, it is taken to have only the first. */
export async function discoverVersions(
  root: string,
  hasMicroversions: boolean,
  get: (url: string) => Promise<VersionDocument | undefined>,
): Promise<VersionRange> {
  const { base, version = 'v1' } = splitAtVersion(root);
  const major = Number.parseInt(version.slice(1), 10);
  const places = [`${base}/${version}/`, `${base}/`];
  let unanswered: CloudError | undefined;
  for (const url of hasMicroversions ? places : places.reverse()) {
    const document = await get(url).catch((error: unknown) => {
      if (!(error instanceof CloudError)) throw error;
      if (error.details.foreignStatus !== undefined) unanswered ??= error;
      else if (isOutage(error)) throw error;
      return undefined;
    });
    const best = entriesOf(document)
      .map((entry) => ({
        min: entry.min_version || `${major}.0`,
        max: entry.max_version || entry.version || entry.id?.replace(/^v/, '') || '',
      }))
      .filter(({ max }) => compareVersions(max, `${major}`) >= 0 && compareVersions(max, `${major + 1}`) < 0)
      .sort((a, b) => compareVersions(b.max, a.max))[0];
    if (best) return best;
  }
  // The result is remembered, so a proxy's page must not pass for "no microversions".
  if (unanswered) throw unanswered;
  return { min: `${major}.0`, max: version.includes('.') ? version.slice(1) : `${major}.0` };
}

function entriesOf(document: VersionDocument | undefined): readonly VersionEntry[] {
  const { version, versions } = document ?? {};
  if (version) return [version];
  return Array.isArray(versions) ? versions : ((versions as { values?: VersionEntry[] } | undefined)?.values ?? []);
}
