/** The template that a resource is written in. */
export interface Home {
  /** `inner.`, with `*` for the index in a group. */
  readonly prefix: string;
}

/** A leaf resource. As a property of another it stands for its id, or for its value if it is no cloud object. */
export class ResourceSpec {
  readonly home: Home;
  readonly name: string;
  readonly type: string;
  readonly properties: Readonly<Record<string, unknown>>;
  /** The cloud may force it to be made again although its definition stays, like the port of a router's interface. */
  disposable = false;

  constructor(home: Home, name: string, type: string, properties: Record<string, unknown>) {
    this.home = home;
    this.name = name;
    this.type = type;
    this.properties = properties;
  }

  get isValue(): boolean {
    return this.type.startsWith('OS::Heat::');
  }

  get path(): string {
    return this.home.prefix + this.name;
  }

  attribute(...path: (string | number)[]): Attribute {
    return new Attribute(this, path);
  }

  describe(): string {
    const show = (reference: Reference): unknown => {
      if (reference instanceof ResourceSpec) return `<${reference.path}>`;
      return reference instanceof Attribute ? `<${reference.spec.path}/${reference.path.join('/')}>` : reference;
    };
    return JSON.stringify(mapReferences(this.properties, show));
  }
}

/** An attribute that is also a field of the object, as its service shows it. */
export class Attribute {
  readonly spec: ResourceSpec;
  readonly path: readonly (string | number)[];

  constructor(spec: ResourceSpec, path: readonly (string | number)[]) {
    this.spec = spec;
    this.path = path;
  }
}

/** In a group, a list of which each member takes the item at its index. */
export class PerMember {
  readonly items: readonly string[];

  constructor(items: readonly string[]) {
    this.items = items;
  }
}

/** The value of a hidden parameter. */
export class Hidden {
  readonly name: string;
  readonly value: string;

  constructor(name: string, value: string) {
    this.name = name;
    this.value = value;
  }
}

export type Reference = ResourceSpec | Attribute | PerMember | Hidden;

const isReference = (value: unknown): value is Reference =>
  value instanceof ResourceSpec || value instanceof Attribute || value instanceof PerMember || value instanceof Hidden;

export function mapReferences(value: unknown, replace: (reference: Reference) => unknown): unknown {
  if (isReference(value)) return replace(value);
  if (Array.isArray(value)) return value.map((item) => mapReferences(item, replace));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapReferences(item, replace)]));
}

/** The properties that decide whether an object can be kept. For a type that is not listed, all of them do. */
const DECIDING: Readonly<Record<string, readonly string[]>> = {
  'OS::Neutron::Net': [],
  'OS::Neutron::Subnet': ['network', 'cidr'],
  'OS::Neutron::Router': [],
  'OS::Neutron::Port': ['network', 'mac_address'],
  'OS::Neutron::FloatingIP': [],
  'OS::Neutron::SecurityGroup': [],
  'OS::Neutron::Trunk': ['port'],
  'OS::Nova::Server': ['image', 'image_update_policy', 'key_name', 'block_device_mapping_v2'],
  'OS::Cinder::Volume': [],
  'OS::Octavia::LoadBalancer': ['vip_subnet', 'vip_address'],
  'OS::Octavia::Listener': ['loadbalancer', 'protocol_port'],
  'OS::Octavia::Pool': ['loadbalancer', 'listener'],
  'OS::Designate::Zone': ['name'],
  'OS::Designate::RecordSet': ['zone', 'name', 'type'],
};

/** One resource of a stack: a spec, and its index if it is in a group. */
export interface Placed {
  readonly path: string;
  readonly spec: ResourceSpec;
  readonly member: number;
}

/**
 * A text that is the same for two resources only if an update from one to the other must keep the object. It is
 * `undefined` if no update has to.
 */
export function identityOf({ spec, member }: Omit<Placed, 'path'>): string | undefined {
  let isStable = !spec.disposable;
  const deciding = DECIDING[spec.type]?.map((name) => spec.properties[name]) ?? spec.properties;
  const spelled = mapReferences(deciding, (reference) => {
    if (reference instanceof PerMember) return reference.items[member];
    if (reference instanceof Hidden) return reference.value;
    const identity = reference instanceof ResourceSpec ? identityOf({ spec: reference, member }) : undefined;
    isStable &&= identity !== undefined;
    return identity;
  });
  return isStable
    ? `<${spec.path.replace('*', String(member))}> ${spec.type} ${JSON.stringify(spelled).replaceAll(/["\\]/g, '')}`
    : undefined;
}
