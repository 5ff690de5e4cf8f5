import { expect } from 'vitest';
import { hot, type UpOptions, type World } from '../support/world.ts';
import { attachment, floatingIp, port, ref, resource, scenario, server, volume } from './kit.ts';

type Naming = (name: string) => string;

const rule = (port: number, more: object = {}) => ({
  protocol: 'tcp',
  port_range_min: port,
  port_range_max: port,
  ...more,
});

/** A server with its port, behind a security group that admits one TCP port. */
const tier = (named: Naming, name: string, tcpPort: number, subnet: object, network: object) => ({
  [named(`${name}_rules`)]: resource('OS::Neutron::SecurityGroup', { rules: [rule(tcpPort)] }),
  [named(`${name}_port`)]: port({ network, fixed_ips: [{ subnet }], security_groups: [ref(named(`${name}_rules`))] }),
  [named(name)]: server({ networks: [{ port: ref(named(`${name}_port`)) }] }),
});

const databaseTier = (named: Naming, subnet: object, network: object) => ({
  ...tier(named, 'db', 5432, subnet, network),
  [named('db_data')]: volume(),
  [named('db_attachment')]: attachment(named('db'), named('db_data')),
  [named('db_password')]: resource('OS::Heat::RandomString'),
});

function upperTiers(named: Naming) {
  const [network, subnet, router] = ['network', 'subnet', 'router'].map((name) => ref(named(name))) as object[];
  return {
    [named('network')]: resource('OS::Neutron::Net'),
    [named('subnet')]: resource('OS::Neutron::Subnet', { network, cidr: '10.33.0.0/24', enable_dhcp: false }),
    [named('router')]: resource('OS::Neutron::Router', { external_gateway_info: { network: 'public' } }),
    [named('interface')]: resource('OS::Neutron::RouterInterface', { router, subnet }),
    ...tier(named, 'web', 443, subnet as object, network as object),
    ...tier(named, 'app', 8080, subnet as object, network as object),
    [named('address')]: floatingIp({ port_id: ref(named('web_port')) }),
  };
}

const whole = (named: Naming) =>
  hot({ ...upperTiers(named), ...databaseTier(named, ref(named('subnet')), ref(named('network'))) });

const plain: Naming = (name) => name;
const renamed: Naming = (name) => `shop_${name}`;

const DATABASE = databaseTier(plain, { get_param: 'subnet' }, { get_param: 'network' });
const files = {
  'database.yaml': hot(DATABASE, { parameters: { network: { type: 'string' }, subnet: { type: 'string' } } }),
};

/** The ids of the stacks' objects. A nested stack is no object, and gets a new id when it changes stacks. */
async function objectsOf(world: World, ...stacks: string[]): Promise<string[]> {
  const ids = await Promise.all(stacks.map((stack) => world.ids(stack)));
  return ids.flatMap(({ database, ...objects }) => Object.values(objects)).sort();
}

scenario(
  'a three-tier stack is renamed, and its database nested and then moved out, with every object kept',
  async (world) => {
    await world.up('shop', whole(plain));
    const { network, subnet } = await world.ids('shop');
    const objects = await objectsOf(world, 'shop');
    const reorganise = async (stack: string, template: object, options: UpOptions, ...owners: string[]) => {
      await world.up(stack, template, { files, ...options });
      expect(await objectsOf(world, ...owners)).toEqual(objects);
      expect(await world.drift(stack)).toEqual([]);
    };

    await reorganise('shop', whole(renamed), { detectMoves: true }, 'shop');

    const nested = resource('database.yaml', { network: ref(renamed('network')), subnet: ref(renamed('subnet')) });
    const moves = Object.fromEntries(Object.keys(DATABASE).map((name) => [renamed(name), `database/${name}`]));
    await reorganise('shop', hot({ ...upperTiers(renamed), database: nested }), { moves }, 'shop');

    const alone = hot({ database: resource('database.yaml', { network, subnet }) });
    await reorganise('data', alone, { moves: { 'shop:database': 'database' } }, 'shop', 'data');
    await reorganise('shop', hot(upperTiers(renamed)), {}, 'shop', 'data');
  },
);
