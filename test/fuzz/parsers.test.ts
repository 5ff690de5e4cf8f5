import { expect, test } from 'vitest';
import { seededRandom } from '../../src/runtime/random.ts';
import { feed, PARSERS, randomInput, textOf } from './parsers.ts';

test.each(Object.entries(PARSERS))('no input crashes the parser of %s', (_, parser) => {
  const random = seededRandom(1);
  for (let count = 0; count < 300; count++) {
    const input = randomInput(parser, random);
    expect(() => feed(parser, textOf(input, count % 20 === 0 ? 2000 : 20)), JSON.stringify(input)).not.toThrow();
  }
});
