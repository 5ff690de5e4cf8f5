import { noteChangedLiterals } from '../diagnostics/changed-literal.ts';
import { keySpan, member, type Report, suggestOrList } from '../diagnostics/report.ts';
import { didYouMean } from '../diagnostics/suggest.ts';
import type { Limits } from '../limits.ts';
import { isTruthy, pythonText } from '../value/python.ts';
import { type MapValue, NULL, type Span, type Value } from '../value/value.ts';
import { needsVersion, spell, type TemplateVersion } from '../versions.ts';
import { ConstraintReader } from './constraint-definitions.ts';
import type { ParameterDefinition, ParameterGroup } from './model.ts';
import { checkParameter, USE_OF_TYPE } from './parameter-values.ts';

const TYPES: readonly ParameterDefinition['type'][] = ['string', 'number', 'comma_delimited_list', 'json', 'boolean'];

export const textOf = (value: Value | undefined): string | undefined => value && pythonText(value);

function readType(
  name: string,
  body: MapValue,
  version: TemplateVersion,
  report: Report,
  span?: Span,
): ParameterDefinition['type'] | undefined {
  const written = member(body, spell(version, 'type'));
  if (!written) return report.error('missing-key', `Missing parameter type for parameter: ${name}`, span);
  const text = pythonText(written);
  const message = `Invalid type (${text}) for parameter "${name}"`;
  const type = TYPES.find((candidate) => spell(version, candidate) === text);
  return type ?? report.error('invalid-parameter', message, written.span, suggestOrList(text, version.parameterTypes));
}

function readParameter(
  name: string,
  body: MapValue,
  span: Span | undefined,
  version: TemplateVersion,
  report: Report,
): ParameterDefinition | undefined {
  report.onlyKeys(
    body,
    version.parameterKeys,
    (key) => `Invalid key '${key}' for parameter (${name})`,
    (key) => needsVersion(version, 'parameterKeys', key),
  );
  const type = readType(name, body, version, report, span);
  if (!type) return undefined;
  const field = (key: string): Value | undefined => member(body, spell(version, key));
  const constraints = new ConstraintReader(name, type, report);
  const hot = version.format === 'hot';
  return {
    name,
    type,
    label: textOf(field('label')),
    description: textOf(field('description')),
    default: field('default'),
    hidden: hot ? isTruthy(field('hidden') ?? NULL) : textOf(field('no_echo'))?.toLowerCase() === 'true',
    immutable: isTruthy(field('immutable') ?? NULL),
    tags: report.expect('list', field('tags'), `the tags of parameter "${name}"`)?.items.map(pythonText) ?? [],
    constraints: hot ? constraints.hot(body, version) : constraints.cfn(body),
    span,
  };
}

export function readParameters(
  document: MapValue,
  version: TemplateVersion,
  limits: Limits,
  report: Report,
): Map<string, ParameterDefinition> {
  const section = report.section(document, spell(version, 'parameters'));
  const parameters = new Map<string, ParameterDefinition>();
  for (const [name, value] of section.entries) {
    const span = keySpan(section, name);
    const body = report.expect('map', value, `parameter "${name}"`);
    const parameter = body && readParameter(name, body, span, version, report);
    // A faulty declaration still declares the name, so that its uses are not reported as well.
    const faulty = { name, type: 'json', hidden: false, immutable: false, tags: [], constraints: [], span } as const;
    parameters.set(name, parameter ?? { ...faulty, default: { kind: 'unknown' } });
    if (parameter?.default)
      noteChangedLiterals(parameter.default, USE_OF_TYPE[parameter.type], report, { secret: parameter.hidden });
    // A default must meet the constraints even if it is never used; custom constraints are checked only if it is.
    const constraints = parameter?.constraints.filter(({ kind }) => kind !== 'custom') ?? [];
    if (parameter?.default && constraints.length > 0) {
      const checked = checkParameter({ ...parameter, constraints }, parameter.default, { limits }, report);
      if (checked.kind === 'unknown') parameters.set(name, { ...parameter, default: checked });
    }
  }
  return parameters;
}

export function readParameterGroups(
  document: MapValue,
  declared: ReadonlyMap<string, ParameterDefinition>,
  report: Report,
): ParameterGroup[] {
  const section = member(document, 'parameter_groups');
  const groups = section && isTruthy(section) ? report.expect('list', section, '"parameter_groups"') : undefined;
  const grouped = new Set<string>();
  const readName = (item: Value): string => {
    const name = pythonText(item);
    if (!declared.has(name) && !name.startsWith('OS::') && !report.full) {
      const message = `The grouped parameter ${name} does not reference a valid parameter.`;
      report.error('unknown-parameter', message, item.span, didYouMean(name, declared.keys()));
    } else if (grouped.has(name)) {
      report.error('invalid-group', `The ${name} parameter must be assigned to one parameter group only.`, item.span);
    }
    grouped.add(name);
    return name;
  };
  return (groups?.items ?? []).flatMap((item) => {
    const group = report.expect('map', item, 'a parameter group');
    if (!group) return [];
    const names = member(group, 'parameters');
    if (!names) report.error('missing-key', 'The parameters must be provided for each parameter group.', group.span);
    return {
      label: textOf(member(group, 'label')),
      description: textOf(member(group, 'description')),
      parameters: report.expect('list', names, 'the parameters of a group')?.items.map(readName) ?? [],
    };
  });
}
