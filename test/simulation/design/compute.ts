import { addPort, fixedAddress, type Lan, type Shared } from './networks.ts';
import type { ResourceSpec } from './resource-spec.ts';
import type { Writer } from './writer.ts';

/** The name of each volume that a server is given at boot, and keeps until it is deleted. */
export const DISK = 'disk';

const publicKey = (letter: string): string => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA${letter.repeat(42)}`;

export const addKeyPair = (writer: Writer, stack: string): ResourceSpec =>
  writer.add('key', 'OS::Nova::KeyPair', {
    name: writer.maybeHidden('key_name', `${stack}-${writer.pick('key name', ['deploy', 'admin'])}`),
    public_key: publicKey(writer.pick('key material', ['A', 'B'])),
  });

export function addSecret(writer: Writer): ResourceSpec {
  const secret = writer.add('secret', 'OS::Heat::RandomString', { length: writer.pick('secret length', [16, 16, 20]) });
  return writer.has('value') ? writer.add('value', 'OS::Heat::Value', { value: secret }) : secret;
}

function interfaceOn(writer: Writer, id: string, lan: Lan, shared: Shared): object {
  const wiring = writer.pick(`${id} wiring`, ['port', 'port', 'spare', 'subnet', 'network', 'network']);
  if (wiring === 'port' || wiring === 'spare') {
    const spare = wiring === 'spare' ? writer.claim(`${id} spare`, shared.sparePorts) : undefined;
    return { port: spare ?? addPort(writer, `${id}_port`, lan, shared) };
  }
  return {
    network: lan.network,
    subnet: wiring === 'subnet' ? lan.subnet : undefined,
    fixed_ip: fixedAddress(writer, `${id}_port`, lan),
    floating_ip: lan.exposed && writer.has(`${id} exposed`, 7) ? shared.spareFloatingIps.shift() : undefined,
  };
}

export function addServer(writer: Writer, id: string, shared: Shared): ResourceSpec {
  const networks = (writer.has(`${id} second interface`, 2) ? [`${id}_a`, `${id}_b`] : [`${id}_a`]).map((nic) => {
    const lan = writer.has(`${nic} inside`, 9) ? writer.pick(`${nic} lan`, shared.lans) : undefined;
    return lan ? interfaceOn(writer, nic, lan, shared) : { network: 'private' };
  });
  const disk =
    writer.includes('disk', 8, id) && writer.add(`${id}_disk`, 'OS::Cinder::Volume', { name: DISK, size: 1 });
  return writer.add(id, 'OS::Nova::Server', {
    name: writer.label(`${id} name`),
    flavor: writer.pick(`${id} flavor`, shared.flavors),
    image: writer.pick(`${id} image`, ['cirros', 'fedora']),
    image_update_policy: writer.pick(`${id} policy`, ['REBUILD', 'REPLACE', 'REPLACE']),
    key_name: writer.has(`${id} key`) ? shared.key : undefined,
    metadata: shared.secret && writer.has(`${id} secret`, 7) ? { secret: shared.secret } : undefined,
    networks: writer.has(`${id} reversed`, 3) ? networks.toReversed() : networks,
    block_device_mapping_v2: disk ? [{ volume_id: disk, boot_index: -1 }] : undefined,
  });
}

export function addVolume(writer: Writer, id: string, servers: readonly ResourceSpec[]): void {
  const description = writer.label(`${id} description`);
  const volume_id = writer.add(id, 'OS::Cinder::Volume', {
    size: 1,
    name: writer.label(`${id} name`),
    description: description === 'db' ? writer.maybeHidden('note', description) : description,
  });
  const instance_uuid = writer.has(`${id} attached`, 8) && writer.pick(`${id} server`, servers);
  if (instance_uuid) writer.add(`${id}_attachment`, 'OS::Cinder::VolumeAttachment', { instance_uuid, volume_id });
}
