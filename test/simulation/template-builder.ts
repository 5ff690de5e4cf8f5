import type { StackSource } from '../../src/template/model/model.ts';
import { hot, sourceOf } from '../support/world.ts';

/** A leaf resource. As a property of another it stands for its id, or for its value if it is no cloud object. */
export class ResourceSpec {
  readonly template: TemplateBuilder;
  readonly name: string;
  readonly type: string;
  readonly properties: Readonly<Record<string, unknown>>;

  constructor(template: TemplateBuilder, name: string, type: string, properties: Record<string, unknown>) {
    this.template = template;
    this.name = name;
    this.type = type;
    this.properties = properties;
  }

  get isValue(): boolean {
    return this.type.startsWith('OS::Heat::');
  }

  /** `inner.port`, with `*` for the index in a group. */
  get path(): string {
    return this.template.prefix + this.name;
  }

  describe(): string {
    return JSON.stringify(mapReferences(this.properties, ({ path }) => `<${path}>`));
  }

  /** The same for two specs only if they, and all that they refer to, are written alike. */
  toJSON(): unknown {
    return [this.path, this.type, this.properties];
  }
}

export function mapReferences(value: unknown, replace: (spec: ResourceSpec) => unknown): unknown {
  if (value instanceof ResourceSpec) return replace(value);
  if (Array.isArray(value)) return value.map((item) => mapReferences(item, replace));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapReferences(item, replace)]));
}

/** One template of a design. References between templates become parameters and outputs. */
export class TemplateBuilder {
  readonly prefix: string;
  readonly #parent: TemplateBuilder | undefined;
  readonly #name: string;
  /** Set if it is the member template of a group. */
  readonly #count: number | undefined;
  readonly #specs: ResourceSpec[] = [];
  readonly #children: TemplateBuilder[] = [];
  readonly #resources: Record<string, object> = {};
  readonly #inputs: Record<string, object> = {};
  readonly #outputs: Record<string, object> = {};

  constructor(parent?: TemplateBuilder, name = '', count?: number) {
    this.#parent = parent;
    this.#name = name;
    this.#count = count;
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

  /** Every resource that the stack should have, by path. */
  specs(prefix = ''): [string, ResourceSpec][] {
    const inner = this.#children.flatMap((child) => {
      const stem = `${prefix}${child.#name}.`;
      if (child.#count === undefined) return child.specs(stem);
      return Array.from({ length: child.#count }, (_, index) => child.specs(`${stem}${index}.`)).flat();
    });
    return [...this.#specs.map((spec): [string, ResourceSpec] => [prefix + spec.name, spec]), ...inner];
  }

  source(description: string): StackSource {
    return sourceOf({ ...this.#document(), description }, { files: Object.fromEntries(this.#files()) });
  }

  get #file(): string {
    return `${this.prefix.replaceAll('*.', '')}yaml`;
  }

  #files(): [string, object][] {
    return this.#children.flatMap((child): [string, object][] => [[child.#file, child.#document()], ...child.#files()]);
  }

  #document(): object {
    const parameters = Object.fromEntries(Object.keys(this.#inputs).map((name) => [name, { type: 'string' }]));
    return hot(this.#resources, { parameters, outputs: this.#outputs });
  }

  #refer(spec: ResourceSpec): object {
    if (spec.template === this) return spec.isValue ? { get_attr: [spec.name, 'value'] } : { get_resource: spec.name };
    const handle = spec.path.replace(/\W+/g, '_');
    const child = this.#children.find(({ prefix }) => spec.path.startsWith(prefix));
    if (child) {
      child.#outputs[handle] = { value: child.#refer(spec) };
      return { get_attr: [child.#name, handle] };
    }
    this.#inputs[handle] = (this.#parent as TemplateBuilder).#refer(spec);
    return { get_param: handle };
  }
}
