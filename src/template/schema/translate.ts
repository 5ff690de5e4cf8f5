import { keySpan, member, type Report } from '../diagnostics/report.ts';
import { isTruthy } from '../value/python.ts';
import { selectPath } from '../value/select-path.ts';
import { list, type MapValue, oneOrMany, string, type Value } from '../value/value.ts';
import type { Translation } from './schema.ts';

/** Changes every map that `path` leads to, passing through lists. */
function changeAt(value: Value, path: readonly string[], change: (owner: MapValue) => MapValue): Value {
  if (value.kind === 'list') return { ...value, items: value.items.map((item) => changeAt(item, path, change)) };
  if (value.kind !== 'map') return value;
  const [key, ...rest] = path;
  if (key === undefined) return change(value);
  const inner = value.entries.get(key);
  return inner ? { ...value, entries: new Map(value.entries).set(key, changeAt(inner, rest, change)) } : value;
}

/** A property and its successor are members of the same map. */
function apply(owner: MapValue, translation: Translation, report: Report): MapValue {
  const target = translation.path.at(-1) as string;
  const source = translation.rule === 'delete' ? target : (translation.from.at(-1) as string);
  const old = owner.entries.get(source);
  if (!old) return owner;
  const entries = new Map(owner.entries);
  if (translation.rule === 'delete' || !translation.fromSubpath) entries.delete(source);
  if (translation.rule === 'delete') return { ...owner, entries };

  const moved = selectPath(old, (translation.fromSubpath ?? []).map(string));
  const current = member(owner, target);
  if (moved.kind === 'null') return { ...owner, entries };
  const span = keySpan(owner, source);
  report.warn('deprecated-property', `property "${source}" is deprecated`, span, `use "${target}"`);
  if (translation.rule === 'add') {
    entries.set(target, current?.kind === 'unknown' ? current : list([...oneOrMany(current), ...oneOrMany(moved)]));
  } else if (!current || !isTruthy(current)) {
    entries.set(target, moved);
  } else if (isTruthy(moved) && moved.kind !== 'unknown' && current.kind !== 'unknown') {
    const names = `${translation.path.join('.')}, ${translation.from.join('.')}`;
    report.error('conflicting-properties', `Cannot define the following properties at the same time: ${names}`, span);
  }
  return { ...owner, entries };
}

/** Moves the values of deprecated properties to their successors. */
export function translate(given: Value, translations: readonly Translation[], report: Report): Value {
  const deletionsLast = translations.toSorted((a, b) => Number(a.rule === 'delete') - Number(b.rule === 'delete'));
  return deletionsLast.reduce(
    (value, translation) =>
      changeAt(value, translation.path.slice(0, -1), (owner) => apply(owner, translation, report)),
    given,
  );
}
