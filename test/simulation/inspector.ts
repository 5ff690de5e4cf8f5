import type { Cloud } from '../../src/openstack/cloud.ts';
import type { World } from '../support/world.ts';
import { type Given, mismatches, READERS, type Subject } from './cloud-readers.ts';
import { Attribute, Hidden, identityOf, mapReferences, PerMember, type Reference } from './design/resource-spec.ts';
import type { TemplateBuilder } from './design/template-builder.ts';
import { LiveCloud } from './live-cloud.ts';

export interface Inspection {
  readonly problems: readonly string[];
  /** The objects that neither the design accounts for, nor were there at the start. */
  readonly leaks: readonly string[];
  /** By path: each resource's id, or its value if it is no cloud object. */
  readonly handles: ReadonlyMap<string, string>;
}

/** Compares a stack that is at rest with its design, and remembers the objects that updates must keep. */
export class Inspector {
  readonly #world: World;
  readonly #cloud: Cloud;
  readonly #stack: string;
  readonly #before: LiveCloud;
  /** By path. */
  readonly #healthy = new Map<string, { identity: string; handle: string; needsMoves?: boolean }>();
  /** The values that the stack's random strings have had. */
  readonly secrets = new Set<string>();

  private constructor(world: World, cloud: Cloud, stack: string, before: LiveCloud) {
    this.#world = world;
    this.#cloud = cloud;
    this.#stack = stack;
    this.#before = before;
  }

  /** `cloud` must be free of faults. */
  static async start(world: World, cloud: Cloud, stack: string): Promise<Inspector> {
    return new Inspector(world, cloud, stack, await LiveCloud.read(cloud));
  }

  /** The stack may be taken to this design, or emptied: whatever that cannot keep, after these moves, may be replaced. */
  allow(design?: TemplateBuilder, moves: Readonly<Record<string, string>> = {}): void {
    const identities = new Map(design?.resources().map((resource) => [resource.path, identityOf(resource)]));
    const healthy = [...this.#healthy];
    this.#healthy.clear();
    for (const [path, { identity, handle, needsMoves }] of healthy) {
      const moved = identity.replace(/<([^>]+)>/g, (_, old: string) => `<${moves[old] ?? old}>`);
      // An earlier order's moves may have been refused or undone.
      if (needsMoves || identities.get(moves[path] ?? path) !== moved) continue;
      this.#healthy.set(moves[path] ?? path, { identity: moved, handle, needsMoves: moved !== identity });
    }
  }

  async compare(design: TemplateBuilder): Promise<Inspection> {
    const handles = await this.#handles(design);
    const cloud = await LiveCloud.read(this.#cloud);
    const resolve = (reference: Reference, member: number): unknown => {
      if (reference instanceof PerMember) return reference.items[member];
      if (reference instanceof Hidden) return reference.value;
      if (!(reference instanceof Attribute)) return handles.get(reference.path.replace('*', String(member)));
      const live = cloud.get(resolve(reference.spec, member));
      return reference.path.reduce((value: unknown, key) => (value as Given | undefined)?.[key], live) ?? 'missing';
    };
    const resources = design.resources().map((resource) => ({
      ...resource,
      id: handles.get(resource.path) ?? '',
      given: mapReferences(resource.spec.properties, (reference) => resolve(reference, resource.member)) as Given,
    }));
    const ofType = (type: string) => resources.filter(({ spec }) => spec.type === type);
    const problems: string[] = [];
    const accountedFor = new Set<string>();
    for (const resource of resources) {
      const { path, spec, id, given } = resource;
      const was = this.#healthy.get(path)?.handle ?? id;
      if (id !== was) problems.push(`${path} was healthy and could be kept, but went from ${was} to ${id}`);
      const identity = identityOf(resource);
      if (identity) this.#healthy.set(path, { identity, handle: id });
      if (spec.type === 'OS::Heat::Value' && id !== given.value) problems.push(`${path} has a stale value`);
      if (spec.type === 'OS::Heat::RandomString') this.secrets.add(id);
      const reader = READERS[spec.type];
      const live = reader && cloud.get(spec.type === 'OS::Nova::KeyPair' ? given.name : id);
      if (reader && !live) problems.push(`${path}: ${id} does not exist`);
      if (!reader || !live) continue;
      const users: Subject['users'] = (type, property) => ofType(type).filter((other) => other.given[property] === id);
      const reading = reader({ cloud, live, given, users, all: (type) => ofType(type).map((other) => other.given) });
      problems.push(...mismatches(reading).map((mismatch) => `${path}: ${mismatch}`));
      for (const object of [live, ...(reading.parts ?? [])]) accountedFor.add(object.id);
    }
    return { problems, handles, leaks: this.#leaksIn(cloud, accountedFor) };
  }

  async leaks(): Promise<string[]> {
    return this.#leaksIn(await LiveCloud.read(this.#cloud), new Set());
  }

  #leaksIn(cloud: LiveCloud, accountedFor: ReadonlySet<string>): string[] {
    return [...cloud.made()]
      .filter(({ live: { id } }) => !this.#before.get(id) && !accountedFor.has(id))
      .map(({ kind, live: { id, name = '' } }) => `leak: ${kind} ${id} ${name}`);
  }

  async #handles(design: TemplateBuilder): Promise<Map<string, string>> {
    const { stacks } = this.#world;
    const values = new Set(design.resources().flatMap(({ path, spec }) => (spec.isValue ? path : [])));
    const handles = new Map<string, string>();
    for (const resource of await stacks.resources(this.#stack, { nestedDepth: 10 })) {
      const { stack_id, resource_name, physical_resource_id } = resource;
      const path = resource.path.join('.');
      const detail = values.has(path) && (await stacks.resource(stack_id, resource_name, { attributes: ['value'] }));
      handles.set(path, detail ? String(detail.attributes.value?.toJSON()) : physical_resource_id);
    }
    return handles;
  }
}
