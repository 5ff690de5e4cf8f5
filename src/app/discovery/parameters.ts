import { Lookups } from '../../engine/index.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import { LookupError } from '../../openstack/errors.ts';
import type { ObjectLink, Setting } from '../../provider/discovery.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Session } from '../session.ts';
import { identifier, joined, NamePool } from './names.ts';
import type { Project } from './project.ts';

/** The kinds that properties take by name, each with its word. All are custom constraints in Heat too. */
const BY_NAME: Readonly<Record<string, string>> = {
  'glance.image': 'image',
  'nova.flavor': 'flavor',
  'nova.keypair': 'key_name',
  'neutron.network': 'network',
  'neutron.subnet': 'subnet',
  'neutron.router': 'router',
  'neutron.security_group': 'security_group',
  'neutron.qos_policy': 'qos_policy',
  'neutron.subnetpool': 'subnet_pool',
  'octavia.flavor': 'load_balancer_flavor',
};

/** These say how something is built, so their parameters are named after what uses them and not after their values. */
const NAMED_BY_USE = ['glance.image', 'nova.flavor', 'nova.keypair', 'octavia.flavor'];

/** An object that the template refers to and does not own. */
export interface Outsider {
  readonly link: ObjectLink;
  readonly name: string;
  /** Its name if that finds it, and otherwise its id. */
  readonly value: string;
}

export const keyOf = (given: ObjectLink | Setting): string =>
  given.as === 'link' ? `${given.kind} ${given.id}` : `${given.name} ${given.value}`;

/** Looks up the objects that links lead to, each once. */
export class Outsiders {
  readonly #cloud: Cloud;
  readonly #lookups: Lookups;
  readonly #project: Project;

  constructor({ caller, services }: Session, project: Project) {
    this.#cloud = caller.cloud;
    this.#lookups = new Lookups(services.types);
    this.#project = project;
  }

  /** `undefined` if the object no longer exists, or cannot be seen from this project. */
  async nameOf(link: ObjectLink): Promise<string | undefined> {
    return this.#project.find(link)?.name ?? this.#lookups.nameOf(this.#cloud, link.kind, link.id);
  }

  async find(link: ObjectLink): Promise<Outsider | undefined> {
    const { kind, id } = link;
    const name = await this.nameOf(link);
    if (name === undefined) return undefined;
    const idOfName = async (): Promise<string | undefined> =>
      this.#lookups.find(this.#cloud, kind, name).catch((error: unknown) => {
        if (error instanceof LookupError) return undefined;
        throw error;
      });
    return { link, name, value: name && kind in BY_NAME && (await idOfName()) === id ? name : id };
  }
}

/** What becomes a parameter, and the resources that use it. */
export interface ParameterUse {
  readonly source: Outsider | Setting;
  readonly users: ReadonlySet<string>;
}

function wantedName({ source, users }: ParameterUse, others: readonly ParameterUse[]): string {
  if (!('link' in source)) return others.length === 0 ? source.name : joined(identifier(source.value), source.name);
  const { kind } = source.link;
  const word = BY_NAME[kind] ?? `${kind.split('.')[1]}_id`;
  const [user = ''] = users;
  const isMostUsed = others.every((other) => other.users.size < users.size);
  if (NAMED_BY_USE.includes(kind)) return isMostUsed ? word : joined(user, word);
  const name = joined(identifier(source.name), word);
  return /^\d/.test(name) ? `${word}_${identifier(source.name)}` : name;
}

function definitionOf(source: Outsider | Setting): JsonObject {
  if (!('link' in source)) return { type: 'string', description: source.description, default: source.value };
  const { link, name, value } = source;
  return {
    type: 'string',
    description: name && value !== name ? `The id of ${name}.` : undefined,
    default: value,
    constraints: link.kind in BY_NAME ? [{ custom_constraint: link.kind }] : undefined,
  };
}

/** Names and defines a parameter for each use, by the same keys. */
export function parametersFor(
  uses: ReadonlyMap<string, ParameterUse>,
): Map<string, { name: string; definition: JsonObject }> {
  const kindOf = ({ source }: ParameterUse): string => ('link' in source ? source.link.kind : source.name);
  const pool = new NamePool();
  const sorted = [...uses].sort(([, a], [, b]) => kindOf(a).localeCompare(kindOf(b)));
  return new Map(
    sorted.map(([key, use]) => {
      const others = [...uses.values()].filter((other) => other !== use && kindOf(other) === kindOf(use));
      return [key, { name: pool.take(wantedName(use, others)), definition: definitionOf(use.source) }];
    }),
  );
}
