import type { PlannedChange } from '../../src/engine/plan/plan.ts';
import type { World } from '../support/world.ts';

export const thing = (properties: object = {}, rest: object = {}): object => ({
  type: 'OS::Heat::TestResource',
  properties,
  ...rest,
});
export const value = (given: unknown): object => ({ type: 'OS::Heat::Value', properties: { value: given } });
export const network = (properties: object = {}, rest: object = {}): object => ({
  type: 'OS::Neutron::Net',
  properties,
  ...rest,
});
export const outputs = (values: object): object => ({
  outputs: Object.fromEntries(Object.entries(values).map(([name, given]) => [name, { value: given }])),
});

/** `will replace`, by path, for all that is not kept as it is. */
export const actionsIn = ({ changes }: { changes: readonly PlannedChange[] }): Record<string, string> =>
  Object.fromEntries(
    changes
      .filter(({ action }) => action !== 'keep')
      .map(({ path, certainty, action }) => [path.join('.'), `${certainty} ${action}`]),
  );

export const networksIn = ({ sandbox }: World): string[] =>
  sandbox
    .inventory()
    .flatMap(({ kind, id, name }) =>
      kind === 'neutron.network' && !['public', 'private'].includes(name ?? '') ? [id] : [],
    );

export async function statusesIn(world: World, stack: string): Promise<Record<string, string>> {
  const resources = await world.stacks.resources(stack, { nestedDepth: 10 });
  return Object.fromEntries(resources.map(({ path, resource_status }) => [path.join('.'), resource_status]));
}
