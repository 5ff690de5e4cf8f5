import { expect, test } from 'vitest';
import { isChanged } from '../../src/engine/index.ts';
import { SANDBOX_FLAVORS } from '../simulation/audited-world.ts';
import { redesign } from '../simulation/design/generate.ts';
import { Choices, Dice } from '../simulation/dice.ts';
import { inventoryOf } from '../support/inventory.ts';
import { createWorld } from '../support/world.ts';
import { withNewState } from './new-state.ts';

const SEEDS = Array.from({ length: Number(process.env.BRAZIER_TEST_SEEDS ?? 3) }, (_, at) => at + 1);

test.each(SEEDS)(
  "the simulation's design %i is recovered across a crash, with the objects that it had",
  async (seed) => {
    const dice = new Dice(seed);
    const source = redesign(new Choices(dice), { stack: 'app', flavors: SANDBOX_FLAVORS }).source('0');
    await using old = await createWorld({ sandbox: true, seed });
    const empty = await inventoryOf(old.cloud);
    await (await old.stacks.propose('app', source)).apply();
    expect((await old.stacks.wait('app')).stack_status).toBe('CREATE_COMPLETE');
    const [ids, objects] = [await old.ids('app'), await inventoryOf(old.cloud)];
    await using world = await withNewState(old);
    if (objects.length === empty.length) {
      await expect(world.stacks.planRecovery('app', source)).rejects.toThrow('No object');
      return;
    }

    const { imports, matches, ambiguous, missing } = await world.stacks.planRecovery('app', source);

    expect([ambiguous, missing]).toEqual([[], []]);
    // An association's id is made up, and so is not the same.
    const withOwnId = matches.filter(({ resource_type }) => !resource_type.endsWith('Association'));
    expect(withOwnId.filter(({ path, physical_resource_id: id }) => ids[path.join('.')] !== id)).toEqual([]);

    await (await world.stacks.propose('app', source, { imports })).apply();
    world.crashAt(dice.between(0, 30));
    const stack = await world.command((stacks) => stacks.wait('app'));
    expect(stack.stack_status, stack.stack_status_reason).toBe('CREATE_COMPLETE');
    world.crashAt(-1);
    expect(await inventoryOf(world.cloud)).toEqual(objects);
    expect((await world.stacks.propose('app', source)).plan.changes.filter(isChanged)).toEqual([]);
  },
);
