import type { Choices } from '../dice.ts';
import { addKeyPair, addSecret, addServer, addVolume } from './compute.ts';
import { addExposure, addFirewall, addFloatingIp, addLans, addPort, addTrunk, type Shared } from './networks.ts';
import type { ResourceSpec } from './resource-spec.ts';
import { addLoadBalancer, addZone } from './services.ts';
import { TemplateBuilder } from './template-builder.ts';
import { Numbers, Writer } from './writer.ts';

export interface DesignOptions {
  /** Goes into the names that only one object in a whole cloud can have. */
  readonly stack: string;
  /** Flavors that a server can be resized between. */
  readonly flavors: readonly string[];
}

/** Adds servers, volumes and nested stacks of the same. Returns the servers that the parent can refer to. */
function addWorkload(writer: Writer, inherited: Shared, depth: number): ResourceSpec[] {
  const secret = writer.includes('secret', depth === 0 ? 8 : 3) ? addSecret(writer) : inherited.secret;
  const shared = { ...inherited, secret };
  const servers = writer
    .indexes('server', depth === 0 ? [9, 2] : [7])
    .map((n) => addServer(writer, `server${n}`, shared));
  if (depth < 2 && writer.includes('nested', depth === 0 ? 6 : 2))
    servers.push(...addWorkload(writer.nest('nested'), shared, depth + 1));
  if (depth === 0 && writer.includes('group', 5)) {
    const member = writer.group('group', writer.pick('count', [0, 1, 2, 2, 3]));
    const own: Shared = { ...shared, sparePorts: [], spareFloatingIps: [], endpoints: [] };
    const lan = member.has('own port', 4) && member.pick('own lan', shared.lans);
    if (lan) own.sparePorts.push(addPort(member, 'port', lan, own));
    addWorkload(member, own, 2);
    if (own.endpoints.length > 0 && member.includes('floating', 6)) addExposure(member, 'ip', own);
  }
  for (const index of writer.indexes('volume', depth === 0 ? [8, 2] : [3]))
    addVolume(writer, `volume${index}`, servers);
  return servers;
}

/** Writes a template and those nested in it. Whatever the choices say, a healthy cloud can create it. */
export function generate(choices: Choices, { stack, flavors }: DesignOptions): TemplateBuilder {
  const writer = new Writer(choices, new TemplateBuilder());
  const floating = writer.indexes('floating', [9, 4]).map((index) => `ip${index}`);
  const forServers = floating.filter((id) => writer.has(`${id} for a server`, 2));
  const shared: Shared = {
    lans: addLans(writer),
    macs: new Numbers(),
    firewall: writer.includes('firewall', 7) ? addFirewall(writer) : undefined,
    key: writer.includes('key', 6) ? addKeyPair(writer, stack) : undefined,
    flavors,
    sparePorts: [],
    spareFloatingIps: forServers.map((id) => addFloatingIp(writer, id)),
    endpoints: [],
  };
  const floatingIps = [...shared.spareFloatingIps];
  for (const index of writer.indexes('port', [8, 7, 4])) {
    const lan = writer.pick(`port${index} lan`, shared.lans);
    if (lan) shared.sparePorts.push(addPort(writer, `port${index}`, lan, shared));
  }
  if (writer.includes('trunk', 8)) addTrunk(writer, shared);
  addWorkload(writer, shared, 0);
  const balanced = writer.includes('balancer', 9) && writer.pick('balancer lan', shared.lans);
  if (balanced)
    addLoadBalancer(writer.includes('nested', 3, 'front') ? writer.nest('front') : writer, balanced, shared);

  const addresses = shared.endpoints.map(({ address }) => address);
  for (const id of floating) if (!forServers.includes(id)) floatingIps.push(addExposure(writer, id, shared));
  addresses.push(...floatingIps.map((each) => each.attribute('floating_ip_address')));
  if (writer.includes('dns', 9)) addZone(writer, stack, addresses);
  return writer.template;
}

/** The next design: a small edit of the last, a large one, or one that is drawn independently of it. */
export function redesign(choices: Choices, options: DesignOptions): TemplateBuilder {
  choices.mutate();
  return generate(choices, options);
}
