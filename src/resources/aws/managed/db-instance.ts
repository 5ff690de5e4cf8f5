import type { Context } from '../../../provider/context.ts';
import { problemIf, warningIf } from '../../../provider/problems.ts';
import { type Change, type Draft, defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { datastoreProblems, TROVE } from '../../trove/common.ts';
import { hostOf, type Instance, instance } from '../../trove/instance.ts';
import { assessInstance, type InstanceProperties } from '../../trove/instance-schema.ts';
import { defaultNetwork } from './default-network.ts';

const PORT = '3306';
const required = { required: true, updatable: true } as const;

const properties = {
  AllocatedStorage: prop.string({ ...required, doc: 'The size of its volume in GiB.' }),
  DBInstanceClass: prop.string({ ...required, doc: 'A Nova flavor, with or without `db.` before it.' }),
  DBName: prop.string({ ...required, doc: 'The database to make.' }),
  Engine: prop.string({
    ...required,
    constraints: [must.oneOf('MySQL')],
    doc: "It runs Trove's default version of `mysql`.",
  }),
  MasterUsername: prop.string({ ...required, doc: 'The user to make.' }),
  MasterUserPassword: prop.string({ ...required, secret: true, doc: "That user's password." }),
  Port: prop.string({ updatable: true, doc: `Only ${PORT} is possible.` }),
  DBSecurityGroups: prop.list({
    updatable: true,
    convertible: true,
    doc: "Must be empty: Trove makes the instance's security group.",
  }),
  KeyName: prop.string({ updatable: true, doc: "Gets a warning: a Trove server has only the operator's key." }),
};

type Properties = PropsOf<typeof properties>;

const trove = instance as unknown as Required<LeafType<InstanceProperties, Instance>>;

const flavorNameOf = (instanceClass: string): string => instanceClass.replace(/^db\./, '');

/** The flavor is still a name. */
function asTrove(given: Draft<Properties>): InstanceProperties {
  const { DBName: name, MasterUsername, MasterUserPassword: password, DBInstanceClass, AllocatedStorage } = given;
  const mapped: Draft<InstanceProperties> = {
    flavor: DBInstanceClass && flavorNameOf(DBInstanceClass),
    size: AllocatedStorage === undefined ? undefined : Number(AllocatedStorage),
    datastore_type: 'mysql',
    networks: [],
    databases: [{ name, character_set: 'utf8', collate: 'utf8_general_ci' }],
    users: [{ name: MasterUsername, password, host: '%', databases: [name] }],
  };
  return mapped as InstanceProperties;
}

async function resolved(ctx: Context, given: Properties): Promise<InstanceProperties> {
  return { ...asTrove(given), flavor: await ctx.lookup('trove.flavor', flavorNameOf(given.DBInstanceClass)) };
}

export const dbInstance = defineResource<typeof properties, Instance>({
  type: 'AWS::RDS::DBInstance',
  doc: "A MySQL server in Trove, on the project's one network.",
  caveat: 'Heat boots a Fedora 19 server instead, so one that Heat made cannot be imported.',
  service: TROVE,
  properties,
  attributes: {
    'Endpoint.Address': { doc: 'Its host name or address.', get: async ({ read }) => hostOf(await read()) },
    'Endpoint.Port': { doc: 'Its port.', get: () => PORT },
  },
  validate: ({ AllocatedStorage = '1', Port = PORT, DBSecurityGroups = [], KeyName }) => [
    ...problemIf(
      !/^[1-9]\d*$/.test(AllocatedStorage),
      'AllocatedStorage',
      'AllocatedStorage must be a whole number of GiB',
    ),
    ...problemIf(Port !== PORT, 'Port', `Trove's MySQL listens on port ${PORT} only`),
    ...problemIf(
      DBSecurityGroups.some(Boolean),
      'DBSecurityGroups',
      "Trove makes an instance's security group itself, and takes no other",
    ),
    ...warningIf(KeyName, 'KeyName', "KeyName has no effect: a Trove server has only the operator's key"),
  ],
  preflight: ({ cloud }) => datastoreProblems(cloud, 'mysql'),
  assess: ({ before, after }) => assessInstance(asTrove(before), asTrove(after)),
  dataLoss: () => "the instance's databases",

  recover: (ctx, given) => trove.recover(ctx, asTrove(given)),
  async create(ctx, given) {
    const { id } = await defaultNetwork(ctx.cloud, 'use OS::Trove::Instance, which takes a network');
    const networks = [{ network: id, fixed_ip: undefined, port: undefined }];
    return trove.create(ctx, { ...(await resolved(ctx, given)), networks });
  },
  ready: async (ctx, given) => (await trove.ready(ctx, await resolved(ctx, given))) as Instance,
  async update(ctx, { before, after, attempted }) {
    const change: Change<InstanceProperties> = {
      before: asTrove(before),
      after: await resolved(ctx, after),
      changed: new Set(['databases', 'users']),
      attempted: attempted.map(asTrove),
    };
    return (await trove.update(ctx, change)) as Instance;
  },
  delete: (ctx, given) => trove.delete(ctx, asTrove(given)),
  read: (ctx, given) => trove.read(ctx, asTrove(given)),
  unhealthy: trove.unhealthy,
  notice: trove.notice,
  async observe(live, given, ctx) {
    const wanted = await resolved(ctx, given);
    const seen = (await trove.observe(live, wanted, ctx)) as Partial<InstanceProperties>;
    return {
      AllocatedStorage: String(seen.size),
      DBInstanceClass: seen.flavor === wanted.flavor ? given.DBInstanceClass : seen.flavor,
      DBName: seen.databases?.length === 0 ? null : given.DBName,
      MasterUsername: seen.users?.length === 0 ? null : given.MasterUsername,
    };
  },
});
