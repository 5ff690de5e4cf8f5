import { limit, quotaSet } from '../quota-set.ts';

export const cinderQuota = quotaSet({
  type: 'OS::Cinder::Quota',
  doc: "A project's block storage quotas. A limit below what is in use is refused. For administrators.",
  service: 'cinder',
  limits: {
    volumes: limit('Volumes.'),
    snapshots: limit('Snapshots.'),
    gigabytes: limit('The size of all volumes and snapshots, in GB.'),
    backups: limit('Backups.'),
    backup_gigabytes: limit('The size of all backups, in GB.'),
  },
});
