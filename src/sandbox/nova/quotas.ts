import { type CloudState, exceedsQuota, forbidden, ok, quotaLimit, route } from '../kit/index.ts';
import { quotaSetRoutes } from '../kit/quota-sets.ts';
import { type Flavor, keyPairs, serverGroups, servers } from './tables.ts';

const total = (cloud: CloudState, projectId: string, size: keyof Flavor & ('vcpus' | 'ram')): number =>
  servers(cloud)
    .where('project_id', projectId)
    .reduce((sum, { flavor }) => sum + flavor[size], 0);

const USAGE = {
  instances: (cloud, project) => servers(cloud).count('project_id', project),
  cores: (cloud, project) => total(cloud, project, 'vcpus'),
  ram: (cloud, project) => total(cloud, project, 'ram'),
  key_pairs: (cloud, project) => keyPairs(cloud).count('project_id', project),
  server_groups: (cloud, project) => serverGroups(cloud).count('project_id', project),
} satisfies Record<string, (cloud: CloudState, projectId: string) => number>;

export const QUOTA_NAMES = [
  ...Object.keys(USAGE),
  ...['metadata_items', 'server_group_members', 'fixed_ips', 'floating_ips', 'security_groups', 'security_group_rules'],
  ...['injected_files', 'injected_file_content_bytes', 'injected_file_path_bytes'],
];

/** Throws 403 if adding these amounts exceeds a limit. For a quota that is not in `USAGE`, the amount is the total. */
export function checkQuota(cloud: CloudState, projectId: string, wanted: Readonly<Record<string, number>>): void {
  for (const [name, amount] of Object.entries(wanted)) {
    const used = (): number => USAGE[name as keyof typeof USAGE]?.(cloud, projectId) ?? 0;
    if (amount > 0 && exceedsQuota(cloud, projectId, `nova.${name}`, () => used() + amount)) {
      const limit = quotaLimit(cloud, projectId, `nova.${name}`);
      throw forbidden(
        `Quota exceeded for ${name}: Requested ${amount}, but already used ${used()} of ${limit} ${name}`,
      );
    }
  }
}

export const quotaRoutes = [
  route('getLimits', 'GET /limits', ({ cloud, caller: { projectId } }) => {
    const limit = (name: string): number => quotaLimit(cloud, projectId, `nova.${name}`);
    const absolute = {
      maxTotalInstances: limit('instances'),
      maxTotalCores: limit('cores'),
      maxTotalRAMSize: limit('ram'),
      maxServerMeta: limit('metadata_items'),
      maxTotalKeypairs: limit('key_pairs'),
      maxServerGroups: limit('server_groups'),
      maxServerGroupMembers: limit('server_group_members'),
      totalInstancesUsed: USAGE.instances(cloud, projectId),
      totalCoresUsed: USAGE.cores(cloud, projectId),
      totalRAMUsed: USAGE.ram(cloud, projectId),
      totalServerGroupsUsed: USAGE.server_groups(cloud, projectId),
    };
    return ok({ limits: { rate: [], absolute } });
  }),
  ...quotaSetRoutes('nova', QUOTA_NAMES, USAGE),
];
