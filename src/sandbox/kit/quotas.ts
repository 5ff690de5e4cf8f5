import type { CloudState } from './cloud-state.ts';
import { defineTable, type Row } from './table.ts';

interface Quota extends Row {
  readonly limit: number;
}

const quotas = defineTable<Quota>('sandbox.quota', { internal: true });

export const UNLIMITED = -1;

/** The project's own limit, else the scripted one, else none. Names are `nova.instances`, `neutron.port`. */
export function quotaLimit(cloud: CloudState, projectId: string, name: string): number {
  return quotas(cloud).get(`${projectId}/${name}`)?.limit ?? cloud.faults.settings.quotas?.[name] ?? UNLIMITED;
}

/** Null brings the default back. */
export function setQuota(cloud: CloudState, projectId: string, name: string, limit: number | null): void {
  if (limit === null) quotas(cloud).delete(`${projectId}/${name}`);
  else quotas(cloud).put({ id: `${projectId}/${name}`, project_id: projectId, limit });
}

export function resetQuotas(cloud: CloudState, projectId: string, service: string): void {
  for (const { id } of quotas(cloud).where('project_id', projectId)) {
    if (id.startsWith(`${projectId}/${service}.`)) quotas(cloud).delete(id);
  }
}

/** `total` is the use that the request would lead to. It is only worked out when there is a limit. */
export function exceedsQuota(cloud: CloudState, projectId: string, name: string, total: () => number): boolean {
  const limit = quotaLimit(cloud, projectId, name);
  return limit !== UNLIMITED && total() > limit;
}
