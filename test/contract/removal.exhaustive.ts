// Removes the optional keys of an object's maps, and then its optional, updatable properties, as many at once as it can.
// Then it creates the object without them and adds them again. Each removal must have undone in the cloud what the
// addition does, unless the plan refused it by name.

import { expect } from 'vitest';
import type { ResourceType } from '../../src/provider/resource-type.ts';
import { isJsonObject } from '../../src/runtime/json.ts';
import type { PropertySchema } from '../../src/template/schema/schema.ts';
import { createWorld, sandboxTest, type World } from '../support/world.ts';
import type { Fixture } from './fixture.ts';
import { loadFixtures, registeredTypes } from './registered.ts';
import { scaffolding } from './scaffolding.ts';
import { Subject } from './subject.ts';

type Properties = Record<string, unknown>;

/** A property, or one key of a property that is a map. */
type Setting = readonly [property: string, key?: string];

/** Fields that record when or how often something was changed. */
const BOOKKEEPING = /^(updated|created|revision_number|serial|version$|etag|timestamp|.*_at$|.*_timestamp$)/;

/** Values that differ each time an object is made: ids, markers, generated names and MAC addresses. */
const RANDOM =
  /[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|(?<=removal-subject-)\w{12}|fa:16:3e(:\w\w){3}|(CREATE|UPDATE)(?=_COMPLETE)/g;
const MARKER = /brazier-[0-9a-f]{32} ?/g;

/** Without these settings any address or number will do, so facts about the one that the object has are ignored. */
const CHOSEN_BY_THE_CLOUD = /(^| )(external_gateway_info|fixed_ips|networks|segmentation_id)\b/;
const CHOICE = /\.(ip_address|claims|addr|madeByNova|segmentation_id) /;

/** The settings that are not removed, each with the reason. */
const KEPT: Readonly<Record<string, string>> = {
  'OS::Cinder::Volume with old properties: volume_type': 'multiattach needs it',
  'OS::Mistral::ExternalResource: input': 'its workflows need it',
  // The earlier transport stays open, so that a running agent learns of the change.
  'OS::Nova::Server that polls for its software: software_config_transport': 'the agent still polls it',
  'OS::Nova::Server that polls for its software: deployment_swift_data': 'the agent still polls it',
};

const titleOf = ({ type, variant }: Fixture): string => (variant ? `${type} ${variant}` : type);

function settingsOf(type: ResourceType, properties: Properties): Setting[] {
  const keysOf = (value: unknown, { fields }: PropertySchema): string[] =>
    isJsonObject(value) ? Object.keys(value).filter((key) => !fields?.[key]?.required && value[key] !== null) : [];
  return Object.entries(properties).flatMap(([name, value]): Setting[] => {
    const schema = type.properties[name];
    if (!schema?.updatable) return [];
    const keys = schema.type === 'map' ? keysOf(value, schema).map((key): Setting => [name, key]) : [];
    return schema.required ? keys : [[name], ...keys];
  });
}

function without(properties: Properties, settings: readonly Setting[]): Properties {
  const rest = structuredClone(properties);
  for (const [name, key] of settings) {
    if (key === undefined) delete rest[name];
    else delete (rest[name] as Properties | undefined)?.[key];
  }
  return rest;
}

/** Every field of every record in the cloud, one line each. Ids are left out, because parts may be made again. */
function cloudFacts({ sandbox }: World): string[] {
  const lines = (prefix: string, value: unknown): string[] => {
    if (Array.isArray(value)) return value.flatMap((item) => lines(prefix, item));
    if (!isJsonObject(value))
      return [String(value ?? '').replace(MARKER, '')].filter(Boolean).map((text) => `${prefix} ${text}`);
    return Object.entries(value).flatMap(([key, item]) =>
      BOOKKEEPING.test(key) ? [] : lines(`${prefix}.${key}`, item),
    );
  };
  const tables = sandbox.withState(({ database }) => [...database.tables()].filter(({ spec }) => !spec.internal));
  return tables.flatMap((table) => lines(table.spec.kind, table.all()).map((line) => line.replace(RANDOM, '…')));
}

function difference(left: readonly string[], right: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const line of right) counts.set(line, (counts.get(line) ?? 0) + 1);
  return left.filter((line) => (counts.set(line, (counts.get(line) ?? 0) - 1).get(line) as number) < 0);
}

/** Runs an update, and returns the facts that it brought into the cloud and those that it took out. */
async function effectOf(world: World, update: () => Promise<string | undefined>) {
  const before = cloudFacts(world);
  const failure = await update();
  const after = cloudFacts(world);
  return { failure, gained: difference(after, before), lost: difference(before, after) };
}

async function removesEachSetting(type: ResourceType, fixture: Fixture): Promise<void> {
  await using world = await createWorld({ user: fixture.admin ? 'admin' : 'demo', modules: [scaffolding] });
  const subject = new Subject(world, type, fixture, 'removal');
  const given = Object.entries({ ...subject.fixture.create, ...subject.fixture.update });
  let properties: Properties = Object.fromEntries(given.filter(([, value]) => value !== null));
  expect(await subject.tryUp(properties)).toBeUndefined();

  const recreate = (wanted: Properties) => subject.up().then(() => subject.tryUp(wanted));
  const problems: string[] = [];
  const removals: { name: string; before: Properties; gained: string[]; lost: string[] }[] = [];
  const remove = async (settings: readonly Setting[]): Promise<void> => {
    const [name, before, after] = [
      settings.map((each) => each.join('.')).join(' '),
      properties,
      without(properties, settings),
    ];
    const { failure, ...effect } = await effectOf(world, () => subject.tryUp(after));
    if (!failure) {
      removals.push({ name, before, ...effect });
      properties = after;
      return;
    }
    const isRefused = !failure.includes(' failed: ');
    if (settings.length > 1) {
      if (!isRefused) await recreate(before);
      for (const half of [settings.slice(0, settings.length >> 1), settings.slice(settings.length >> 1)])
        await remove(half);
    } else if (!isRefused || !failure.includes(settings[0]?.at(-1) as string)) {
      // The cloud may refuse to remove a setting that it would also demand of a new object.
      if (!(await recreate(after))) problems.push(`${name}: ${failure}`);
      await recreate(before);
    }
  };
  const all = settingsOf(type, properties)
    .filter(([name]) => !(`${titleOf(fixture)}: ${name}` in KEPT))
    .reverse();
  for (const length of [2, 1]) {
    const settings = all.filter((setting) => setting.length === length);
    if (settings.length > 0) await remove(settings);
  }
  if (removals.length > 0) expect(await recreate(properties), 'without its optional settings').toBeUndefined();
  for (const { name, before, ...removal } of removals.reverse()) {
    const { failure, gained, lost } = await effectOf(world, () => subject.tryUp(before));
    const [stays, missing] = [difference(gained, removal.lost), difference(lost, removal.gained)].map((facts) =>
      facts.filter((fact) => !(CHOSEN_BY_THE_CLOUD.test(name) && CHOICE.test(fact))),
    ) as [string[], string[]];
    if (failure) problems.push(`${name} could not be added: ${failure}`);
    else if (stays.length + missing.length > 0) problems.push(`${name}: [${stays}] stays, and [${missing}] is missing`);
  }
  expect(problems).toEqual([]);
}

for (const fixture of await loadFixtures()) {
  const type = registeredTypes.find((each) => each.type === fixture.type);
  if (type?.kind !== 'leaf' || !type.update || type.local || fixture.notOnSandbox || fixture.alwaysReplaced) continue;
  if (settingsOf(type, { ...fixture.create, ...fixture.update }).length === 0) continue;
  sandboxTest(titleOf(fixture), () => removesEachSetting(type, fixture));
}
