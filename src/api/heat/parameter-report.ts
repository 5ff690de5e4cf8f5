import { Exact } from '../../provider/resource-type.ts';
import { bindStack } from '../../template/bind/bind.ts';
import { childEnvironment, type Environment } from '../../template/environment/environment.ts';
import { registryOf } from '../../template/environment/registry.ts';
import type { Limits } from '../../template/limits.ts';
import type {
  BoundStack,
  ParameterDefinition,
  ResourceDefinition,
  ResourceView,
  StackSource,
  Template,
} from '../../template/model/model.ts';
import { readTemplate } from '../../template/model/template.ts';
import { maskSecrets } from '../../template/value/plain.ts';
import { hasUnknown, map, markSecret, UNKNOWN, type Value } from '../../template/value/value.ts';
import { limitExceeded } from '../http/api-error.ts';
import { CFN_TYPES, cfnConstraint } from './type-format.ts';

const UNKNOWN_RESOURCES: ResourceView = { reference: () => UNKNOWN, attribute: () => UNKNOWN };
const UNKNOWN_IDENTITY = { id: UNKNOWN, name: UNKNOWN, projectId: UNKNOWN, region: UNKNOWN };

interface ReportedParameter {
  readonly Description: string;
  readonly NoEcho: string;
  readonly Default?: Exact;
}

export interface TemplateReport {
  readonly Description: string;
  readonly Parameters: Readonly<Record<string, ReportedParameter>>;
  readonly ParameterGroups?: Template['parameterGroups'];
  readonly NestedParameters?: object;
}

function formatParameter(
  parameter: ParameterDefinition,
  environment: Environment,
  bound: BoundStack,
): ReportedParameter {
  const { name, hidden, constraints } = parameter;
  const fallback = environment.parameterDefaults.get(name);
  const shownDefault = fallback ? maskSecrets(fallback) : parameter.default;
  const given = environment.parameters.has(name) ? bound.parameters.get(name) : undefined;
  const explanations = constraints.flatMap(({ description }) => description ?? []);
  return {
    Type: CFN_TYPES[parameter.type],
    Description: parameter.description ?? '',
    NoEcho: String(hidden),
    Label: parameter.label ?? name,
    Default: shownDefault && new Exact(shownDefault),
    Value: given && !hasUnknown(given) ? new Exact(maskSecrets(hidden ? markSecret(given) : given)) : undefined,
    Tags: parameter.tags.length > 0 ? parameter.tags : undefined,
    ...Object.assign({}, ...constraints.map(cfnConstraint)),
    ConstraintDescription: explanations.join(' ') || undefined,
  };
}

const entriesOf = (value: Value | undefined): ReadonlyMap<string, Value> =>
  value?.kind === 'map' ? value.entries : new Map();

/** The parameters of a template and of those nested in it, as `validate` reports them. */
export class ParameterReport {
  readonly #source: StackSource;
  readonly #limits: Limits;
  readonly #templates = new Map<string, Template | undefined>();
  #stacks = 0;

  constructor(source: StackSource, limits: Limits) {
    this.#source = source;
    this.#limits = limits;
  }

  of(template: Template, environment: Environment, levelsBelow: number): TemplateReport {
    if (++this.#stacks > this.#limits.resources) throw limitExceeded('Maximum resources per stack exceeded.');
    const input = { template, environment, files: this.#source, identity: UNKNOWN_IDENTITY, limits: this.#limits };
    const bound = bindStack({ ...input, missingParameters: 'unknown' }).value;
    const parameters = [...template.parameters].map(([name, each]) => [
      name,
      formatParameter(each, environment, bound),
    ]);
    const nested = (levelsBelow > 0 ? [...bound.resources.values()] : []).flatMap((resource) => {
      const report = this.#nested(resource, bound, environment, levelsBelow - 1);
      return report ? [[resource.name, { Type: resource.type, ...report }]] : [];
    });
    return {
      Description: template.description ?? 'No description',
      Parameters: Object.fromEntries(parameters),
      ParameterGroups: template.parameterGroups.length > 0 ? template.parameterGroups : undefined,
      NestedParameters: nested.length > 0 ? Object.fromEntries(nested) : undefined,
    };
  }

  #nested(resource: ResourceDefinition, bound: BoundStack, parent: Environment, levels: number): object | undefined {
    const { implementation } = resource;
    const properties = entriesOf(bound.tryEvaluate(resource.properties, UNKNOWN_RESOURCES).value);
    if (implementation.kind === 'template')
      return this.#file(implementation.file, resource.name, properties, parent, levels);
    if (implementation.name !== 'OS::Heat::ResourceGroup') return undefined;

    // A group is reported as a stack with one member.
    const member = entriesOf(properties.get('resource_def'));
    const type = member.get('type');
    const inner = childEnvironment(parent, resource, map().entries, undefined);
    const target =
      type?.kind === 'string' ? registryOf(inner.registry).resolve(type.value, '0', () => true) : undefined;
    const report =
      target?.kind === 'template' && this.#file(target.file, '0', entriesOf(member.get('properties')), inner, levels);
    const NestedParameters = report && type ? { 0: { Type: new Exact(type), ...report } } : undefined;
    return { Description: 'No description', Parameters: {}, NestedParameters };
  }

  #file(
    file: string,
    name: string,
    given: ReadonlyMap<string, Value>,
    parent: Environment,
    levels: number,
  ): object | undefined {
    if (!this.#templates.has(file))
      this.#templates.set(
        file,
        readTemplate({ name: file, text: this.#source.files.get(file) ?? '' }, this.#limits).value,
      );
    const template = this.#templates.get(file);
    return template && this.of(template, childEnvironment(parent, { name }, given, file), levels);
  }
}
