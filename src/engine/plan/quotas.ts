import { CloudError, isOutage } from '../../openstack/errors.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { MapValue } from '../../template/value/value.ts';
import { forHandlers } from '../source/properties.ts';
import type { StackReader } from '../step/stack-reader.ts';
import type { PendingWrite } from './plan-context.ts';

/** The extra use of each quota. A replacement counts in full, because it is created before the old object is deleted. */
async function neededBy({ services }: StackReader, writes: readonly PendingWrite[]): Promise<Map<string, number>> {
  const needed = new Map<string, number>();
  for (const { type, properties, instance } of writes) {
    if (type.kind !== 'leaf' || !type.usage) continue;
    const usage = async (of: MapValue): Promise<Readonly<Record<string, number>>> =>
      (await type.usage?.(services.cloud, forHandlers(type.properties, of))) ?? {};
    const before = instance ? await usage(instance.applied.resolved) : {};
    for (const [key, amount] of Object.entries(await usage(properties))) {
      const more = amount - (before[key] ?? 0);
      if (more > 0) needed.set(key, (needed.get(key) ?? 0) + more);
    }
  }
  return needed;
}

/** A warning for each quota that these writes would exceed. */
export async function quotaWarnings(run: StackReader, writes: readonly PendingWrite[]): Promise<Diagnostic[]> {
  const needed = await neededBy(run, writes);
  const warning = (message: string): Diagnostic => ({ severity: 'warning', code: 'quota', message });
  const services = new Set(Array.from(needed.keys(), (key) => key.split('.')[0] as string));
  const warnings = Array.from(services, async (service) => {
    try {
      const left = Object.entries((await run.services.types.quotas.get(service)?.(run.services.cloud)) ?? {});
      return left
        .filter(([key, amount]) => (needed.get(key) ?? Number.NEGATIVE_INFINITY) > amount)
        .map(([key, amount]) =>
          warning(`the quota ${key} will not suffice: ${needed.get(key)} needed, ${Math.max(amount, 0)} left`),
        );
    } catch (error) {
      if (!(error instanceof CloudError) || isOutage(error)) throw error;
      return [warning(`the quotas of ${service} could not be read: ${(error as CloudError).reason}`)];
    }
  });
  return (await Promise.all(warnings)).flat();
}
