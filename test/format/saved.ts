import { Terminal, template } from '../cli/terminal.ts';

/** What a state is made of, less its key. */
export const FILES = ['state.db', 'state.db.sandbox'];

export const formatFolder = (format: string | number): URL => new URL(`./${format}/`, import.meta.url);

const member = template({ port: { type: 'OS::Neutron::Port', properties: { network: 'private' } } });
const stack = template(
  {
    password: { type: 'OS::Heat::RandomString' },
    config: { type: 'OS::Heat::SoftwareConfig', properties: { config: { get_param: 'token' } } },
    server: {
      type: 'OS::Nova::Server',
      properties: { image: 'cirros', flavor: 'm1.tiny', networks: [{ subnet: 'private-subnet' }] },
    },
    volume: { type: 'OS::Cinder::Volume', properties: { size: 1 } },
    attachment: {
      type: 'OS::Cinder::VolumeAttachment',
      properties: { instance_uuid: { get_resource: 'server' }, volume_id: { get_resource: 'volume' } },
    },
    group: { type: 'OS::Heat::ResourceGroup', properties: { count: 2, resource_def: { type: 'member.yaml' } } },
  },
  {
    parameters: { token: { type: 'string', hidden: true } },
    outputs: {
      password: { value: { get_attr: ['password', 'value'] } },
      config: { value: { get_attr: ['config', 'config'] } },
    },
  },
);

/** A user whose state is in the home folder, under a key that protects nothing. */
export function user(): Terminal {
  const terminal = new Terminal({
    'stack.yaml': stack,
    'member.yaml': member,
    'net.yaml': template({ net: { type: 'OS::Neutron::Net' } }),
    'lan.yaml': template({ lan: { type: 'OS::Neutron::Net' } }),
    'slow.yaml': template({
      net: { type: 'OS::Neutron::Net' },
      delay: { type: 'OS::Heat::Delay', properties: { min_wait: 600 } },
    }),
  });
  Object.assign(terminal.env, { BRAZIER_STATE: 'state.db', BRAZIER_KEY: Buffer.alloc(32, 'test').toString('base64') });
  return terminal;
}

/** All that the user can read of the state. */
export async function everythingShown(terminal: Terminal): Promise<object> {
  const commands = [
    'list --deleted',
    'show web',
    'resources web -n 5',
    'events web -n 5',
    'snapshot list web',
    'resources interrupted',
  ];
  const shown: Record<string, unknown> = {};
  for (const command of commands) shown[command] = await terminal.json(command);
  return shown;
}
