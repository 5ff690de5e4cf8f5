import { ResourceFailure } from '../../provider/context.ts';
import { type Draft, defineResource } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { Random } from '../../runtime/random.ts';
import { shownIn } from '../adopted.ts';

const DIGITS = '0123456789';
const LOWERCASE = 'abcdefghijklmnopqrstuvwxyz';
const UPPERCASE = LOWERCASE.toUpperCase();

const CLASSES: Record<string, string> = {
  lettersdigits: LOWERCASE + UPPERCASE + DIGITS,
  letters: LOWERCASE + UPPERCASE,
  lowercase: LOWERCASE,
  uppercase: UPPERCASE,
  digits: DIGITS,
  hexdigits: `${DIGITS}ABCDEF`,
  octdigits: '01234567',
};

const className = must.oneOf(...Object.keys(CLASSES));
const min = prop.integer({ default: 1, constraints: [must.range(1, 512)], doc: 'How many of these it has at least.' });

const properties = {
  length: prop.integer({ default: 32, constraints: [must.range(1, 512)], doc: 'Number of characters.' }),
  sequence: prop.string({ support: 'HIDDEN', constraints: [className], doc: 'Old way to name one character class.' }),
  character_classes: prop.listOf(
    prop.mapOf(
      { class: prop.string({ default: 'lettersdigits', constraints: [className], doc: 'Name of the class.' }), min },
      { doc: 'One class.' },
    ),
    { default: [{ class: 'lettersdigits', min: 1 }], doc: 'Named sets of characters to draw from.' },
  ),
  character_sequences: prop.listOf(
    prop.mapOf({ sequence: prop.string({ required: true, doc: 'The characters.' }), min }, { doc: 'One set.' }),
    { doc: 'Further sets of characters to draw from.' },
  ),
  salt: prop.string({ doc: 'Changing it makes a new string.' }),
};

interface Alphabet {
  readonly characters: string | undefined;
  readonly min: number;
}

function alphabetsOf(given: Draft<PropsOf<typeof properties>>): Alphabet[] {
  // The deprecated `sequence` is added to any given `character_classes`, but replaces the default class.
  const classes = given.character_classes ?? [];
  const [first] = classes;
  const isDefault = classes.length === 1 && first?.class === 'lettersdigits' && first.min === 1;
  const named = given.sequence ? [...(isDefault ? [] : classes), { class: given.sequence, min: 1 }] : classes;
  return [
    ...named.map((entry) => ({ characters: CLASSES[entry?.class ?? ''], min: entry?.min ?? 0 })),
    ...(given.character_sequences ?? []).map((entry) => ({ characters: entry?.sequence, min: entry?.min ?? 0 })),
  ];
}

function generate(random: Random, length: number, alphabets: readonly Alphabet[]): string {
  const draw = (characters: string | undefined, count: number): string[] => {
    const pool = [...new Set(characters)];
    if (pool.length === 0) throw new ResourceFailure('there are no characters to draw from');
    return Array.from({ length: count }, () => pool[random.below(pool.length)] as string);
  };
  const required = alphabets.flatMap(({ characters, min }) => draw(characters, min));
  const drawn = draw(alphabets.map(({ characters }) => characters).join(''), length - required.length);
  for (const character of required) drawn.splice(random.below(drawn.length + 1), 0, character);
  return drawn.join('');
}

export const randomString = defineResource({
  type: 'OS::Heat::RandomString',
  doc: 'A random string, such as a password, that stays the same until the resource is replaced.',
  properties,
  attributes: {
    value: {
      type: 'string',
      secret: true,
      doc: 'The string; `get_resource` gives it too.',
      get: ({ ctx }) => ctx.memo.get('value'),
    },
  },
  local: true,
  secretReference: true,

  validate(given) {
    const alphabets = alphabetsOf(given);
    if (alphabets.some(({ characters }) => characters === '')) {
      return [{ path: ['character_sequences'], message: 'a character sequence must not be empty' }];
    }
    const least = alphabets.reduce((sum, { min }) => sum + min, 0);
    if (given.length === undefined || least <= given.length) return [];
    const message = `Length property cannot be smaller than combined character class and character sequence minimums (${least})`;
    return [{ path: ['length'], message }];
  },

  async create(ctx, given) {
    await ctx.memo.once('value', () => generate(ctx.random, given.length, alphabetsOf(given)));
    return ctx.physicalName;
  },

  imported: ['value'],
  async adopt(ctx, _given, entry) {
    if ((await ctx.memo.once('value', () => shownIn(entry, 'value') ?? '')) === '') {
      throw new ResourceFailure('the data does not hold its value');
    }
  },

  reference: (ctx) => ctx.memo.get<string>('value') ?? ctx.name,
});
