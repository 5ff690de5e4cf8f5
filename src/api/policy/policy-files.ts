import { closestMatch } from '../../template/diagnostics/suggest.ts';
import { DEFAULT_LIMITS } from '../../template/limits.ts';
import type { SourceFile } from '../../template/model/model.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import { oneOrMany, type Span, type Value } from '../../template/value/value.ts';
import { listConfigFolder, orRefuse, placed, readConfigText, SettingsError } from '../config-files.ts';
import type { Settings } from '../settings.ts';
import { defaultRules, type RoleSettings, TYPE_RULE_PREFIX } from './default-rules.ts';
import { type Rules, referencesOf } from './evaluate.ts';
import { type Check, parseListRule, parseRule, RuleSyntaxError } from './rule-parser.ts';

/** The policy file and then the files of the policy folders, in the order in which they override each other. */
export async function readPolicyFiles({ policy_file, policy_dirs }: Settings): Promise<SourceFile[]> {
  const listed = await Promise.all(policy_dirs.map((folder) => listConfigFolder(folder, 'policy folder')));
  const names = [...(policy_file ? [policy_file] : []), ...listed.flat()];
  return Promise.all(names.map((name) => readConfigText(name, 'policy file')));
}

function textIn(value: Value): string {
  if (value.kind === 'string') return value.value;
  throw new RuleSyntaxError('a rule must be text in quotes; "" lets everyone pass, and "!" nobody');
}

const checkIn = (value: Value): Check =>
  value.kind === 'list'
    ? parseListRule(value.items.map((checks) => oneOrMany(checks).map(textIn)))
    : parseRule(textIn(value));

interface WrittenRule {
  readonly check: Check;
  readonly span?: Span;
}

function rulesIn(file: SourceFile): [string, WrittenRule][] {
  const document = orRefuse(parseYaml(file, DEFAULT_LIMITS));
  if (document.kind === 'null') return [];
  if (document.kind !== 'map') throw new SettingsError(`${file.name} must hold a map of rules`);
  return Array.from(document.entries, ([name, value]) => {
    const span = document.keySpans?.get(name);
    try {
      return [name, { check: checkIn(value), span }];
    } catch (error) {
      if (!(error instanceof RuleSyntaxError)) throw error;
      throw new SettingsError(placed(span, `the rule "${name}" cannot be read: ${error.message}`));
    }
  });
}

const MAX_CHAIN = 20;

/** Evaluation follows references by recursion, so they must end, and soon. */
function refuseEndlessChains(rules: Rules, written: ReadonlyMap<string, WrittenRule>): void {
  const lengths = new Map<string, number>();
  function lengthOf(name: string, chain: readonly string[]): number {
    const check = rules.get(name);
    const refuse = (problem: string): SettingsError =>
      new SettingsError(placed(written.get(chain[0] ?? name)?.span, `${problem}: ${[...chain, name].join(' → ')}`));
    if (chain.includes(name)) throw refuse('rules refer to each other in a circle');
    if (chain.length + (lengths.get(name) ?? 0) > MAX_CHAIN)
      throw refuse(`more than ${MAX_CHAIN} rules refer to each other in a row`);
    if (check && !lengths.has(name)) {
      const below = referencesOf(check).map((next) => 1 + lengthOf(next, [...chain, name]));
      lengths.set(name, Math.max(0, ...new Set(below)));
    }
    return lengths.get(name) ?? 0;
  }
  for (const name of written.keys()) lengthOf(name, []);
}

/** oslo.policy accepts these too, and old files have rules for APIs that are gone, so they do not stop the server. */
function warningsAbout(written: ReadonlyMap<string, WrittenRule>, defaults: Rules): string[] {
  const referenced = new Set([...written.values()].flatMap(({ check }) => referencesOf(check)));
  return [...written].flatMap(([name, { check, span }]) => {
    const problems = referencesOf(check)
      .filter((other) => !written.has(other) && !defaults.has(other))
      .map((other) => `"rule:${other}" names no rule, so it never passes`);
    if (!defaults.has(name) && !referenced.has(name) && !name.startsWith(TYPE_RULE_PREFIX)) {
      const nearest = closestMatch(name, defaults.keys());
      problems.push(`nothing uses the rule "${name}"${nearest ? `; did you mean "${nearest}"?` : ''}`);
    }
    return problems.map((problem) => placed(span, problem));
  });
}

/** The default rules with the files' rules in their place. Throws `SettingsError`. */
export function compilePolicy(
  files: readonly SourceFile[],
  settings: RoleSettings,
): { rules: Rules; warnings: string[] } {
  const defaults = defaultRules(settings);
  const written = new Map(files.flatMap(rulesIn));
  const rules = new Map([...defaults, ...Array.from(written, ([name, { check }]) => [name, check] as const)]);
  refuseEndlessChains(rules, written);
  return { rules, warnings: warningsAbout(written, defaults) };
}
