import { measure } from './measure.ts';
import { list, markSecret, string, type Value } from './value.ts';

/** Gives a converted value the position and the secret mark of its source. */
export function derivedFrom(source: Value, converted: Value): Value {
  if (converted === source) return source;
  const value = source.span ? { ...converted, span: source.span } : converted;
  return measure(source).secret ? markSecret(value) : value;
}

export const splitCommas = (text: string): Value => list(text === '' ? [] : text.split(',').map(string));
