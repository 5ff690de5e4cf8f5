import { Exact } from '../../provider/resource-type.ts';
import { environmentFromValue } from '../../template/environment/environment.ts';
import type { StackSource } from '../../template/model/model.ts';
import { MASK, parseJsonText } from '../../template/value/plain.ts';
import { list, type MapValue, map, string, type Value } from '../../template/value/value.ts';
import { jsonText } from '../json-text.ts';
import type { HeatReading } from './heat-stack.ts';

/** Gives the value of a hidden parameter that Heat does not show, or `undefined` if there is none to be had. */
export type AskHidden = (name: string) => Promise<string | undefined>;

/** Heat's files are JSON on one line. Laid out, they have lines for diagnostics to point at. */
const laidOut = (value: Value): string => jsonText(new Exact(value), 2);

/** The source that Heat has for a stack, and the hidden parameters that are still missing from it. */
export async function sourceFrom(
  reading: HeatReading,
  ask: AskHidden,
): Promise<{ source: StackSource; missing: string[] }> {
  const document = parseJsonText(reading.environment) as MapValue;
  const { parameters, parameterDefaults, encryptedParameterNames } = environmentFromValue(document);
  const answers = new Map<string, string | undefined>();
  const revealed = async (values: ReadonlyMap<string, Value>): Promise<Map<string, Value>> => {
    const all = new Map(values);
    for (const [name, value] of values) {
      if (!(value.kind === 'string' && value.value === MASK) && !encryptedParameterNames.includes(name)) continue;
      if (!answers.has(name)) answers.set(name, await ask(name));
      all.set(name, string(answers.get(name) ?? ''));
    }
    return all;
  };
  const given = await revealed(parameters);
  const defaults = map(await revealed(parameterDefaults));
  const environment = map([
    ...document.entries,
    ['parameters', map()],
    ['parameter_defaults', defaults],
    ['encrypted_param_names', list([])],
  ]);
  const name = reading.stack.stack_name;
  const source = {
    template: { name: `${name} (template in Heat)`, text: laidOut(parseJsonText(reading.template)) },
    environments: [{ name: `${name} (environment in Heat)`, text: laidOut(environment) }],
    files: new Map(Object.entries(reading.files)),
    parameters: given,
  };
  return { source, missing: [...answers.keys()].filter((hidden) => answers.get(hidden) === undefined) };
}
