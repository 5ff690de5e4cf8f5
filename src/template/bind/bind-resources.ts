import { chargeWork } from '../../runtime/work-budget.ts';
import { type Report, suggestOrList } from '../diagnostics/report.ts';
import { NO_SETTINGS, type Registry, type ResourceSettings } from '../environment/registry.ts';
import type { ResourceSnippet } from '../model/body.ts';
import { isTemplateName, resolveLink } from '../model/file-references.ts';
import type {
  DeletionPolicy,
  Implementation,
  OutputDefinition,
  ResourceDefinition,
  ResourceView,
} from '../model/model.ts';
import { pythonText, shown } from '../value/python.ts';
import { NULL, type Span, type StringValue, UNKNOWN, type Value } from '../value/value.ts';
import { versionOf } from '../versions.ts';
import { breakCycles } from './cycles.ts';
import { type Evaluator, type Fault, WORK_FACTOR } from './evaluator.ts';
import type { StackInputs, StackScope } from './stack-scope.ts';

export interface BinderOptions {
  readonly registry: Registry;
  readonly hasType: (name: string) => boolean;
  /** Faults that affect only an output are errors too. */
  readonly strict: boolean;
}

const NO_RESOURCES: ResourceView = { reference: () => UNKNOWN, attribute: () => UNKNOWN };
const MAX_PATH_SHOWN = 40;
/** This many steps of matching a wildcard take as long as handling one value. */
const GLOB_STEPS_PER_VALUE = 10;

class TooMuchMatching extends Error {}

/** Whether a fault is an error or a warning. Heat accepts a template with a fault in a value that it never needs. */
type IsFatal = (fault: Fault) => boolean;

const ALWAYS: IsFatal = () => true;
const IN_UNUSED_PROPERTIES: IsFatal = ({ diagnostic: { code } }) =>
  !['invalid-argument', 'unknown-parameter', 'missing-file'].includes(code);
const IN_OUTPUTS: IsFatal = (fault) =>
  fault.diagnostic.code === 'unknown-resource'
    ? ['get_attr', 'Fn::GetAtt'].includes(fault.name)
    : IN_UNUSED_PROPERTIES(fault);

/** Decides which resources and outputs a stack has. It evaluates them before anything exists, to find faults and dependencies. */
export class Binder {
  readonly #inputs: StackInputs;
  readonly #scope: StackScope;
  readonly #options: BinderOptions;
  readonly #report: Report;
  readonly #evaluator: Evaluator;
  /** The current resource's dependencies, and whether each is certain. */
  #used = new Map<string, boolean>();
  #globWork = 0;

  constructor(inputs: StackInputs, scope: StackScope, options: BinderOptions, report: Report) {
    this.#inputs = inputs;
    this.#scope = scope;
    this.#options = options;
    this.#report = report;
    this.#evaluator = scope.evaluator(NO_RESOURCES, (name) => this.#use(name));
  }

  resources(): Map<string, ResourceDefinition> {
    const snippets = this.#inputs.body.resources;
    const uncertain = new Set<string>();
    for (const [name, { condition }] of snippets) {
      const enabled = this.#enabled(condition);
      if (enabled === false) this.#scope.disabled.add(name);
      if (enabled === undefined) uncertain.add(name);
    }
    const definitions: Omit<ResourceDefinition, 'dependsOn'>[] = [];
    const edges = new Map<string, Set<string>>();
    const certainEdges = new Map<string, Set<string>>();
    for (const [name, snippet] of snippets) {
      if (!snippet.type || this.#scope.disabled.has(name)) continue;
      this.#used = new Map();
      this.#evaluator.tentative = uncertain.has(name);
      this.#evaluator.subject = name;
      const definition = this.#resource(name, snippet, snippet.type);
      definitions.push(uncertain.has(name) ? { uncertain: true, ...definition } : definition);
      edges.set(name, new Set(this.#used.keys()));
      certainEdges.set(name, new Set([...this.#used.keys()].filter((used) => this.#used.get(used))));
    }
    for (const cycle of breakCycles(certainEdges)) this.#reportCycle(cycle);
    // A cycle through undecided conditions may not exist in the end, so it is broken but not reported.
    breakCycles(edges, 0);
    return new Map(
      definitions.map((definition) => [
        definition.name,
        { dependsOn: [...(edges.get(definition.name) ?? [])], ...definition },
      ]),
    );
  }

  outputs(): Map<string, OutputDefinition> {
    const outputs = new Map<string, OutputDefinition>();
    for (const [name, { condition, value, description, span }] of this.#inputs.body.outputs) {
      const enabled = this.#enabled(condition);
      this.#evaluator.tentative = enabled === undefined;
      this.#evaluator.subject = `outputs.${name}`;
      if (enabled !== false) this.#check(value, IN_OUTPUTS);
      outputs.set(name, { name, description, span, value: enabled ? value : enabled === false ? NULL : UNKNOWN });
    }
    return outputs;
  }

  #use(name: string): void {
    this.#used.set(name, this.#used.get(name) || !this.#evaluator.tentative);
  }

  #enabled(condition: Value | undefined): boolean | undefined {
    this.#evaluator.tentative = false;
    const enabled = condition ? this.#evaluator.decide(condition) : true;
    this.#collect(ALWAYS);
    return enabled;
  }

  #check(expression: Value, isFatal = ALWAYS): Value {
    const value = this.#evaluator.evaluate(expression);
    this.#collect(isFatal);
    return value;
  }

  #collect(isFatal: IsFatal): void {
    for (const fault of this.#evaluator.faults.splice(0)) {
      const fatal = this.#options.strict || fault.inCondition || isFatal(fault);
      this.#report.add(fatal ? fault.diagnostic : { ...fault.diagnostic, severity: 'warning' });
    }
  }

  #resource(name: string, snippet: ResourceSnippet, type: StringValue): Omit<ResourceDefinition, 'dependsOn'> {
    const { properties, metadata, updatePolicy, description, span } = snippet;
    const { hooks, restrictedActions } = this.#settings(name, span);
    if (this.#inputs.parameters.has(name)) {
      this.#report.error('duplicate-name', `Duplicate names: "${name}" is both a parameter and a resource`, span);
    }
    const implementation = this.#implementation(name, type);
    const externalId = this.#externalId(name, snippet);
    // Neither a placeholder nor an external resource ever needs its properties.
    const unused =
      externalId !== undefined || (implementation.kind === 'type' && implementation.name === 'OS::Heat::None');
    for (const dependency of snippet.dependsOn) this.#dependOn(name, dependency);
    for (const expression of [properties, metadata, updatePolicy])
      this.#check(expression, unused ? IN_UNUSED_PROPERTIES : ALWAYS);
    if (externalId !== undefined) this.#used.clear();
    return {
      name,
      type: type.value,
      implementation,
      description,
      properties,
      metadata,
      updatePolicy,
      deletionPolicy: this.#deletionPolicy(snippet.deletionPolicy),
      externalId,
      hooks,
      restrictedActions,
      span,
      typeSpan: type.span,
    };
  }

  #settings(name: string, span: Span | undefined): ResourceSettings {
    const most = this.#inputs.limits.valueNodes * WORK_FACTOR;
    if (this.#globWork > most) return NO_SETTINGS;
    try {
      return this.#options.registry.settingsOf(name, (steps) => {
        chargeWork(steps / GLOB_STEPS_PER_VALUE);
        this.#scope.work += steps / GLOB_STEPS_PER_VALUE;
        this.#globWork += steps / GLOB_STEPS_PER_VALUE;
        if (this.#globWork > most) throw new TooMuchMatching();
      });
    } catch (error) {
      if (!(error instanceof TooMuchMatching)) throw error;
      const message = "matching the registry's wildcards to the resources takes too long (limit valueNodes)";
      this.#report.error('limit-exceeded', message, span);
      return NO_SETTINGS;
    }
  }

  #implementation(name: string, type: StringValue): Implementation {
    const { files, template } = this.#inputs;
    if (!isTemplateName(type.value)) return this.#options.registry.resolve(type.value, name, this.#options.hasType);
    return { kind: 'template', file: resolveLink(files, type.value, type.span?.file, template.file) };
  }

  #dependOn(name: string, dependency: StringValue): void {
    const { resources } = this.#inputs.body;
    if (!resources.has(dependency.value)) {
      const message = `The specified reference ${shown(dependency)} (in ${name}) is incorrect: there is no such resource`;
      this.#report.error(
        'unknown-resource',
        message,
        dependency.span,
        this.#scope.suggest(dependency, resources.keys()),
      );
    } else if (resources.get(dependency.value)?.type && !this.#scope.disabled.has(dependency.value)) {
      this.#use(dependency.value);
    }
  }

  #externalId(name: string, { externalId, dependsOn }: ResourceSnippet): string | undefined {
    const value = externalId && this.#check(externalId);
    if (!value || value.kind === 'null' || (value.kind === 'string' && value.value === '')) return undefined;
    if (this.#used.size > 0 || dependsOn.length > 0) {
      const message = `resource "${name}" has an external_id, so it cannot depend on other resources`;
      this.#report.error('external-dependency', message, dependsOn[0]?.span ?? externalId?.span);
    }
    // While only validating, an id that is not known yet still makes the resource external.
    if (value.kind === 'unknown') return '(not known yet)';
    return this.#report.expect('string', value, `external_id of resource "${name}"`)?.value;
  }

  #deletionPolicy(expression: Value | undefined): DeletionPolicy {
    const used = this.#used;
    this.#used = new Map();
    const value = expression ? this.#check(expression) : NULL;
    if (this.#used.size > 0)
      this.#report.error('invalid-policy', 'a deletion policy cannot depend on a resource', expression?.span);
    this.#used = used;
    if (value.kind === 'null' || value.kind === 'unknown') return 'Delete';
    const text = pythonText(value);
    const valid = versionOf(this.#inputs.template).deletionPolicies;
    if (valid.includes(text)) return (text.charAt(0).toUpperCase() + text.slice(1)) as DeletionPolicy;
    this.#report.error(
      'invalid-policy',
      `Invalid deletion policy ${shown(value)}`,
      value.span,
      suggestOrList(text, valid),
    );
    return 'Delete';
  }

  #reportCycle(cycle: readonly string[]): void {
    const half = MAX_PATH_SHOWN / 2;
    const skipped = cycle.length - MAX_PATH_SHOWN;
    const path = skipped > 1 ? [...cycle.slice(0, half), `(${skipped} more)`, ...cycle.slice(-half)] : cycle;
    const { span } = this.#inputs.body.resources.get(cycle[0] as string) as ResourceSnippet;
    this.#report.error('dependency-cycle', `Circular Dependency Found: ${path.join(' -> ')}`, span);
  }
}
