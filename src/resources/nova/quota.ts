import { limit, quotaSet } from '../quota-set.ts';

export const novaQuota = quotaSet({
  type: 'OS::Nova::Quota',
  doc: "A project's compute quotas. For administrators.",
  service: 'nova',
  limits: {
    cores: limit('Virtual CPUs in all.'),
    instances: limit('Servers.'),
    ram: limit('Memory in all, in MB.'),
    key_pairs: limit('Key pairs of each user.'),
    metadata_items: limit('Metadata keys of each server.'),
    server_groups: limit('Server groups.'),
    server_group_members: limit('Servers in each group.'),
    fixed_ips: limit("Fixed addresses, on clouds with Nova's own networking."),
    floating_ips: limit("Floating IPs, on clouds with Nova's own networking."),
    security_groups: limit("Security groups, on clouds with Nova's own networking."),
    security_group_rules: limit("Rules of each security group, on clouds with Nova's own networking."),
    injected_files: limit('Personality files of each server.', 'DEPRECATED'),
    injected_file_content_bytes: limit('Bytes in each personality file.', 'DEPRECATED'),
    injected_file_path_bytes: limit("Bytes in each personality file's path.", 'DEPRECATED'),
  },
});
