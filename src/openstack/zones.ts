import type { Cloud } from './cloud.ts';

/** The names of the zones that servers can be put in. */
export async function availabilityZones(cloud: Cloud): Promise<string[]> {
  const nova = cloud.service('nova');
  const { availabilityZoneInfo } = await nova.get<{ availabilityZoneInfo: { zoneName: string }[] }>(
    '/os-availability-zone',
  );
  return availabilityZoneInfo.map(({ zoneName }) => zoneName);
}
