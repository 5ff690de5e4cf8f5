import type { ResourceInfo } from '../../src/api/dashboard/protocol.ts';
import { byParent, keyOf, nearest, type Resources } from './live.ts';

export const endOf = ({ finished_ms = Infinity }: ResourceInfo): number => finished_ms;

const latest = (resources: readonly ResourceInfo[]): ResourceInfo | undefined =>
  resources.reduce<ResourceInfo | undefined>(
    (best, each) => (best && endOf(best) > endOf(each) ? best : each),
    undefined,
  );

/**
 * The chain that decided how long an operation took: the step that ended last, the one that it had to wait for longest,
 * and so on back, and likewise inside each nested stack on the way. `steps` are the resources that it acted on.
 */
export function criticalPath(resources: Resources, steps: readonly ResourceInfo[]): ReadonlySet<ResourceInfo> {
  const members = byParent(steps);
  const acted = new Set(steps);
  const path = new Set<ResourceInfo>();

  // Deleting and suspending follow the links backwards.
  const linkOf = ({ resource_status }: ResourceInfo): 'required_by' | 'depends_on' =>
    /^(DELETE|SUSPEND)_/.test(resource_status) ? 'required_by' : 'depends_on';

  function trace(parent: readonly string[]): void {
    for (let step = latest(members.get(keyOf(parent)) ?? []); step && !path.has(step); ) {
      path.add(step);
      trace(step.path);
      step = latest(nearest(resources, step, linkOf(step), (each) => acted.has(each)));
    }
  }
  trace([]);
  return path;
}
