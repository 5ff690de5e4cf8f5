import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import type { Check } from './rule-parser.ts';

export type Rules = ReadonlyMap<string, Check>;

/** What a rule can ask about: the caller, under oslo.context's names, and the values for `%(name)s`. */
export interface Facts {
  readonly credentials: JsonObject & { readonly roles: readonly string[] };
  readonly target: ReadonlyMap<string, string>;
}

/** Undefined if the text names something that the target lacks, which fails the check. */
function substitute(text: string, { target }: Facts): string | undefined {
  let isComplete = true;
  const result = text.replace(/%%|%\(([^()]*)\)s/g, (_, name: string | undefined) => {
    if (name === undefined) return '%';
    isComplete &&= target.has(name);
    return target.get(name) ?? '';
  });
  return isComplete ? result : undefined;
}

/** Values are compared as Python prints them. */
function textOf(value: Json): string {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value === null ? 'None' : String(value);
}

/** A list on the way stands for each of its items. */
function valuesAt(value: Json | undefined, path: readonly string[]): Json[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path));
  const [key, ...rest] = path;
  if (key === undefined) return value === undefined ? [] : [value];
  return isJsonObject(value) && Object.hasOwn(value, key) ? valuesAt(value[key], rest) : [];
}

const LITERAL = /^(?:'(.*)'|"(.*)"|(True|False|None|-?\d+))$/;

function matches(kind: string, match: string, facts: Facts): boolean {
  const wanted = substitute(match, facts);
  if (kind === 'role') return facts.credentials.roles.some((role) => role.toLowerCase() === wanted?.toLowerCase());
  const literal = LITERAL.exec(kind);
  if (literal) return (literal[1] ?? literal[2] ?? literal[3]) === wanted;
  return valuesAt(facts.credentials, kind.split('.')).some((value) => textOf(value) === wanted);
}

/** Returns a test of rules by name for one caller. An unknown rule fails. The rules must have no cycle. */
export function evaluator(rules: Rules, facts: Facts): (rule: string) => boolean {
  const known = new Map<string, boolean>();

  function passes(check: Check): boolean {
    switch (check.op) {
      case 'and':
        return check.operands.every(passes);
      case 'or':
        return check.operands.some(passes);
      case 'not':
        return !passes(check.operand);
      case 'match':
        return check.kind === 'rule' ? allows(check.match) : matches(check.kind, check.match, facts);
    }
  }

  function allows(name: string): boolean {
    const check = rules.get(name);
    const result = check !== undefined && (known.get(name) ?? passes(check));
    known.set(name, result);
    return result;
  }
  return allows;
}

/** The names that a check refers to with `rule:`. */
export function referencesOf(check: Check): string[] {
  if (check.op === 'match') return check.kind === 'rule' ? [check.match] : [];
  return check.op === 'not' ? referencesOf(check.operand) : check.operands.flatMap(referencesOf);
}
