import { loadCloudConfig } from '../src/openstack/config.ts';
import { connect } from '../src/openstack/connect.ts';
import { systemClock } from '../src/runtime/clock.ts';
import { systemRandom } from '../src/runtime/random.ts';
import { type Cost, medianOf, printHead, printRow } from './measure.ts';
import { countingCalls, hasTofu, onBaseline, onBrazier, onHeat, onTofu } from './peers.ts';
import { LOCAL, ON_CLOUD } from './workloads.ts';

export interface Rounds {
  readonly rounds: number;
  readonly heatRounds: number;
  /** Heat runs only the workloads that take it less than a minute. */
  readonly quick: boolean;
  chosen(name: string): boolean;
}

const SLOW_ON_HEAT = ['diamond-500', 'group-50', 'servers-20'];

const PEERS = ['Brazier', 'Heat', 'OpenTofu', 'Baseline'] as const;

function cell(cost: Cost | undefined, ours: Cost): string {
  if (!cost) return '';
  const ratio = cost === ours ? '' : ` (${(cost.seconds / ours.seconds).toFixed(2)}×)`;
  const extras = [cost.calls && `${cost.calls} calls`, cost.megabytes && `${Math.round(cost.megabytes)} MB`];
  return [`${cost.seconds.toFixed(2)} s${ratio}`, ...extras.filter(Boolean)].join(', ');
}

/** Peers take turns within each round, so that a temporary slowdown of the machine affects all of them. */
export async function compare({ rounds, heatRounds, quick, chosen }: Rounds): Promise<void> {
  const config = process.env.OS_CLOUD === 'sandbox' ? undefined : loadCloudConfig({ env: process.env });
  const cloud = config && connect(config, { clock: systemClock, random: systemRandom });
  const withHeat = heatRounds > 0 && (await cloud?.has('heat'));
  const withTofu = hasTofu();
  const workloads = [...LOCAL, ...(cloud ? ON_CLOUD : [])].filter(({ name }) => chosen(name));
  if (workloads.length > 0)
    printHead("Create and delete: medians, and each peer's time over Brazier's", 'Workload', ...PEERS);
  for (const workload of workloads) {
    const runs = [
      () => onBrazier(workload),
      cloud &&
        withHeat &&
        !workload.withoutHeat &&
        !(quick && SLOW_ON_HEAT.includes(workload.name)) &&
        (() => onHeat(cloud, workload)),
      withTofu && workload.tofu && (() => onTofu(workload)),
      cloud && workload.baseline && (() => onBaseline(cloud, workload)),
    ];
    const user = workload.baseline && (await cloud?.identity())?.userName;
    const costs: Cost[][] = PEERS.map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, run] of runs.entries()) {
        if (run && (PEERS[index] !== 'Heat' || round < heatRounds))
          costs[index]?.push(await (user ? countingCalls(user, run) : run()));
      }
    }
    const medians = costs.map((all) => (all.length > 0 ? medianOf(all) : undefined));
    printRow(workload.name, ...medians.map((cost) => cell(cost, medians[0] as Cost)));
  }
}
