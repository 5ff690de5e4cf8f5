import { type CloudState, exceedsQuota, HttpError, ok, quotaLimit, route } from '../kit/index.ts';
import { quotaSetRoutes } from '../kit/quota-sets.ts';
import { backups, snapshots, volumes } from './tables.ts';

const sizeOf = (rows: readonly { size: number }[]): number => rows.reduce((sum, { size }) => sum + size, 0);

const USAGE = {
  volumes: (cloud, project) => volumes(cloud).count('project_id', project),
  snapshots: (cloud, project) => snapshots(cloud).count('project_id', project),
  gigabytes: (cloud, project) =>
    sizeOf(volumes(cloud).where('project_id', project)) + sizeOf(snapshots(cloud).where('project_id', project)),
  backups: (cloud, project) => backups(cloud).count('project_id', project),
  backup_gigabytes: (cloud, project) => sizeOf(backups(cloud).where('project_id', project)),
} satisfies Record<string, (cloud: CloudState, projectId: string) => number>;

type QuotaName = keyof typeof USAGE;

export const QUOTA_NAMES = Object.keys(USAGE) as QuotaName[];

export function checkQuota(cloud: CloudState, projectId: string, wanted: Partial<Record<QuotaName, number>>): void {
  for (const name of QUOTA_NAMES) {
    const amount = wanted[name] ?? 0;
    if (amount > 0 && exceedsQuota(cloud, projectId, `cinder.${name}`, () => USAGE[name](cloud, projectId) + amount)) {
      const message = `Maximum number of ${name} allowed (${quotaLimit(cloud, projectId, `cinder.${name}`)}) exceeded for quota '${name}'.`;
      throw new HttpError(413, message, undefined, { 'retry-after': '0' });
    }
  }
}

const LIMITS: Record<QuotaName, readonly [maximum: string, used: string]> = {
  volumes: ['maxTotalVolumes', 'totalVolumesUsed'],
  snapshots: ['maxTotalSnapshots', 'totalSnapshotsUsed'],
  gigabytes: ['maxTotalVolumeGigabytes', 'totalGigabytesUsed'],
  backups: ['maxTotalBackups', 'totalBackupsUsed'],
  backup_gigabytes: ['maxTotalBackupGigabytes', 'totalBackupGigabytesUsed'],
};

export const quotaRoutes = [
  route('getLimits', 'GET /limits', ({ cloud, caller: { projectId } }) => {
    const entries = QUOTA_NAMES.flatMap((name) => [
      [LIMITS[name][0], quotaLimit(cloud, projectId, `cinder.${name}`)],
      [LIMITS[name][1], USAGE[name](cloud, projectId)],
    ]);
    return ok({ limits: { rate: [], absolute: Object.fromEntries(entries) } });
  }),
  ...quotaSetRoutes('cinder', QUOTA_NAMES, USAGE),
];
