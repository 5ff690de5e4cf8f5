import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import { openTestStore } from '../support/store.ts';
import { World } from '../support/world.ts';

let seed = 100;

/** The same user on the same sandbox, with an empty state. */
export async function withNewState({ clock, sandbox }: World): Promise<World> {
  const config = cloudConfigFromEntry(sandbox.credentials());
  const deps = { clock, random: seededRandom(seed++), config, transport: sandbox.transport, sandbox };
  return new World(deps, await openTestStore(clock), {});
}
