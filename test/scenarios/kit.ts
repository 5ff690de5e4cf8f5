import { expect, test } from 'vitest';
import { cinderApi } from '../../src/openstack/cinder.ts';
import { ignoreNotFound } from '../../src/openstack/errors.ts';
import { neutronApi } from '../../src/openstack/neutron.ts';
import { novaApi } from '../../src/openstack/nova.ts';
import type { JsonObject } from '../../src/runtime/json.ts';
import { createWorld, ON_REAL_CLOUD, sandboxTest, type World, type WorldOptions } from '../support/world.ts';

type Body = (world: World) => Promise<void>;

async function play(body: Body, options?: WorldOptions): Promise<void> {
  await using world = await createWorld(options);
  const before = ON_REAL_CLOUD ? [] : world.sandbox.inventory();
  await body(world);
  if (!ON_REAL_CLOUD) world.sandbox.faults.clear();
  for (const { id } of await world.stacks.list()) await world.down(id);
  // A real cloud's inventory is compared once, around the whole run.
  if (!ON_REAL_CLOUD) expect(world.sandbox.inventory()).toEqual(before);
}

/** Runs on either cloud. Afterwards its stacks must go down, newest first, and leave the cloud as it was. */
export const scenario = (title: string, body: Body, options?: WorldOptions) => test(title, () => play(body, options));

/** The same, for what needs scripted faults or the sandbox's log of calls. */
export const sandboxScenario = (title: string, body: Body, options?: WorldOptions) =>
  sandboxTest(title, () => play(body, options));

export const ref = (name: string) => ({ get_resource: name });

export const resource = (type: string, properties: object = {}, rest: object = {}) => ({ type, properties, ...rest });

/** Without a network unless told otherwise, because ports are the slowest thing that a real cloud makes. */
export const server = (properties: object = {}, rest?: object) =>
  resource(
    'OS::Nova::Server',
    { image: 'cirros', flavor: 'm1.tiny', networks: [{ allocate_network: 'none' }], ...properties },
    rest,
  );

export const volume = (properties: object = {}, rest?: object) =>
  resource('OS::Cinder::Volume', { size: 1, ...properties }, rest);

export const attachment = (serverName = 'server', volumeName = 'volume', properties: object = {}) =>
  resource('OS::Cinder::VolumeAttachment', {
    instance_uuid: ref(serverName),
    volume_id: ref(volumeName),
    ...properties,
  });

export const port = (properties: object = {}) => resource('OS::Neutron::Port', { network: 'private', ...properties });

export const ownNetwork = (cidr = '10.20.0.0/24') => ({
  network: resource('OS::Neutron::Net'),
  subnet: resource('OS::Neutron::Subnet', { network: ref('network'), cidr, enable_dhcp: false }),
});

export const routing = {
  router: resource('OS::Neutron::Router', { external_gateway_info: { network: 'public' } }),
  interface: resource('OS::Neutron::RouterInterface', { router: ref('router'), subnet: ref('subnet') }),
};

export const floatingIp = (properties: object = {}) =>
  resource('OS::Neutron::FloatingIP', { floating_network: 'public', ...properties });

/** A resource whose creation fails once these are ready, to set off a rollback. */
export const failingAfter = (...names: string[]) =>
  resource('OS::Heat::TestResource', { fail: true }, { depends_on: names });

export const awsInstance = (properties: object = {}) =>
  resource('AWS::EC2::Instance', {
    ImageId: 'cirros',
    InstanceType: 'm1.tiny',
    NetworkInterfaces: [ref('port')],
    ...properties,
  });

export const awsVolume = resource('AWS::EC2::Volume', { AvailabilityZone: 'nova', Size: 1 });

export const awsAttachment = resource('AWS::EC2::VolumeAttachment', {
  InstanceId: ref('server'),
  VolumeId: ref('volume'),
  Device: '/dev/vdc',
});

/** A `server`, a `volume` and their `attachment`, in each family of types. */
export const ATTACHED = {
  OS: { server: server(), volume: volume(), attachment: attachment() },
  AWS: { port: port(), server: awsInstance(), volume: awsVolume, attachment: awsAttachment },
};

export const without = <T extends object>(resources: T, ...names: string[]) =>
  Object.fromEntries(Object.entries(resources).filter(([name]) => !names.includes(name)));

/** Probes, in the world's time, until the answer is truthy. */
export async function eventually<T>(world: World, what: string, probe: () => Promise<T>): Promise<NonNullable<T>> {
  const start = world.clock.now();
  for (let waited = 0; waited < 10 * 60_000; waited = world.clock.now() - start) {
    const answer = await probe();
    if (answer) return answer;
    await world.clock.sleep(Math.max(ON_REAL_CLOUD ? 500 : 50, waited / 10));
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Until `why` says this of the resource, after at least so many attempts. Returns what it says. */
export function untilWaiting(world: World, stack: string, name: string, reason: RegExp, attempts = 2): Promise<string> {
  let seen = 'nothing';
  return eventually(world, `${name} to say ${reason}`, async () => {
    const why = await world.stacks.why(stack, { startedOnly: true });
    expect(why.stack.stack_status, `${why.stack.stack_status_reason}; ${name} said ${seen}`).toMatch(/IN_PROGRESS/);
    const waiting = why.resources.find(({ path }) => path.join('.') === name)?.waiting;
    if (waiting) seen = `${waiting.what}: ${waiting.detail}`;
    return waiting && waiting.attempts >= attempts && reason.test(seen) ? seen : undefined;
  });
}

/** Starts deleting a stack, and returns its id, by which it can still be found afterwards. */
export async function startDown(world: World, name: string): Promise<string> {
  return (await (await world.stacks.proposeDelete(name)).apply()).id;
}

export async function expectEnd(world: World, stack: string, status: string): Promise<string> {
  const { stack_status, stack_status_reason } = await world.stacks.wait(stack);
  expect(stack_status, stack_status_reason).toBe(status);
  return stack_status_reason;
}

export async function whileLocked<T>(world: World, serverId: string, work: () => Promise<T>): Promise<T> {
  await novaApi(world.cloud).act(serverId, 'lock');
  try {
    return await work();
  } finally {
    await ignoreNotFound(novaApi(world.cloud).act(serverId, 'unlock'));
  }
}

type Ids = Record<'server' | 'volume' | 'port' | 'network' | 'subnet' | 'router' | 'other' | 'ip', string>;

/** Physical ids, typed for the names that the scenarios use. */
export const idsOf = (world: World, stack = 's') => world.ids(stack) as Promise<Ids>;

export async function liveServer(world: World, id: string) {
  const live = await novaApi(world.cloud).server(id);
  if (!live) throw new Error(`server ${id} does not exist`);
  return live;
}

export async function liveVolume(world: World, id: string) {
  const live = await cinderApi(world.cloud).volume(id);
  if (!live) throw new Error(`volume ${id} does not exist`);
  return live;
}

export const livePort = (world: World, id: string) => neutronApi(world.cloud).get('port', id);

/** The servers that Cinder shows the volume attached to. */
export const holdersOf = async (world: World, volumeId: string) =>
  (await liveVolume(world, volumeId)).attachments.map(({ server_id }) => server_id);

export async function idOfNamed(world: World, kind: 'flavor' | 'image', name: string): Promise<string | undefined> {
  const service = world.cloud.service(kind === 'flavor' ? 'nova' : 'glance');
  const all = await service.list<{ id: string; name: string }>(`/${kind}s`, `${kind}s`);
  return all.find((each) => each.name === name)?.id;
}

/** The names of these calls to the sandbox that were accepted, in order. */
export const accepted = (world: World, ...names: string[]) =>
  world.sandbox.callsTo(...names).flatMap(({ name, status }) => (status >= 200 && status < 300 ? name : []));

/** Sends a server an action as an operator would, and waits until the server is idle in `status`. */
export async function actOn(
  world: World,
  id: string,
  action: string,
  status: string,
  details: JsonObject | null = null,
) {
  await novaApi(world.cloud).act(id, action, details);
  await eventually(world, `the server to be ${status}`, async () => {
    const live = await liveServer(world, id);
    return live.status === status && !live['OS-EXT-STS:task_state'];
  });
}
