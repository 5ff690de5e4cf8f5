import type { Assessment, Presence, Problem } from '../../provider/resource-type.ts';
import { must, type Prop, type PropOptions, prop } from '../../provider/schema-builders.ts';

/** A name or id, which is checked before anything is created and reaches handlers as an id. */
export const idOf = <const O extends PropOptions>(kind: string, options: O): ReturnType<typeof prop.string<O>> =>
  prop.string({ refersTo: kind, constraints: [must.be(kind)], ...options });

/** An old spelling of a property, which a translation moves to the new one. */
export const formerly = (successor: string, kind: string): Prop<string | undefined> =>
  prop.string({ support: 'HIDDEN', constraints: [must.be(kind)], doc: `Old name of ${successor}.` });

export const name = prop.string({ updatable: true, doc: 'Its name; one is generated if none is given.' });
export const description = prop.string({ updatable: true, doc: 'Free text about it.' });
export const tenantId = prop.string({ doc: 'Project that owns it. Only an administrator may name another project.' });
export const adminStateUp = prop.boolean({ default: true, updatable: true, doc: 'False switches it off.' });
export const tags = prop.listOf(prop.string({ doc: 'A tag.' }), { updatable: true, doc: 'Tags to put on it.' });
export const qosPolicy = idOf('neutron.qos_policy', {
  updatable: true,
  doc: 'QoS policy that applies to its traffic.',
});

export const valueSpecs = prop.map({
  default: {},
  updatable: true,
  doc: 'Further fields for the request to Neutron, by their names in its API.',
});

export const ipVersion = prop.integer({ default: 4, constraints: [must.oneOf(4, 6)], doc: 'IP version.' });

export const networkType = {
  required: true,
  constraints: [must.oneOf('local', 'vlan', 'vxlan', 'gre', 'geneve', 'flat')],
  doc: 'How its traffic is carried.',
} as const;

export const route = prop.mapOf(
  {
    destination: prop.string({
      required: true,
      constraints: [must.be('net_cidr')],
      doc: 'CIDR that the route leads to.',
    }),
    nexthop: prop.string({ required: true, constraints: [must.be('ip_addr')], doc: 'Address to send its traffic to.' }),
  },
  { doc: 'A route.' },
);

export const fixedIpFields = {
  ip_address: prop.string({ constraints: [must.be('ip_addr')], doc: 'The address; by default any free one.' }),
  subnet: idOf('neutron.subnet', { doc: 'Subnet to take the address from.' }),
};

/** Attributes that many of Neutron's objects have. */
export const commonAttributes = {
  name: { type: 'string', doc: 'Its name.' },
  tenant_id: { type: 'string', doc: 'Project that owns it.' },
} as const;

export const stateAttributes = {
  admin_state_up: { type: 'string', doc: 'Whether it is switched on.' },
  status: { type: 'string', live: true, doc: 'Its status.' },
} as const;

export const problemIf = (condition: unknown, property: string, message: string): Problem[] =>
  condition ? [{ path: [property], message }] : [];

type Given = Readonly<Record<string, unknown>>;

/** An error if both properties are set. An empty value counts as unset, because templates use it to mean none. */
export const notBoth = (given: Given, one: string, other: string): Problem[] =>
  problemIf(given[one] && given[other], other, `${one} and ${other} cannot both be given`);

export function atLeastOne(given: Given, presence: Presence, ...names: string[]): Problem[] {
  const mayHave = names.some((each) => given[each] || !presence.known(each));
  return mayHave ? [] : [{ message: `one of ${names.join(' and ')} must be given` }];
}

/** Refuses a change that Heat's schema allows in place but Neutron does not. Users would not expect a replacement. */
export function refuseChangeOf(changed: ReadonlySet<string>, ...names: string[]): Assessment {
  const fixed = names.filter((each) => changed.has(each));
  return fixed.length > 0 ? { refuse: `Neutron cannot change ${fixed.join(' or ')} of an existing object` } : {};
}

export const warningIf = (condition: unknown, property: string, message: string): Problem[] =>
  problemIf(condition, property, message).map((problem) => ({ ...problem, severity: 'warning' }));
