import { type Environment, readEnvironment } from '../../../template/environment/environment.ts';
import type { Limits } from '../../../template/limits.ts';
import type { ParameterDefinition, StackSource, Template } from '../../../template/model/model.ts';
import { convertParameter } from '../../../template/model/parameter-values.ts';
import { measure } from '../../../template/value/measure.ts';
import { toJsonText } from '../../../template/value/plain.ts';
import { pythonText } from '../../../template/value/python.ts';
import type { Value } from '../../../template/value/value.ts';
import type { Form, FormField } from '../protocol.ts';
import type { ResolvedDraft } from './draft.ts';

/** A value as its field holds it. A list stays a list, because an item can contain a comma. */
function fieldValue({ type }: ParameterDefinition, given: Value): FormField['value'] {
  const converted = type === 'boolean' || type === 'comma_delimited_list' ? convertParameter(type, given) : given;
  const value = typeof converted === 'string' ? given : converted;
  if (value.kind === 'list' && type === 'comma_delimited_list') return value.items.map(pythonText);
  return value.kind !== 'string' && (type === 'json' || type === 'boolean') ? toJsonText(value) : pythonText(value);
}

function fieldOf(parameter: ParameterDefinition, source: StackSource, environment: Environment): FormField {
  const { default: fallback, ...definition } = parameter;
  const { name } = parameter;
  const candidates = [
    [source.parameters.has(name) ? 'stack' : 'environment', environment.parameters.get(name)],
    ['environment', environment.parameterDefaults.get(name)],
    ['default', fallback],
  ] as const;
  const [origin = 'missing', value] = candidates.find(([, each]) => each && each.kind !== 'null') ?? [];
  const hidden = parameter.hidden || (value !== undefined && measure(value).secret);
  const isShown = value && !hidden && !measure(value).unknown;
  return { ...definition, hidden, origin, value: isShown ? fieldValue(parameter, value) : undefined };
}

/** What the stack hides now stays hidden, or a slip while editing the template would put a password on the screen. */
export function formOf({ untyped, stored }: ResolvedDraft, template: Template, limits: Limits): Form {
  const environment = readEnvironment(untyped, template, limits).value;
  const fields = Array.from(template.parameters.values(), (parameter) => {
    const hidden = parameter.hidden || (stored?.hidden.has(parameter.name) ?? false);
    return fieldOf({ ...parameter, hidden }, untyped, environment);
  });
  return { fields, groups: template.parameterGroups };
}
