import type { Plan } from '../../engine/index.ts';
import type { Limits } from '../../template/limits.ts';
import { matchesPattern, PatternError } from '../../template/regex/pattern.ts';
import { toJsonText } from '../../template/value/json-text.ts';
import { fromPlain, maskSecrets } from '../../template/value/plain.ts';
import { pythonText } from '../../template/value/python.ts';
import { map, type Span, sameValue, string, type Value } from '../../template/value/value.ts';
import type { Stacks } from '../stacks.ts';
import type { ResourceInfo } from '../views.ts';
import type { Expectations } from './test-file.ts';

/** One thing that was not as a test expected. */
export interface Mismatch {
  readonly subject: string;
  readonly expected: string;
  readonly actual: string;
  /** In the test's file. */
  readonly span?: Span;
}

/** A stack's resources, those of nested stacks included, by path. */
export type Resources = ReadonlyMap<string, ResourceInfo>;

const show = (value: Value): string => toJsonText(value);

const isNumber = (value: Value): value is Value & { kind: 'integer' | 'float' } =>
  value.kind === 'integer' || value.kind === 'float';

/** `{matches: PATTERN}` stands for any scalar that the pattern matches. With `partly`, maps may have further keys. */
function fits(actual: Value | undefined, expected: Value, limits: Limits, partly: boolean): boolean {
  if (!actual) return false;
  if (expected.kind === 'list') {
    if (actual.kind !== 'list' || actual.items.length !== expected.items.length) return false;
    return expected.items.every((item, index) => fits(actual.items[index], item, limits, partly));
  }
  if (expected.kind !== 'map') {
    const isMixed = isNumber(actual) && isNumber(expected) && actual.kind !== expected.kind;
    return isMixed ? Number(actual.value) === Number(expected.value) : sameValue(actual, expected);
  }
  const pattern = expected.entries.size === 1 ? expected.entries.get('matches') : undefined;
  if (pattern?.kind === 'string' && (actual.kind === 'string' || isNumber(actual)))
    return matchesPattern(`(?s:${pattern.value})\\Z`, pythonText(actual), limits);
  if (actual.kind !== 'map' || (!partly && actual.entries.size !== expected.entries.size)) return false;
  return [...expected.entries].every(([key, item]) => fits(actual.entries.get(key), item, limits, partly));
}

/** `actual` is a value, or words that say why there is none. */
function compare(subject: string, actual: Value | string, expected: Value, limits: Limits, partly = false): Mismatch[] {
  const mismatch = (text: string): Mismatch[] => [
    { subject, expected: show(expected), actual: text, span: expected.span },
  ];
  if (typeof actual === 'string') return mismatch(actual);
  try {
    return fits(actual, expected, limits, partly) ? [] : mismatch(show(maskSecrets(actual)));
  } catch (error) {
    if (error instanceof PatternError) return mismatch(`${show(maskSecrets(actual))}, but ${error.message}`);
    throw error;
  }
}

const notAmong = (what: string, names: Iterable<string>): string =>
  `no such ${what}; there are: ${[...names].slice(0, 20).join(', ') || 'none'}`;

export function checkPlan({ plan: expected }: Expectations, { changes }: Plan, limits: Limits): Mismatch[] {
  const actions = new Map<string, string>();
  // The resource's own change comes first. Later ones for the same path remove what earlier operations left.
  for (const { path, action } of changes) if (!actions.has(path.join('/'))) actions.set(path.join('/'), action);
  return [...expected].flatMap(([path, action]) => {
    const planned = actions.get(path);
    return compare(
      `the plan for ${path}`,
      planned ? string(planned) : notAmong('resource', actions.keys()),
      action,
      limits,
    );
  });
}

export function checkKept({ kept }: Expectations, before: Resources, after: Resources): Mismatch[] {
  return kept.flatMap((written) => {
    const path = pythonText(written);
    const [old, now] = [before, after].map((resources) => resources.get(path));
    if (old && old.physical_resource_id === now?.physical_resource_id) return [];
    const change = now ? 'it was replaced' : 'it was removed';
    const actual = old ? change : `before this step: ${notAmong('resource', before.keys())}`;
    return { subject: `the resource ${path}`, expected: 'it keeps its object', actual, span: written.span };
  });
}

/** `stack` is undefined if none has been created. */
export async function checkOutputs(
  expected: Expectations['outputs'],
  stacks: Stacks,
  stack: string | undefined,
  limits: Limits,
): Promise<Mismatch[]> {
  const views = stack && expected.size > 0 ? await stacks.outputs(stack) : [];
  const outputs = new Map(views.map((view) => [view.output_key, view]));
  return [...expected].flatMap(([key, value]) => {
    const output = outputs.get(key);
    const found = output?.output_error ? `an error: ${output.output_error}` : output?.output_value.value;
    return compare(`the output ${key}`, found ?? notAmong('output', outputs.keys()), value, limits);
  });
}

export async function checkResourceProperties(
  expected: Expectations['properties'],
  stacks: Stacks,
  resources: Resources,
  limits: Limits,
): Promise<Mismatch[]> {
  const mismatches: Mismatch[] = [];
  for (const [path, wanted] of expected) {
    const resource = resources.get(path);
    if (!resource) {
      mismatches.push(...compare(`the properties of ${path}`, notAmong('resource', resources.keys()), wanted, limits));
      continue;
    }
    const { properties } = await stacks.resource(resource.stack_id, resource.resource_name, { attributes: false });
    for (const [key, value] of (wanted.kind === 'map' ? wanted : map()).entries) {
      const actual = fromPlain(Object.hasOwn(properties, key) ? properties[key] : null);
      mismatches.push(...compare(`the property ${key} of ${path}`, actual, value, limits, true));
    }
  }
  return mismatches;
}
