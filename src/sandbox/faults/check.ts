import { isJsonObject } from '../../runtime/json.ts';
import { DECLARATION_RULES } from './declarations.ts';
import { globMatcher } from './glob.ts';
import {
  type Duration,
  FAULT_KINDS,
  type FaultKind,
  type FaultSpec,
  type KindSpec,
  milliseconds,
  PROXY_FORMATS,
  type Settings,
} from './schema.ts';

/** A fault script with mistakes in it. The message names each, one to a line. */
export class FaultScriptError extends Error {
  override readonly name = 'FaultScriptError';
}

/** The names that a script may use. */
export interface Vocabulary {
  readonly services: readonly string[];
  readonly microversioned: readonly string[];
  readonly calls: readonly string[];
  readonly quotas: readonly string[];
}

export function refuseIfAny(problems: readonly string[]): void {
  if (problems.length > 0) throw new FaultScriptError(problems.join('\n'));
}

/** Says what is wrong with a value, to follow its field's name. */
type Rule = (value: unknown, vocabulary: Vocabulary) => string | undefined;

const must =
  (what: string, holds: (value: unknown) => boolean): Rule =>
  (value) =>
    holds(value) ? undefined : `must be ${what}, not ${JSON.stringify(value)}`;

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';
const isWhole = (value: unknown, least: number): boolean => Number.isInteger(value) && (value as number) >= least;

const text = must('text', isText);
const flag = must('true or false', (value) => typeof value === 'boolean');
const oneOf = (...choices: unknown[]): Rule => must(choices.join(' or '), (value) => choices.includes(value));
const whole = (least: number): Rule => must(`a whole number of at least ${least}`, (value) => isWhole(value, least));
const duration = must('a duration such as 500ms, 30s, 2m or 1h', (value) => {
  const length = typeof value === 'number' || isText(value) ? milliseconds(value as Duration) : Number.NaN;
  return Number.isFinite(length) && length >= 0;
});
const httpStatus = (least: number): Rule =>
  must(`an HTTP status from ${least} to 599`, (value) => isWhole(value, least) && (value as number) < 600);
const objectStatus = must('a status such as REBOOT', (value) => isText(value) && /^[A-Za-z_-]+$/.test(value));

function unknownName(name: unknown, known: readonly string[]): string {
  const service = `${String(name).split('.')[0]}.`;
  const near = known.filter((other) => other.startsWith(service));
  const choices = near.length > 0 ? near : [...new Set(known.map((other) => other.replace(/\..*/, '.*')))];
  return `has ${JSON.stringify(name)}, which is not one of ${choices.join(', ')}`;
}

const calls: Rule = (value, vocabulary) => {
  const patterns = [value].flat();
  if (patterns.length === 0) return 'must name at least one call';
  const wrong = patterns.findIndex((pattern) => !isText(pattern) || !vocabulary.calls.some(globMatcher(pattern)));
  return wrong < 0 ? undefined : unknownName(patterns[wrong], vocabulary.calls);
};

const mapOf =
  (keys: keyof Vocabulary, rule: Rule): Rule =>
  (value, vocabulary) => {
    if (!isJsonObject(value)) return 'must be a map';
    for (const [key, member] of Object.entries(value)) {
      if (!globMatcher(vocabulary[keys])(key)) return unknownName(key, vocabulary[keys]);
      const problem = rule(member, vocabulary);
      if (problem) return `at ${key} ${problem}`;
    }
    return undefined;
  };

const FAULT_RULES: Record<Exclude<keyof FaultSpec, 'kind'>, Rule> = {
  call: calls,
  target: text,
  nth: whole(1),
  times: whole(1),
  for: duration,
  probability: must('a number from 0 to 1', (value) => typeof value === 'number' && value >= 0 && value <= 1),
  status: objectStatus,
  message: text,
  type: text,
  retryAfter: whole(0),
  by: duration,
  format: must(`one of ${PROXY_FORMATS.join(', ')}`, (value) => PROXY_FORMATS.some((format) => format === value)),
};

const SETTING_RULES: Record<keyof Settings, Rule> = {
  ...DECLARATION_RULES,
  quotas: mapOf('quotas', whole(-1)),
  tokenLifetime: duration,
  pageSize: whole(1),
  missingServices(value, { services }) {
    if (!Array.isArray(value)) return 'must be a list';
    const optional = services.filter((name) => name !== 'keystone');
    const wrong = value.findIndex((name) => !optional.includes(name));
    return wrong < 0 ? undefined : unknownName(value[wrong], optional);
  },
  missingExtensions: must('a list of aliases', (value) => Array.isArray(value) && value.every(isText)),
  microversions: mapOf(
    'microversioned',
    must("a quoted version such as '2.50'", (value) => isText(value) && /^\d+\.\d+$/.test(value)),
  ),
  softDelete: flag,
  release: oneOf('zed', 'current'),
  networkBackend: oneOf('agents', 'ovn'),
  objectStore: oneOf('swift', 'rgw'),
  imageStore: oneOf('multiple', 'single'),
  clonesImages: flag,
  guestAgent: flag,
};

function checkFields(given: object, rules: ReadonlyMap<string, Rule>, vocabulary: Vocabulary): string[] {
  return Object.entries(given).flatMap(([field, value]) => {
    if (value === undefined) return [];
    const rule = rules.get(field);
    const problem = rule ? rule(value, vocabulary) : `is not allowed here; use ${[...rules.keys()].join(', ')}`;
    return problem ? [`"${field}" ${problem}`] : [];
  });
}

export function checkFault(fault: unknown, vocabulary: Vocabulary): string[] {
  if (!isJsonObject(fault)) return ['a fault must be a map with a "kind"'];
  const { kind, ...fields } = fault;
  if (typeof kind !== 'string' || !Object.hasOwn(FAULT_KINDS, kind)) {
    return [`"kind" ${unknownName(kind ?? null, Object.keys(FAULT_KINDS))}`];
  }
  const { needs = [], takes = [] }: KindSpec = FAULT_KINDS[kind as FaultKind];
  const allowed = [...needs, ...takes, 'nth', 'times', 'for', 'probability'] as const;
  const rules = new Map<string, Rule>(allowed.map((field) => [field, FAULT_RULES[field]]));
  if (needs.includes('call') && needs.includes('status'))
    rules.set('status', httpStatus(takes.includes('format') ? 200 : 400));
  const missing = needs.filter((field) => fields[field] === undefined).map((field) => `${kind} needs "${field}"`);
  return [...missing, ...checkFields(fields, rules, vocabulary)];
}

export function checkSettings(settings: unknown, vocabulary: Vocabulary): string[] {
  if (!isJsonObject(settings)) return ['settings must be a map'];
  return checkFields(settings, new Map(Object.entries(SETTING_RULES)), vocabulary);
}
