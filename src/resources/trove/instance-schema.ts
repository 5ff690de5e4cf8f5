import { problemIf } from '../../provider/problems.ts';
import type { Assessment, Draft, Presence, Problem } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { flavorProp, longText, networksProp, nicProblems, sizeProp } from './common.ts';

const WORDS = must.match('[a-zA-Z0-9_]+[a-zA-Z0-9_@?#\\s]*[a-zA-Z0-9_]+');

const database = prop.mapOf(
  {
    name: prop.string({
      required: true,
      constraints: [must.length(undefined, 64), must.match('[a-zA-Z0-9_\\-]+[a-zA-Z0-9_@?#\\s\\-]*[a-zA-Z0-9_\\-]+')],
      doc: 'Its name.',
    }),
    character_set: prop.string({ default: 'utf8', doc: 'Its character set.' }),
    collate: prop.string({ default: 'utf8_general_ci', doc: 'Its collation.' }),
  },
  { doc: 'One database.' },
);

const user = prop.mapOf(
  {
    name: prop.string({
      required: true,
      updatable: true,
      constraints: [must.length(undefined, 16), WORDS],
      doc: 'Its name.',
    }),
    password: prop.string({
      required: true,
      updatable: true,
      secret: true,
      constraints: [WORDS],
      doc: 'Its password.',
    }),
    host: prop.string({ updatable: true, default: '%', doc: 'The host that it may connect from; `%` is any.' }),
    databases: prop.listOf(prop.string({ doc: "A database's name." }), {
      required: true,
      updatable: true,
      constraints: [must.length(1)],
      doc: 'The databases that it may use.',
    }),
  },
  { doc: 'One user.' },
);

export const instanceProperties = {
  name: prop.string({ updatable: true, constraints: longText, doc: 'Name to show. By default, a generated one.' }),
  flavor: prop.idOf('trove.flavor', { ...flavorProp, updatable: true }),
  size: prop.integer({ ...sizeProp, updatable: true }),
  datastore_type: prop.string({
    constraints: longText,
    doc: "The kind of database, such as `mysql`. By default, the cloud's.",
  }),
  datastore_version: prop.string({ constraints: longText, doc: "Its version. By default, the cloud's." }),
  networks: networksProp,
  availability_zone: prop.string({ doc: 'The zone of its server.' }),
  databases: prop.listOf(database, {
    updatable: true,
    default: [],
    doc: 'Databases to make. Those that others make are left alone.',
  }),
  users: prop.listOf(user, {
    updatable: true,
    default: [],
    doc: 'Users to make. Those that others make are left alone.',
  }),
  restore_point: prop.string({ doc: 'The id of a backup to start from.' }),
  replica_of: prop.string({ doc: "The id of the instance to replicate. A replica has its source's datastore." }),
  replica_count: prop.integer({ doc: 'How many replicas to make. The attributes are those of the first.' }),
};

export type InstanceProperties = PropsOf<typeof instanceProperties>;
export type Database = InstanceProperties['databases'][number];
export type User = InstanceProperties['users'][number];

const MOST_REPLICAS = 100;

export function validateInstance(properties: Draft<InstanceProperties>, presence: Presence): Problem[] {
  const { databases = [], users = [], networks = [], datastore_version, replica_of, replica_count = 1 } = properties;
  const names = databases.map((each) => each?.name);
  const namesKnown = presence.known('databases') && !names.includes(undefined);
  const lacks = (name: string): boolean => !presence.has(name) && presence.known(name);
  const undeclared = users.flatMap((each, index) => {
    const missing = each?.databases?.filter((name) => name !== undefined && !names.includes(name)) ?? [];
    return problemIf(
      namesKnown && missing.length > 0,
      ['users', index, 'databases'],
      `databases does not list ${missing.join(', ')}`,
    );
  });
  return [
    ...undeclared,
    ...nicProblems(networks, presence, ['networks']),
    ...problemIf(
      datastore_version && lacks('datastore_type'),
      'datastore_version',
      'datastore_version needs datastore_type',
    ),
    ...problemIf(
      replica_count < 1 || replica_count > MOST_REPLICAS,
      'replica_count',
      `replica_count must be 1 to ${MOST_REPLICAS}`,
    ),
    ...problemIf(replica_count > 1 && lacks('replica_of'), 'replica_count', 'a replica_count above 1 needs replica_of'),
    ...problemIf(
      replica_count > 1 && networks[0]?.fixed_ip,
      'replica_count',
      'several replicas cannot share one fixed_ip',
    ),
    ...problemIf(
      replica_of && databases.length + users.length > 0,
      'replica_of',
      'a replica gets its databases and users from its source',
    ),
  ];
}

export function assessInstance(before: InstanceProperties, after: Draft<InstanceProperties>): Assessment {
  const { size = before.size, databases } = after;
  if (size < before.size) return { refuse: `a database's volume cannot shrink from ${before.size} to ${size} GiB` };
  const successorOf = ({ name }: Database): Draft<Database> | undefined =>
    databases?.find((each) => each?.name === name);
  const recoded = before.databases.find((old) => {
    const { character_set = old.character_set, collate = old.collate } = successorOf(old) ?? {};
    return character_set !== old.character_set || collate !== old.collate;
  });
  if (recoded) return { refuse: `Trove cannot change the character set or collation of the database ${recoded.name}` };
  const dropped = before.databases.filter((old) => !successorOf(old)).map(({ name }) => name);
  return {
    dataLoss: dropped.length > 0 ? `the database ${dropped.join(', ')}` : undefined,
    downtime: after.flavor === before.flavor ? undefined : 'the database restarts on its new flavor',
    irreversible: size > before.size ? "a database's volume cannot shrink again" : undefined,
  };
}
