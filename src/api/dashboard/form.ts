import { type Environment, readEnvironment } from '../../template/environment/environment.ts';
import type { Limits } from '../../template/limits.ts';
import type { ParameterDefinition, SourceFile, StackSource, Template } from '../../template/model/model.ts';
import { readTemplate } from '../../template/model/template.ts';
import { measure } from '../../template/value/measure.ts';
import { toJsonText } from '../../template/value/plain.ts';
import { pythonText } from '../../template/value/python.ts';
import type { Value } from '../../template/value/value.ts';
import type { Form, FormField } from './protocol.ts';

/** As it would be typed. */
function textOf({ type }: ParameterDefinition, value: Value): string {
  if (value.kind === 'list' && type === 'comma_delimited_list') return value.items.map(pythonText).join(',');
  return value.kind !== 'string' && (type === 'json' || type === 'boolean') ? toJsonText(value) : pythonText(value);
}

function fieldOf(parameter: ParameterDefinition, source: StackSource, environment: Environment): FormField {
  const { default: fallback, ...definition } = parameter;
  const { name } = parameter;
  const candidates = [
    [source.parameters.has(name) ? 'given' : 'environment', environment.parameters.get(name)],
    ['environment', environment.parameterDefaults.get(name)],
    ['default', fallback],
  ] as const;
  const [origin = 'missing', value] = candidates.find(([, each]) => each && each.kind !== 'null') ?? [];
  const hidden = parameter.hidden || (value !== undefined && measure(value).secret);
  const isShown = value && !hidden && !measure(value).unknown;
  return { ...definition, hidden, origin, value: isShown ? textOf(parameter, value) : undefined };
}

/** What the stack's `former` template hid stays hidden, or a slip while editing would put a password on the screen. */
export function formOf(source: StackSource, template: Template, former: SourceFile | undefined, limits: Limits): Form {
  const environment = readEnvironment(source, template, limits).value;
  const before = former && readTemplate(former, limits).value?.parameters;
  const fields = Array.from(template.parameters.values(), (parameter) => {
    const hidden = parameter.hidden || (before?.get(parameter.name)?.hidden ?? false);
    return fieldOf({ ...parameter, hidden }, source, environment);
  });
  return { fields, groups: template.parameterGroups };
}
