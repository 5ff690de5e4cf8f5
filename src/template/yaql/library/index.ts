import type { Form, Overload } from '../signature.ts';
import { collections } from './collections.ts';
import { control } from './control.ts';
import { formatting } from './format.ts';
import { math } from './math.ts';
import { queries } from './queries.ts';
import { regexes } from './regex.ts';
import { sequences } from './sequences.ts';
import { sets } from './sets.ts';
import { strings } from './strings.ts';

// The first overload that fits is taken, so the narrower ones (sets) come before the wider (any collection).
const OVERLOADS = [math, strings, formatting, regexes, sets, collections, queries, sequences, control].flat();

function byName(form: Form): ReadonlyMap<string, readonly Overload[]> {
  const table = new Map<string, Overload[]>();
  for (const overload of OVERLOADS.filter(({ forms }) => forms.includes(form))) {
    for (const name of overload.names) table.set(name, [...(table.get(name) ?? []), overload]);
  }
  return table;
}

export const library = { function: byName('function'), method: byName('method') };

/** Functions of YAQL's standard library that are left out: with a clock or random numbers, a plan could not tell what an update will do. */
export const UNSUPPORTED = new Set(['now', 'random', 'datetime', 'timespan', 'localtz', 'utctz', 'call']);
