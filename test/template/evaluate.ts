import type { Json } from '../../src/runtime/json.ts';
import { bindStack } from '../../src/template/bind/bind.ts';
import { type Diagnostic, isError } from '../../src/template/diagnostics/diagnostic.ts';
import { type Environment, readEnvironment } from '../../src/template/environment/environment.ts';
import { DEFAULT_LIMITS, type Limits } from '../../src/template/limits.ts';
import type { BoundStack, ResourceView, StackSource } from '../../src/template/model/model.ts';
import { readTemplate } from '../../src/template/model/template.ts';
import { fromPlain } from '../../src/template/value/plain.ts';
import { string, UNKNOWN, type Value } from '../../src/template/value/value.ts';

export interface Inputs {
  readonly parameters?: Readonly<Record<string, Json>>;
  readonly environments?: readonly string[];
  readonly files?: Readonly<Record<string, string>>;
  readonly limits?: Partial<Limits>;
  readonly missingParameters?: 'error' | 'unknown';
}

export interface Bound {
  readonly stack: BoundStack;
  readonly environment: Environment;
  readonly diagnostics: readonly Diagnostic[];
  readonly errors: readonly Diagnostic[];
}

export const HEAD = 'heat_template_version: 2021-04-16\n';
export const NOTHING_EXISTS: ResourceView = { reference: () => UNKNOWN, attribute: () => UNKNOWN };

export function sourceOf(text: string, { parameters = {}, environments = [], files = {} }: Inputs = {}): StackSource {
  return {
    template: { name: 'main.yaml', text },
    environments: environments.map((environment, index) => ({ name: `env${index}.yaml`, text: environment })),
    files: new Map(Object.entries(files)),
    parameters: new Map(Object.entries(parameters).map(([name, value]) => [name, fromPlain(value)])),
  };
}

/** Reads and binds a template as `validate` does, without resource types. */
export function bind(text: string, inputs: Inputs = {}): Bound {
  const limits = { ...DEFAULT_LIMITS, ...inputs.limits };
  const source = sourceOf(text, inputs);
  const template = readTemplate(source.template, limits);
  if (!template.value) throw new Error(template.diagnostics.map(({ message }) => message).join('; '));
  const environment = readEnvironment(source, template.value, limits);
  const stack = bindStack({
    template: template.value,
    environment: environment.value,
    files: source,
    identity: { id: string('id-1'), name: string('demo'), projectId: string('p-1'), region: string('RegionOne') },
    limits,
    missingParameters: inputs.missingParameters ?? 'unknown',
  });
  const diagnostics = [...template.diagnostics, ...environment.diagnostics, ...stack.diagnostics];
  return { stack: stack.value, environment: environment.value, diagnostics, errors: diagnostics.filter(isError) };
}

const MARKED_PARAMETERS = `parameters:
  later: {type: json}
  password: {type: string, hidden: true, default: hunter2}
  vault: {type: json, hidden: true, default: {key: hunter2, keys: [hunter2]}}
`;

/** The value of an expression that may use the unknown parameter `later`, and the hidden `password` and `vault`. */
export function evaluate(expression: string, inputs?: Inputs): { value: Value; errors: readonly Diagnostic[] } {
  const { stack, errors } = bind(`${HEAD}${MARKED_PARAMETERS}outputs:\n  out:\n    value: ${expression}\n`, inputs);
  return { value: stack.tryEvaluate(stack.outputs.get('out')?.value as Value, NOTHING_EXISTS).value, errors };
}

/** `line:column code` of each, for comparing places. */
export const places = (diagnostics: readonly Diagnostic[]): string[] =>
  diagnostics.map(({ span, code }) => `${span?.line}:${span?.column} ${code}`);
