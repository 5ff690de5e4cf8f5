import type { StackSource } from '../../../src/template/model/model.ts';
import { hot, sourceOf } from '../../support/world.ts';
import {
  Attribute,
  Hidden,
  mapReferences,
  PerMember,
  type Placed,
  type Reference,
  ResourceSpec,
} from './resource-spec.ts';

/** One template of a design. References between templates become parameters and outputs. */
export class TemplateBuilder {
  readonly prefix: string;
  /** Set if it is the member template of a group. */
  readonly count: number | undefined;
  readonly #parent: TemplateBuilder | undefined;
  readonly #name: string;
  readonly #specs: ResourceSpec[] = [];
  readonly #children: TemplateBuilder[] = [];
  readonly #resources: Record<string, object> = {};
  /** What the parent, or for the root the user, gives each parameter. */
  readonly #inputs: Record<string, unknown> = {};
  readonly #outputs: Record<string, object> = {};

  constructor(parent?: TemplateBuilder, name = '', count?: number) {
    this.#parent = parent;
    this.#name = name;
    this.count = count;
    this.prefix = parent ? `${parent.prefix}${name}.${count === undefined ? '' : '*.'}` : '';
  }

  add(name: string, type: string, properties: Record<string, unknown>): ResourceSpec {
    const spec = new ResourceSpec(this, name, type, properties);
    this.#specs.push(spec);
    this.#resources[name] = { type, properties: mapReferences(properties, (other) => this.#refer(other)) };
    return spec;
  }

  /** A nested stack, or with `count` a group of them. */
  nest(name: string, count?: number, update_policy?: object): TemplateBuilder {
    const child = new TemplateBuilder(this, name, count);
    const member = { type: child.#file, properties: child.#inputs };
    this.#children.push(child);
    this.#resources[name] =
      count === undefined
        ? member
        : { type: 'OS::Heat::ResourceGroup', properties: { count, resource_def: member }, update_policy };
    return child;
  }

  /** Every resource that the stack should have. */
  resources(prefix = '', member = 0): Placed[] {
    const inner = this.#children.flatMap((child) => {
      const stem = `${prefix}${child.#name}.`;
      if (child.count === undefined) return child.resources(stem, member);
      return Array.from({ length: child.count }, (_, index) => child.resources(`${stem}${index}.`, index)).flat();
    });
    return [...this.#specs.map((spec) => ({ path: prefix + spec.name, spec, member })), ...inner];
  }

  describe(): string {
    return this.resources()
      .map(({ path, spec }) => `\n\t${path} ${spec.describe()}`)
      .join('');
  }

  source(description: string, environment?: object): StackSource {
    const parameters = this.#inputs as Record<string, string>;
    const files = Object.fromEntries(this.#files());
    return sourceOf({ ...this.#document(), description }, { files, parameters, environment });
  }

  get #file(): string {
    return `${this.prefix.replaceAll('*.', '')}yaml`;
  }

  #files(): [string, object][] {
    return this.#children.flatMap((child): [string, object][] => [[child.#file, child.#document()], ...child.#files()]);
  }

  #document(): object {
    const parameters = Object.entries(this.#inputs).map(([name, value]) => [
      name,
      { type: Array.isArray(value) ? 'json' : name === 'index' ? 'number' : 'string', hidden: !this.#parent },
    ]);
    return hot(this.#resources, { parameters: Object.fromEntries(parameters), outputs: this.#outputs });
  }

  #refer(reference: Reference): object {
    if (reference instanceof PerMember) {
      const name = `list${Object.values(this.#inputs).filter(Array.isArray).length}`;
      Object.assign(this.#inputs, { index: '%index%', [name]: reference.items });
      return { get_param: [name, { get_param: 'index' }] };
    }
    if (reference instanceof Hidden) {
      this.#inputs[reference.name] = this.#parent ? this.#parent.#refer(reference) : reference.value;
      return { get_param: reference.name };
    }
    const { spec, path } =
      reference instanceof Attribute ? reference : { spec: reference, path: reference.isValue ? ['value'] : [] };
    if (spec.home === this) return path.length > 0 ? { get_attr: [spec.name, ...path] } : { get_resource: spec.name };
    const handle = [spec.path, ...path].join('_').replace(/\W+/g, '_');
    const child = this.#children.find(({ prefix }) => spec.path.startsWith(prefix));
    if (child) {
      child.#outputs[handle] = { value: child.#refer(reference) };
      return { get_attr: [child.#name, handle] };
    }
    this.#inputs[handle] = (this.#parent as TemplateBuilder).#refer(reference);
    return { get_param: handle };
  }
}
