import { createHash, randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { nameOfService } from '../../src/openstack/cloud.ts';
import type { ResourceType } from '../../src/provider/resource-type.ts';
import { inventoryOf } from '../support/inventory.ts';
import { createWorld, ON_REAL_CLOUD, type World } from '../support/world.ts';
import type { Fixture } from './fixture.ts';
import { passedOnLab, RECORDING } from './records.ts';
import { loadFixtures, registeredTypes, registry } from './registered.ts';
import { AS_CURRENT_CLOUD, RequestBudget } from './request-budget.ts';
import { scaffolding } from './scaffolding.ts';
import { MUTATION, type Stage, Subject } from './subject.ts';

const fixtures = await loadFixtures();
/** In every name that a fixture chooses. */
const RUN = `c${ON_REAL_CLOUD ? randomBytes(3).toString('hex') : 'ontract'}`;
const LIMIT = ON_REAL_CLOUD ? 30 * 60_000 : 120_000;

/** By default the sandbox is like the lab's Zed. */
const CURRENT_CLOUD = {
  release: 'current',
  networkBackend: 'ovn',
  objectStore: 'rgw',
  imageStore: 'single',
  clonesImages: true,
} as const;

const titleOf = ({ type, variant }: Fixture): string => (variant ? `${type} ${variant}` : type);

const paths = (drifts: readonly { path: readonly string[] }[]): string[] => drifts.map(({ path }) => path.join('.'));

/** It has an object of its own in the cloud. A composite's members answer for themselves. */
const canDrift = (type: ResourceType): boolean => type.kind === 'leaf' && !type.local && type.read !== undefined;

/** How many objects of each kind there are. Only the sandbox tells that cheaply enough to ask at every step. */
function census(world: World): string[] {
  return ON_REAL_CLOUD ? [] : world.sandbox.inventory().map(({ kind }) => kind);
}

async function survivesCrashes(
  world: World,
  subject: Subject,
  requests: readonly string[],
  budget: RequestBudget,
): Promise<void> {
  const whole = census(world);
  for (const [index, request] of requests.entries()) {
    const when = `after a crash at request ${index + 1} (${request})`;
    await (index === 0 ? budget.spend('delete', () => subject.up()) : subject.up());
    const crash = world.crashAt(MUTATION, index);
    await subject.up('create');
    // A second create may need fewer requests: the first may have been refused once, or set an account's key.
    expect(crash.fired || index > 0, when).toBe(true);
    world.crashAt(/never/);
    await subject.expectToBe('create', when);
    expect(census(world), `objects ${when}`).toEqual(whole);
  }
}

async function updatesInPlace(subject: Subject, type: ResourceType, budget: RequestBudget): Promise<void> {
  const id = await subject.id();
  const observed = canDrift(type) && subject.fixture.unobserved === undefined;
  const twin = observed ? await subject.twin('create') : undefined;
  expect(await subject.planned('update'), 'plan of the update').toContain('subject update');
  await budget.spend('update', () => subject.up('update'));
  await subject.expectToBe('update', 'after the update');
  expect(await subject.id(), 'id after the update').toBe(id);
  if (!twin) return;
  expect(paths(await twin.drift()), 'drift after a change from outside').toContain('subject');
  await twin.abandon();
}

async function isReplaced(subject: Subject): Promise<void> {
  expect(await subject.planned('replace'), 'plan of the replacement').toContain('subject replace');
  await subject.up('replace');
  await subject.expectToBe('replace', 'after the replacement');
}

async function isRepaired(subject: Subject, stage: Stage): Promise<void> {
  await (await subject.twin(stage)).down();
  expect(paths(await subject.drift()), 'drift after a deletion from outside').toContain('subject');
  await subject.up(stage, { repair: true });
  await subject.expectToBe(stage, 'after the repair');
}

/** The delete that follows then shows that the imported object is the stack's own again. */
async function isImported(world: World, subject: Subject, stack: string, stage: Stage): Promise<void> {
  const [id = '', before] = [await subject.id(), census(world)];
  await (await world.stacks.proposeForget(stack, ['subject'])).apply();
  await world.stacks.wait(stack);
  expect(await subject.id(), 'id after forgetting it').toBeFalsy();
  const imports = { subject: id };
  expect(await subject.planned(stage, { imports }), 'changes that the import plans').toEqual([]);
  await subject.up(stage, { imports });
  expect(await subject.id(), 'id after the import').toBe(id);
  expect(census(world), 'objects after the import').toEqual(before);
  expect(await subject.planned(stage), 'plan after the import').toEqual([]);
  expect(await subject.drift(), 'drift after the import').toEqual([]);
}

async function keepsTheContract(type: ResourceType, fixture: Fixture): Promise<void> {
  await using world = await createWorld({ user: fixture.admin ? 'admin' : 'demo', modules: [scaffolding] });
  if (AS_CURRENT_CLOUD) world.sandbox.faults.configure(CURRENT_CLOUD);
  const stack = `${RUN}x${fixtures.indexOf(fixture)}`;
  const subject = new Subject(world, type, fixture, stack);
  const budget = new RequestBudget(world, titleOf(fixture));
  const atFirst = census(world);

  await subject.up();
  if (type.notImportable) {
    await expect(subject.up('create', { imports: { subject: 'any' } })).rejects.toThrow(type.notImportable);
  }
  const requests = await budget.spend('create', () => subject.up('create'));
  await subject.expectToBe('create', 'after the create');
  expect(await subject.up('create'), 'requests of an update that changes nothing').toEqual([]);
  await survivesCrashes(world, subject, requests, budget);
  if (fixture.update) await updatesInPlace(subject, type, budget);
  if (fixture.replace) await isReplaced(subject);
  if (canDrift(type)) {
    const stage = fixture.replace ? 'replace' : fixture.update ? 'update' : 'create';
    await isRepaired(subject, stage);
    if (!type.notImportable) await isImported(world, subject, stack, stage);
  }

  await subject.down();
  expect(census(world), 'what is left').toEqual(atFirst);
}

async function realInventory(): Promise<string[]> {
  await using member = await createWorld();
  await using admin = await createWorld({ user: 'admin' });
  return [...(await inventoryOf(member.cloud)), ...(await inventoryOf(admin.cloud, RUN))];
}

// Listing a real cloud takes more requests than most types do, so it is done once for them all.
beforeAll(async () => {
  if (!ON_REAL_CLOUD) return;
  const atFirst = await realInventory();
  return async () => expect(await realInventory(), 'what is left').toEqual(atFirst);
}, LIMIT);

/** The service or extension that the type needs and the real cloud lacks, if there is one. */
async function lackedByCloud({ service, extensions = [] }: ResourceType): Promise<string | undefined> {
  await using world = await createWorld();
  if (service && !(await world.cloud.has(service))) return nameOfService(service);
  const present = extensions.length > 0 ? await world.cloud.networkExtensions() : undefined;
  return extensions.find((alias) => !present?.has(alias));
}

for (const { type } of registeredTypes) {
  if (!fixtures.some((fixture) => fixture.type === type))
    test(type, () => expect.fail('it has no fixture in test/contract/fixtures'));
}

/** On a real cloud several fixtures run at once. A fixed, mixed order spreads them over the services. */
const placeOf = (fixture: Fixture): number =>
  fixture.alone ? 256 : createHash('sha256').update(titleOf(fixture)).digest().readUInt8();

for (const fixture of ON_REAL_CLOUD ? fixtures.toSorted((a, b) => placeOf(a) - placeOf(b)) : fixtures) {
  test(titleOf(fixture), { timeout: LIMIT, concurrent: ON_REAL_CLOUD && !fixture.alone }, async (context) => {
    const type = registry.find(fixture.type) as ResourceType;
    const obstacle = ON_REAL_CLOUD ? fixture.notOnLab : fixture.notOnSandbox;
    if (obstacle) context.skip(obstacle);
    const lacked = ON_REAL_CLOUD && (await lackedByCloud(type));
    if (lacked) context.skip(`the cloud has no ${lacked}`);
    await keepsTheContract(type, fixture);
    if (ON_REAL_CLOUD && RECORDING) passedOnLab.set(titleOf(fixture), true);
  });
}
