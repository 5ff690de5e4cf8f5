// Small inputs that ask for more than the default limits allow. `npm run measure:limits` times the same ones.

export interface Bomb {
  /** The template is `main.yaml`. */
  files(): Record<string, string>;
  /** A pattern that the refusal matches. */
  readonly says: string;
}

const HEAD = 'heat_template_version: 2021-04-16\n';
const times = (count: number, line: (index: number) => string, between = ''): string =>
  Array.from({ length: count }, (_, index) => line(index)).join(between);

const resources = (text: string): string => `${HEAD}resources:\n${text}\n`;
const holding = (expression: string): string => `{type: OS::Heat::Value, properties: {value: ${expression}}}`;
const grouping = (count: number | string, member: string): string =>
  `{type: OS::Heat::ResourceGroup, properties: {count: ${count}, resource_def: ${member}}}`;
const yaql = (expression: string): string => holding(`{yaql: {expression: "${expression}"}}`);
const NOTHING = '{type: OS::Heat::None}';
const WORDS = `[${times(100, (index) => `w${index}`, ', ')}]`;

const template = (says: string, text: () => string): Bomb => ({ says, files: () => ({ 'main.yaml': text() }) });
const single = (says: string, definition: string): Bomb => template(says, () => resources(`  r: ${definition}`));

const nest = (depth: number, wrap: (inner: string) => string, core: string): string =>
  depth === 0 ? core : wrap(nest(depth - 1, wrap, core));

const patterned = (pattern: string, count: number): string =>
  `${HEAD}parameters:\n${times(count, (index) => `  p${index}: {type: string, default: ${'a'.repeat(60)}!, constraints: [allowed_pattern: "${pattern}"]}\n`)}`;

const TOO_MANY = 'Maximum resources per stack exceeded';

export const BOMBS: Record<string, Bomb> = {
  'a count of a billion': single(TOO_MANY, grouping(1e9, NOTHING)),
  'a scaling group of a billion': single(
    TOO_MANY,
    `{type: OS::Heat::AutoScalingGroup, properties: {min_size: 1000000000, max_size: 1000000000, resource: ${NOTHING}}}`,
  ),
  'groups of a thousand, three deep': single(
    TOO_MANY,
    nest(3, (inner) => grouping(1000, inner), NOTHING),
  ),
  'groups of ten, nine deep': single(
    TOO_MANY,
    nest(9, (inner) => grouping(10, inner), NOTHING),
  ),
  'large members': single('values in all', grouping(1900, holding(`[${times(50, () => WORDS, ', ')}]`))),
  'a template that includes itself': single('Recursion depth exceeds', '{type: main.yaml}'),
  'one that includes itself fifty times': template('exceed', () =>
    resources(times(50, (index) => `  r${index}: {type: main.yaml}\n`)),
  ),
  'a group of its own template': single('exceed', grouping(1000, '{type: main.yaml}')),
  'nine files that each use the next ten times': {
    says: TOO_MANY,
    files: () =>
      Object.fromEntries(
        Array.from({ length: 9 }, (_, level) => [
          `${level || 'main'}.yaml`,
          resources(times(10, (index) => `  r${index}: ${level < 8 ? `{type: ${level + 1}.yaml}` : NOTHING}\n`)),
        ]),
      ),
  },
  aliases: template('limit valueNodes', () => {
    const level = (index: number): string => `  - &a${index + 1} [${times(10, () => `*a${index}`, ', ')}]\n`;
    return `${HEAD}description:\n  - &a0 lol\n${times(12, level)}`;
  }),
  'deep brackets': template('limit valueDepth', () => `${HEAD}description: ${'['.repeat(200_000)}`),
  'deep JSON': template('limit valueDepth', () => `${'{"a":'.repeat(200_000)}1${'}'.repeat(200_000)}`),
  repeat: single(
    'limit valueNodes',
    holding(`{repeat: {for_each: {${times(5, (index) => `k${index}: ${WORDS}`, ', ')}}, template: k0k1k2k3k4}}`),
  ),
  'many repeats, each within the limit': template('limit valueNodes', () =>
    resources(
      times(
        200,
        (index) =>
          `  r${index}: ${holding(`{repeat: {for_each: {A: ${WORDS}, B: ${WORDS}, C: [a, b, c, d, e]}, template: ABC}}`)}\n`,
      ),
    ),
  ),
  'text that grows a hundredfold at each level': single(
    'limit',
    holding(nest(6, (inner) => `{str_replace: {template: ${'x'.repeat(100)}, params: {x: ${inner}}}}`, 'x')),
  ),
  'values that double from resource to resource': template('limit', () => {
    const twice = (index: number): string => `[${times(2, () => `{get_attr: [r${index}, value]}`, ', ')}]`;
    return resources(`  r0: ${holding('lol')}\n${times(60, (index) => `  r${index + 1}: ${holding(twice(index))}\n`)}`);
  }),
  'endless YAQL': single('limit yaqlSteps', yaql('sequence().where($ < 0).first()')),
  'YAQL that builds text': single('limit', yaql("'x' * 1000000000")),
  'much YAQL, each within the limit': template('limit', () =>
    resources(times(2000, (index) => `  r${index}: ${yaql(`range(${20_000 + index}).where($ < 0).len()`)}\n`)),
  ),
  'a group of members that each run much YAQL': {
    says: 'limit',
    files: () => ({
      'main.yaml': resources(`  r: ${grouping(5000, '{type: member.yaml}')}`),
      'member.yaml': resources(`  r: ${yaql('range(20000).where($ < 0).len()')}`),
    }),
  },
  'a pattern that backtracks': template('does not match', () => patterned('(a+)+$', 1)),
  'a hundred that also look ahead': template('limit patternMilliseconds', () => patterned('(?=a)(a+)+$', 100)),
  'thousands of slow patterns, each within the limit': template('limit patternMilliseconds', () => {
    const parameter = (index: number): string =>
      `  p${index}: {type: string, default: ${'a'.repeat(17)}${index}, constraints: [allowed_pattern: "(?=a)(a+)+b|.*"]}\n`;
    return `${HEAD}parameters:\n${times(5000, parameter)}`;
  }),
  'a huge template': template('limit fileBytes', () => `${HEAD}description: ${'x'.repeat(50_000_000)}`),
  'a huge included file': {
    says: 'limit fileBytes',
    files: () => ({ 'main.yaml': resources(`  r: ${holding('{get_file: big}')}`), big: 'x'.repeat(50_000_000) }),
  },
  'thirty thousand resources': template(`${TOO_MANY}|limit valueNodes`, () =>
    resources(times(30_000, (index) => `  r${index}: ${NOTHING}\n`)),
  ),
  'millions of small values': template('limit valueNodes', () => `${HEAD}description: [${'1,'.repeat(3_000_000)}]`),
  'a hundred thousand resources': template(`${TOO_MANY}|limit valueNodes`, () =>
    resources(times(100_000, (index) => `  r${index}: ${NOTHING}\n`)),
  ),
};
