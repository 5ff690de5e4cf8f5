import { HttpError } from '../../src/sandbox/kit/index.ts';
import type { World } from '../support/world.ts';
import { type Given, mismatches, READERS } from './cloud-readers.ts';
import { mapReferences, type ResourceSpec, type TemplateBuilder } from './template-builder.ts';

/** Compares a stack that is at rest with its design, and remembers what must not change while the design does not. */
export class Inspector {
  readonly #world: World;
  readonly #stack: string;
  readonly #before: ReadonlySet<string>;
  /** By path: how it was written, and the id or value that it had. */
  readonly #healthy = new Map<string, { spelling: string; handle: string }>();

  constructor(world: World, stack: string) {
    this.#world = world;
    this.#stack = stack;
    this.#before = new Set(world.sandbox.inventory().map(({ id }) => id));
  }

  /** The stack may be taken to this design, or emptied: whatever that changes may be replaced. */
  allow(design?: TemplateBuilder): void {
    const specs = new Map(design?.specs());
    for (const [path, { spelling }] of this.#healthy)
      if (JSON.stringify(specs.get(path)) !== spelling) this.#healthy.delete(path);
  }

  /** What differs from the design, and the cloud's records that it accounts for. */
  async compare(design: TemplateBuilder): Promise<{ problems: string[]; records: string[] }> {
    const specs = design.specs();
    const handles = await this.#handles(new Map(specs));
    const resources = specs.map(([path, spec]) => {
      const member = /\.(\d+)\./.exec(path)?.[1] ?? '';
      const handleOf = (other: ResourceSpec): unknown => handles.get(other.path.replace('*', member));
      return { path, spec, id: handles.get(path) ?? '', given: mapReferences(spec.properties, handleOf) as Given };
    });
    const siblings = (type: string) => resources.filter(({ spec }) => spec.type === type);
    const problems: string[] = [];
    const records: string[] = [];
    for (const { path, spec, id, given } of resources) {
      const was = this.#healthy.get(path)?.handle ?? id;
      if (id !== was) problems.push(`${path} was healthy and unchanged, but went from ${was} to ${id}`);
      this.#healthy.set(path, { spelling: JSON.stringify(spec), handle: id });
      if (spec.type === 'OS::Heat::Value' && id !== given.value) problems.push(`${path} has a stale value`);
      try {
        const reading = this.#world.sandbox.withState((cloud) => READERS[spec.type]?.(cloud, id, given, siblings));
        if (!reading) continue;
        problems.push(...mismatches(reading).map((mismatch) => `${path}: ${mismatch}`));
        records.push(...reading.records);
      } catch (error) {
        if (!(error instanceof HttpError)) throw error;
        problems.push(`${path}: ${error.message}`);
      }
    }
    return { problems, records };
  }

  leaks(accountedFor: readonly string[] = []): string[] {
    return this.#world.sandbox
      .inventory()
      .filter(({ id }) => !this.#before.has(id) && !accountedFor.includes(id))
      .map(({ kind, id, name = '' }) => `leak: ${kind} ${id} ${name}`);
  }

  async #handles(specs: ReadonlyMap<string, ResourceSpec>): Promise<Map<string, string>> {
    const { stacks } = this.#world;
    const handles = new Map<string, string>();
    for (const resource of await stacks.resources(this.#stack, { nestedDepth: 10 })) {
      const { stack_id, resource_name, physical_resource_id } = resource;
      const path = resource.path.join('.');
      const detail =
        specs.get(path)?.isValue && (await stacks.resource(stack_id, resource_name, { attributes: ['value'] }));
      handles.set(path, detail ? String(detail.attributes.value?.toJSON()) : physical_resource_id);
    }
    return handles;
  }
}
