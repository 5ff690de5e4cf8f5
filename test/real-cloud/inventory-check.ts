import { loadCloudConfig } from '../../src/openstack/config.ts';
import { connect } from '../../src/openstack/connect.ts';
import { nodeTransport } from '../../src/openstack/http/node-transport.ts';
import { systemClock } from '../../src/runtime/clock.ts';
import { systemRandom } from '../../src/runtime/random.ts';
import { inventoryOf } from '../support/inventory.ts';

/** Fails the run unless the project holds the same objects afterwards as before. */
export default async function checkInventory(): Promise<() => Promise<void>> {
  const { env } = process;
  const config = env.OS_CLOUD && loadCloudConfig({ cloud: env.OS_CLOUD, env });
  if (!config) throw new Error('set OS_CLOUD to a name in clouds.yaml');
  const transport = nodeTransport(config.tls ?? {}, env);
  const cloud = connect(config, { clock: systemClock, random: systemRandom, transport });
  const before = await inventoryOf(cloud);

  return async () => {
    const after = await inventoryOf(cloud);
    const differences = [
      ...after.filter((line) => !before.includes(line)).map((line) => `left behind: ${line}`),
      ...before.filter((line) => !after.includes(line)).map((line) => `lost: ${line}`),
    ];
    if (differences.length === 0) return console.log(`The project holds the same ${after.length} objects as before.`);
    console.error(differences.join('\n'));
    process.exitCode = 1;
  };
}
