import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withBatches } from '../../src/engine/state/codec/source.ts';
import type { ChildDefinition, ExpandContext, Expansion, Member } from '../../src/provider/composite-type.ts';
import { autoScalingGroup } from '../../src/resources/heat/groups/auto-scaling-group.ts';
import { resourceGroup } from '../../src/resources/heat/groups/resource-group.ts';
import type { RollingPolicy } from '../../src/resources/heat/groups/rolling.ts';
import type { JsonObject } from '../../src/runtime/json.ts';
import { fromPlain } from '../../src/template/value/plain.ts';
import { type MapValue, sameValue, type Value } from '../../src/template/value/value.ts';

type Stage = ReadonlyMap<string, Value>;
type Expand = (ctx: ExpandContext, size: number, version: string, policy: RollingPolicy) => Expansion;

const definition = (version: string): Value => fromPlain({ type: 'OS::Heat::Value', properties: { value: version } });

const KINDS: Record<string, Expand> = {
  ResourceGroup: (ctx, count, version, rolling_update) =>
    resourceGroup.expand({ ...ctx, updatePolicy: { rolling_update } }, {
      count,
      resource_def: definition(version),
      index_var: '%index%',
      removal_policies: [],
      removal_policies_mode: 'append',
    } as unknown as JsonObject),
  AutoScalingGroup: (ctx, size, version, rolling_updates) =>
    autoScalingGroup.expand(ctx, {
      min_size: 0,
      max_size: 99,
      desired_capacity: size,
      resource: definition(version),
      rolling_updates,
    } as unknown as JsonObject),
};

function stageOf({ template }: ChildDefinition): Stage {
  return ((template as { document: MapValue }).document.entries.get('resources') as MapValue).entries;
}

let names = 0;

function stagesFrom(now: Stage, expand: (ctx: ExpandContext) => Expansion): Stage[] {
  const members = Array.from(
    now,
    ([name, definition]): Member => ({ name, definition, id: name, reference: name, failed: false }),
  );
  const ctx = {
    members,
    importedMembers: [],
    memo: {},
    maxResources: 100,
    creating: false,
    newName: () => `m${names++}`,
  };
  const { child, batches = [] } = expand(ctx as unknown as ExpandContext);
  const passed = [...batches].flatMap(({ child: first, later = [] }) =>
    Array.from({ length: later.length + 1 }, (_, begun) => withBatches(first, later.slice(0, begun))),
  );
  return [...passed, child].map(stageOf);
}

const untouched = (from: Stage, to: Stage): number =>
  [...to].filter(([name, wanted]) => from.has(name) && sameValue(from.get(name) as Value, wanted)).length;

test.each(Object.entries(KINDS))(
  'a rolling update of a %s keeps its promises, wherever it is interrupted',
  (_kind, expand) => {
    const policies = fc.record({
      min_in_service: fc.nat(12),
      max_batch_size: fc.integer({ min: 1, max: 12 }),
      pause_time: fc.constant(0),
    });
    const sizes = fc.integer({ min: 1, max: 10 });
    fc.assert(
      fc.property(sizes, sizes, policies, fc.nat(10), (before, after, policy, crash) => {
        const [start] = stagesFrom(new Map(), (ctx) => expand(ctx, before, 'old', policy)) as [Stage];
        const update = (from: Stage): Stage[] => stagesFrom(from, (ctx) => expand(ctx, after, 'new', policy));
        const done = [start, ...update(start).slice(0, crash)];
        const stages = [...done, ...update(done.at(-1) as Stage)];

        const inService = Math.min(policy.min_in_service, before, after);
        for (const [index, stage] of stages.slice(1).entries()) {
          const previous = stages[index] as Stage;
          expect(untouched(previous, stage)).toBeGreaterThanOrEqual(inService);
          // Once no member is outdated, the rest is a plain resize.
          const rolling = [...previous.values()].some((member) => sameValue(member, definition('old')));
          if (rolling) expect(stage.size - untouched(previous, stage)).toBeLessThanOrEqual(policy.max_batch_size);
          expect(stage.size).toBeLessThanOrEqual(Math.max(before, after + policy.max_batch_size));
        }
        expect([...(stages.at(-1) as Stage).values()]).toEqual(Array(after).fill(definition('new')));
      }),
      { seed: 20261225, numRuns: 1500 },
    );
  },
);
