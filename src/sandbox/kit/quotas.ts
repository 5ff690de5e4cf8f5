import type { CloudState } from './cloud-state.ts';
import { defineTable } from './database.ts';
import type { Row } from './table.ts';

interface Quota extends Row {
  readonly limit: number;
}

const quotas = defineTable<Quota>('sandbox.quota', { internal: true });

export const UNLIMITED = -1;

/** The project's own limit, else the one in the settings, else unlimited. `name` is like `nova.instances`. */
export function quotaLimit(cloud: CloudState, projectId: string, name: string): number {
  return quotas(cloud).get(`${projectId}/${name}`)?.limit ?? cloud.faults.settings.quotas?.[name] ?? UNLIMITED;
}

/** A `limit` of null restores the default. */
export function setQuota(cloud: CloudState, projectId: string, name: string, limit: number | null): void {
  if (limit === null) quotas(cloud).delete(`${projectId}/${name}`);
  else quotas(cloud).put({ id: `${projectId}/${name}`, project_id: projectId, limit });
}

export function resetQuotas(cloud: CloudState, projectId: string, service: string): void {
  for (const { id } of quotas(cloud).where('project_id', projectId)) {
    if (id.startsWith(`${projectId}/${service}.`)) quotas(cloud).delete(id);
  }
}

/** `total` gives the usage after the request. It is called only when there is a limit. */
export function exceedsQuota(cloud: CloudState, projectId: string, name: string, total: () => number): boolean {
  const limit = quotaLimit(cloud, projectId, name);
  return limit !== UNLIMITED && total() > limit;
}
