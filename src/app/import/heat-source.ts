import { Exact } from '../../provider/resource-type.ts';
import { orThrow } from '../../template/diagnostics/diagnostic.ts';
import { type Environment, environmentFromValue, readEnvironment } from '../../template/environment/environment.ts';
import type { Limits } from '../../template/limits.ts';
import type { SourceFile, StackSource } from '../../template/model/model.ts';
import { readTemplate } from '../../template/model/template.ts';
import { MASK, parseJsonText } from '../../template/value/plain.ts';
import { pythonText } from '../../template/value/python.ts';
import { list, type MapValue, map, string, type Value } from '../../template/value/value.ts';
import { jsonText } from '../json-text.ts';
import type { HeatReading } from './heat-stack.ts';

/** Gives the value of a hidden parameter that Heat does not show, or `undefined` if there is none to be had. */
export type AskHidden = (name: string) => Promise<string | undefined>;

type Values = ReadonlyMap<string, Value>;

/** Heat gives its files as JSON on one line. They are indented here so that diagnostics have lines to point at. */
const laidOut = (value: Value): string => jsonText(new Exact(value), 2);

/** Where the values that Heat does not show come from, in order of precedence. */
export interface HiddenValues {
  readonly parameters: ReadonlyMap<string, Value>;
  /** Usually the files that the stack was created with. Only their hidden values are used. */
  readonly environments: readonly SourceFile[];
  readonly ask: AskHidden;
  readonly limits: Limits;
}

export interface HeatSource {
  readonly source: StackSource;
  /** Hidden parameters that still have no value. */
  readonly missing: readonly string[];
  /** Parameters that were given a value other than the one that Heat shows. Heat's is kept. */
  readonly differing: readonly string[];
}

/** The values that the user's files and flags give. Throws `TemplateError` if an environment has a mistake. */
function suppliedValues(base: Pick<StackSource, 'template' | 'files'>, hidden: HiddenValues): Environment | undefined {
  const { environments, parameters, limits } = hidden;
  const template = readTemplate(base.template, limits).value;
  return template && orThrow(readEnvironment({ ...base, environments, parameters }, template, limits));
}

/** The source that Heat has for a stack, with its hidden values filled in. */
export async function sourceFrom(reading: HeatReading, hidden: HiddenValues): Promise<HeatSource> {
  const name = reading.stack.stack_name;
  const template = { name: `${name} (template in Heat)`, text: laidOut(parseJsonText(reading.template)) };
  const files = new Map(Object.entries(reading.files));
  const supplied = suppliedValues({ template, files }, hidden);
  const document = parseJsonText(reading.environment) as MapValue;
  const { parameters, parameterDefaults, encryptedParameterNames } = environmentFromValue(document);
  const answers = new Map<string, string | undefined>();
  const differing = new Set<string>();

  async function asked(key: string): Promise<Value> {
    if (!answers.has(key)) answers.set(key, await hidden.ask(key));
    return string(answers.get(key) ?? '');
  }
  async function revealed(values: Values, own: Values | undefined, other: Values | undefined): Promise<Values> {
    const all = new Map(values);
    for (const [key, value] of values) {
      const isHidden = (value.kind === 'string' && value.value === MASK) || encryptedParameterNames.includes(key);
      const given = own?.get(key);
      if (isHidden) all.set(key, hidden.parameters.get(key) ?? given ?? other?.get(key) ?? (await asked(key)));
      else if (given && pythonText(given) !== pythonText(value)) differing.add(key);
    }
    return all;
  }
  const given = await revealed(parameters, supplied?.parameters, supplied?.parameterDefaults);
  const defaults = await revealed(parameterDefaults, supplied?.parameterDefaults, supplied?.parameters);
  const environment = map([
    ...document.entries,
    ['parameters', map()],
    ['parameter_defaults', map(defaults)],
    ['encrypted_param_names', list([])],
  ]);
  const environments = [{ name: `${name} (environment in Heat)`, text: laidOut(environment) }];
  return {
    source: { template, environments, files, parameters: given },
    missing: [...answers.keys()].filter((key) => answers.get(key) === undefined),
    differing: [...differing],
  };
}
