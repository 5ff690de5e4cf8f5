import type { TypeRegistry } from '../../engine/index.ts';
import type { Cloud, Service } from '../../openstack/cloud.ts';
import { ignoreNotFound } from '../../openstack/errors.ts';
import type { JsonObject } from '../../runtime/json.ts';

// Reads a stack from Heat with the calls that every tenant may make. Abandon and export are off on most clouds.

export interface HeatStack {
  readonly id: string;
  readonly stack_name: string;
  readonly stack_status: string;
  readonly tags?: readonly string[] | null;
  readonly timeout_mins?: number | null;
}

interface HeatResource {
  readonly resource_name: string;
  readonly resource_type: string;
  readonly resource_status: string;
  readonly physical_resource_id: string;
  readonly links: readonly { readonly rel: string; readonly href: string }[];
}

export interface FoundResource {
  readonly path: readonly string[];
  readonly type: string;
  readonly status: string;
  readonly physicalId: string;
}

export interface HeatReading {
  readonly stack: HeatStack;
  /** JSON, as Heat sent it. */
  readonly template: string;
  readonly environment: string;
  readonly files: Readonly<Record<string, string>>;
  /** In the shape of abandon data. */
  readonly adoption: JsonObject;
  readonly resources: readonly FoundResource[];
}

type Address = Pick<HeatStack, 'id' | 'stack_name'>;

const PAGE = 100;
/** Heat lowers this to its own limit on nesting. */
const DEEPEST = 100;

const pathOf = ({ stack_name, id }: Address): string => `/stacks/${encodeURIComponent(stack_name)}/${id}`;

function nestedIn({ links }: HeatResource): Address | undefined {
  const [name, id] =
    links
      .find(({ rel }) => rel === 'nested')
      ?.href.split('/')
      .slice(-2) ?? [];
  return name && id ? { stack_name: decodeURIComponent(name), id } : undefined;
}

/** The project's root stacks. An administrator is shown other projects' too, which are left out. */
export async function heatStacks(cloud: Cloud): Promise<HeatStack[]> {
  const { projectId } = await cloud.identity();
  const all: (HeatStack & { project?: string })[] = [];
  for (let more = true; more; ) {
    const query = { limit: PAGE, marker: all.at(-1)?.id };
    const { stacks } = await cloud.service('heat').get<{ stacks: HeatStack[] }>('/stacks', { query });
    all.push(...stacks);
    more = stacks.length === PAGE;
  }
  return all.filter(({ project = projectId }) => project === projectId);
}

/** A stack's resources, with those of the stacks below it. */
export async function heatResources(cloud: Cloud, stack: Address): Promise<HeatResource[]> {
  const path = `${pathOf(stack)}/resources`;
  const query = { nested_depth: DEEPEST };
  const reply = await ignoreNotFound(cloud.service('heat').get<{ resources: HeatResource[] }>(path, { query }));
  return reply?.resources ?? [];
}

class TreeReader {
  readonly found: FoundResource[] = [];
  readonly #heat: Service;
  readonly #types: TypeRegistry;

  constructor(heat: Service, types: TypeRegistry) {
    this.#heat = heat;
    this.#types = types;
  }

  async resources(stack: Address, path: readonly string[]): Promise<JsonObject> {
    const { resources } = await this.#heat.get<{ resources: HeatResource[] }>(`${pathOf(stack)}/resources`);
    const entries = resources.map(async (one) => [
      one.resource_name,
      await this.#entry(stack, one, [...path, one.resource_name]),
    ]);
    return Object.fromEntries(await Promise.all(entries));
  }

  async #entry(stack: Address, resource: HeatResource, path: readonly string[]): Promise<JsonObject> {
    const { resource_type: type, resource_status: status, physical_resource_id: physicalId } = resource;
    this.found.push({ path, type, status, physicalId });
    const nested = nestedIn(resource);
    const known = this.#types.find(type);
    // A name that the registry maps to something else could be any type.
    const wanted = known ? known.imported : ['show'];
    const attributes = wanted && (await this.#attributes(stack, resource, wanted));
    const entry = { resource_id: physicalId, attributes };
    if (!nested) return entry;
    const template = await this.#heat.get<JsonObject>(`${pathOf(nested)}/template`);
    return { ...entry, ...nested, template, resources: await this.resources(nested, path) };
  }

  async #attributes(
    stack: Address,
    { resource_name }: HeatResource,
    with_attr: readonly string[],
  ): Promise<JsonObject> {
    const path = `${pathOf(stack)}/resources/${encodeURIComponent(resource_name)}`;
    return (await this.#heat.get<{ resource: { attributes: JsonObject } }>(path, { query: { with_attr } })).resource
      .attributes;
  }
}

export async function readHeatStack(cloud: Cloud, types: TypeRegistry, address: Address): Promise<HeatReading> {
  const heat = cloud.service('heat');
  const path = pathOf(address);
  const tree = new TreeReader(heat, types);
  const [template, environment, files, resources] = await Promise.all([
    heat.get<string>(`${path}/template`, { text: true }),
    heat.get<string>(`${path}/environment`, { text: true }),
    heat.get<Record<string, string>>(`${path}/files`),
    tree.resources(address, []),
  ]);
  // Read last, so that an operation that began meanwhile shows.
  const { stack } = await heat.get<{ stack: HeatStack }>(path, { query: { resolve_outputs: false } });
  const found = tree.found.toSorted((a, b) => (a.path.join('\0') < b.path.join('\0') ? -1 : 1));
  return { stack, template, environment, files, adoption: { id: stack.id, resources }, resources: found };
}
