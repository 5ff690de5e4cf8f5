import { expect } from 'vitest';
import type { Plan } from '../../src/engine/index.ts';
import { createWorld, hot, type World } from '../support/world.ts';

export const sandboxWorld = (seed?: number) => createWorld({ sandbox: true, seed });

export const volume = (size = 1, rest: object = {}) => ({ type: 'OS::Cinder::Volume', properties: { size }, ...rest });

export const subnet = (network: string, cidr = '10.1.0.0/24') => ({
  type: 'OS::Neutron::Subnet',
  properties: { network: { get_resource: network }, cidr },
});

export const group = (count: number, resource_def: object, rest: object = {}) => ({
  type: 'OS::Heat::ResourceGroup',
  properties: { count, resource_def },
  ...rest,
});

/** Options for a template that uses `inner.yaml`, which has these resources. */
export const withInner = (resources: object) => ({ files: { 'inner.yaml': hot(resources) } });

export const INNER = { type: 'inner.yaml' };

/** The ids of the project's volumes, networks, subnets and servers. */
export const objectsIn = ({ sandbox }: World): string[] =>
  sandbox
    .inventory()
    .flatMap(({ kind, id }) => (/\.(volume|network|subnet|server)$/.test(kind) ? id : []))
    .sort();

/** Fails the test if the work creates or deletes an object. */
export async function keepingObjects(world: World, work: () => Promise<unknown>): Promise<void> {
  const before = objectsIn(world);
  await work();
  expect(objectsIn(world)).toEqual(before);
}

export async function handMade(world: World, kind: string, fields: object): Promise<string> {
  const service = world.cloud.service(kind === 'volume' ? 'cinder' : 'neutron');
  const reply = await service.post<Record<string, { id: string }>>(`/${kind}s`, { [kind]: fields });
  await world.clock.sleep(10_000);
  return reply[kind]?.id as string;
}

export const suggestionsIn = ({ suggestedMoves = [] }: Plan): string[] =>
  suggestedMoves.map(({ from, to, certain }) => `${from.join('/')}=${to.join('/')}${certain ? '' : '?'}`).sort();

/** Runs a scenario once for each point at which its worker can be killed, in steps of `stride`. */
export async function atEveryCrash(
  prepare: (world: World) => Promise<void>,
  act: (world: World) => Promise<void>,
  stride = 1,
): Promise<void> {
  for (let point = 0; ; point += stride) {
    await using world = await sandboxWorld(point + 1);
    await prepare(world);
    const crash = world.crashAt(point);
    await act(world);
    if (!crash.fired) return expect(point).toBeGreaterThan(stride);
  }
}
