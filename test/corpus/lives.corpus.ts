import { expect, test } from 'vitest';
import { validate } from '../../src/app/validate.ts';
import { neutronApi } from '../../src/openstack/neutron.ts';
import type { Json } from '../../src/runtime/json.ts';
import { isError } from '../../src/template/diagnostics/diagnostic.ts';
import type { ParameterDefinition, StackSource, Template } from '../../src/template/model/model.ts';
import { fromPlain } from '../../src/template/value/plain.ts';
import { createWorld, type World } from '../support/world.ts';
import { ENTRIES, type Entry, gather, listedIn } from './corpus.ts';
import { BY_TYPE, FILLERS, groundFor, valuesOver } from './surroundings.ts';

const FOR_ADMINISTRATORS = /keystone|host_aggregate|encrpyted|blazar_host/;

/** Sound templates that cannot be created here, and what they fail with. */
const OBSTACLES: Record<string, string> = {
  'multi_region_hello_world.yaml': 'RegionTwo',
  'container_generic.yaml': 'must be a date after the current time',
  'create_coe_cluster.yaml': 'minimum value 3GB for devicemapper',
};

/** Templates that are created, but have a fault of their own that shows afterwards. */
const BLEMISHES: Record<string, string> = {
  'example-pristine-atomic-docker-compose.yaml': 'The Referenced Attribute (deployment result)',
  'example-pristine-atomic-tool.yaml': 'The Referenced Attribute (atomic_install_deployment result)',
  // The association takes its port from a retired type, and so undoes the floating IP's own.
  'oso_ha.yaml': 'lb_vip_floating_ip has drifted',
};

/** Values that the general rules do not find. */
const PARTICULAR: Record<string, Record<string, Json>> = {
  'blazar_host.yaml': { name: 'lab' },
  'openshift/openshift.yaml': { ssh_key_name: 'own' },
  ...Object.fromEntries(
    ['cpu', 'cpu-nbgears', 'nbgears'].map((kind) => [
      `openshift-scalable-${kind}/openshift.yaml`,
      { asg_template_repo_address: 'nodeinstance.yaml', public_net_id: 'public', ssh_key_name: 'own' },
    ]),
  ),
};

async function isSound(entry: Entry) {
  const { value: source, diagnostics } = await gather(entry, listedIn(PARTICULAR, entry));
  if (!source || diagnostics.length > 0) return [];
  const { template, diagnostics: faults } = await validate(source);
  return template && !faults.some(isError) ? [[entry.path, entry, source, template] as const] : [];
}

const SOUND = (await Promise.all(ENTRIES.filter(({ valid }) => valid).map(isSound))).flat();

async function fillIn(world: World, source: StackSource, template: Template): Promise<StackSource> {
  await world.up('ground', groundFor(source, [...template.parameters.keys()]));
  const ids = await world.ids('ground');
  for (const { name, id } of await neutronApi(world.cloud).list('network', {})) ids[name] = id;
  for (const { name, id } of await neutronApi(world.cloud).list('subnet', {}))
    if (name === 'private-subnet') ids.subnet = id;
  const chooseFor = ({ name, type, default: usual, constraints }: ParameterDefinition): Json | undefined => {
    const byName = (rules: [RegExp, Json | undefined][]) => rules.find(([pattern]) => pattern.test(name))?.[1];
    const allowed = constraints.flatMap((one) => (one.kind === 'allowed_values' ? one.values : []));
    const chosen = byName(valuesOver(ids));
    if (chosen !== undefined && (allowed.length === 0 || allowed.includes(chosen))) return chosen;
    return usual ? undefined : (allowed[0] ?? byName(FILLERS) ?? BY_TYPE[type]);
  };
  const values = [...template.parameters.values()].flatMap((parameter) => {
    const value = chooseFor(parameter);
    return value === undefined ? [] : [[parameter.name, fromPlain(value)] as const];
  });
  return { ...source, parameters: new Map([...values, ...source.parameters]) };
}

/** No guest runs, so this sends what each would: success, to every handle and deployment that is waited on. */
async function answerAsGuests(world: World, stack: string, round: number): Promise<void> {
  const resources = await world.stacks.resources(stack, { nestedDepth: 10 });
  const waiting = resources.filter(({ resource_status }) => resource_status.endsWith('IN_PROGRESS'));
  const isAwaited = waiting.some(({ resource_type }) => resource_type.endsWith('::WaitCondition'));
  const send = async (those: typeof resources, type: RegExp, payload: Json): Promise<void> => {
    for (const { resource_type, stack_id, resource_name } of those) {
      if (type.test(resource_type)) await world.stacks.signal(stack_id, resource_name, payload);
    }
  };
  await send(waiting, /^OS::Heat::\w+Deployment$/, { deploy_status_code: 0, deploy_stdout: '', deploy_stderr: '' });
  const ready = resources.filter(({ resource_status }) => isAwaited && resource_status === 'CREATE_COMPLETE');
  await send(ready, /^OS::Heat::WaitConditionHandle$/, { id: round });
  await send(ready, /^AWS::.*Handle$/, { Status: 'SUCCESS', Reason: 'done', UniqueId: 'guest', Data: 'done' });
}

/** Returns the status that the operation ends with, and its reason. */
async function seeThrough(world: World, id: string): Promise<string> {
  for (let round = 1; ; round++) {
    await world.clock.sleep(5_000);
    const { stack_status, stack_status_reason } = await world.stacks.get(id);
    if (!stack_status.endsWith('IN_PROGRESS')) return `${stack_status}: ${stack_status_reason}`;
    await answerAsGuests(world, id, round);
  }
}

async function create(world: World, source: StackSource, blemish?: string): Promise<string> {
  const proposal = await world.stacks.propose('corpus', source).catch((error: Error) => error);
  if (proposal instanceof Error) return `refused: ${proposal.message}`;
  const { id } = await proposal.apply();
  const outcome = await seeThrough(world, id);
  if (outcome.startsWith('CREATE_COMPLETE')) {
    const { changes } = (await world.stacks.propose('corpus', source)).plan;
    const remarks = [
      ...(await world.stacks.outputs(id)).flatMap(({ output_error }) => output_error ?? []),
      ...changes.flatMap(({ path, action }) => (action === 'keep' ? [] : `a second plan would ${action} ${path}`)),
      ...(await world.drift(id)).map(({ path }) => `${path} has drifted`),
    ];
    expect(remarks.join('; ')).toEqual(blemish ? expect.stringContaining(blemish) : '');
  }
  await (await world.stacks.proposeDelete(id)).apply();
  expect(await seeThrough(world, id)).toMatch(/^DELETE_COMPLETE/);
  return outcome;
}

test('most of the corpus is created', () => {
  expect(SOUND.filter(([, entry]) => !listedIn(OBSTACLES, entry)).length).toBeGreaterThanOrEqual(121);
});

test.each(SOUND)('%s goes up and comes down, leaving nothing', async (_, entry, source, template) => {
  await using world = await createWorld({
    sandbox: true,
    stackDomain: true,
    user: FOR_ADMINISTRATORS.test(entry.path) ? 'admin' : 'demo',
  });
  const filled = await fillIn(world, source, template);
  const before = world.sandbox.inventory();
  expect(await create(world, filled, listedIn(BLEMISHES, entry))).toContain(
    listedIn(OBSTACLES, entry) ?? 'CREATE_COMPLETE',
  );
  expect(world.sandbox.inventory()).toEqual(before);
});
