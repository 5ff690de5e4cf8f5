import type { Report } from '../../template/diagnostics/report.ts';
import type { ParameterDefinition } from '../../template/model/model.ts';
import { list, string, type Value } from '../../template/value/value.ts';

// Turns `--parameter` and its relatives into values. No message quotes a value, which may be a password.

export type Assignment = readonly [key: string, text: string];

/** Gives the root template's parameters. It is called only when they matter, since it reads the template. */
export type Declarations = () => ReadonlyMap<string, ParameterDefinition>;

export function parseAssignments(items: readonly string[], what: string, report: Report): Assignment[] {
  return items.flatMap((item, index): Assignment[] => {
    const equals = item.indexOf('=');
    if (equals > 0) return [[item.slice(0, equals), item.slice(equals + 1)]];
    report.error('malformed-parameter', `Malformed ${what} (number ${index + 1}). Use the key=value format.`);
    return [];
  });
}

/**
 * A lone `--parameter` is split at each `;`, as Heat's client splits it. If that cuts a hidden value in two, the rest
 * looks like an unknown parameter, and the usual message for those would print it.
 */
export function parseParameterFlags(
  flags: readonly string[],
  declarations: Declarations,
  report: Report,
): Assignment[] {
  const [only, second] = flags;
  if (only === undefined || second !== undefined) return parseAssignments(flags, 'parameter', report);
  const parts = parseAssignments(only.replace(/;$/, '').split(';'), 'parameter', report);
  if (parts.length < 2) return parts;

  const declared = declarations();
  if (![...declared.values()].some(({ hidden }) => hidden)) return parts;
  // An unknown key may be the name of a hidden parameter, misspelled.
  const firstSecret = parts.findIndex(([key]) => declared.get(key)?.hidden ?? true);
  const stray = parts.findIndex(([key], index) => index > firstSecret && !declared.has(key));
  if (stray < 0) return parts;
  report.error(
    'malformed-parameter',
    `--parameter is split at each ";", and part ${stray + 1} does not name a parameter of the template. ` +
      'It is not shown, because it may belong to a hidden value.',
    undefined,
    'pass a value that contains ";" with --parameter-file or --parameter-env',
  );
  return [];
}

/** The values of `--parameter-env KEY=VARIABLE`. */
export function readVariables(
  flags: readonly string[],
  env: Readonly<Record<string, string | undefined>>,
  report: Report,
): Assignment[] {
  return parseAssignments(flags, 'parameter variable', report).flatMap(([key, variable]): Assignment[] => {
    const text = Object.hasOwn(env, variable) ? env[variable] : undefined;
    // GitHub Actions sets the variable to nothing if the secret does not exist, or is withheld from a fork.
    if (text === '') report.warn('empty-value', `--parameter-env names a variable for "${key}" that is empty.`);
    if (text !== undefined) return [[key, text]];
    // After `KEY=$VARIABLE` in a shell, the "name" is the secret itself, so it is not quoted.
    const message = `--parameter-env names a variable for "${key}" that is not set.`;
    report.error('malformed-parameter', message, undefined, 'write the name of the variable, without "$"');
    return [];
  });
}

/** A key that is given several times gets the list of its values, if its type can hold a list. */
export function toParameters(
  assignments: readonly Assignment[],
  declarations: Declarations,
  report: Report,
): Map<string, Value> {
  const given = new Map<string, Value[]>();
  for (const [key, text] of assignments) given.set(key, [...(given.get(key) ?? []), string(text)]);
  const parameters = new Map<string, Value>();
  for (const [key, values] of given) {
    parameters.set(key, values.length === 1 ? (values[0] as Value) : list(values));
    const type = values.length > 1 ? declarations().get(key)?.type : undefined;
    if (type !== 'string' && type !== 'number' && type !== 'boolean') continue;
    const message = `Parameter '${key}' is given ${values.length} times, but it is a ${type} and takes one value.`;
    report.error('repeated-parameter', message);
  }
  return parameters;
}
