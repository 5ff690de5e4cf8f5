import { ODD_SPACE } from '../../runtime/yaml-mistakes.ts';
import { noteChangedLiterals } from '../diagnostics/changed-literal.ts';
import { kindOf, type Report } from '../diagnostics/report.ts';
import { toJsonText } from '../value/json-text.ts';
import type { MapValue, Span, Value } from '../value/value.ts';

export type Pair = readonly [key: Value, item: Value];

function mergedMaps(source: Value, report: Report): MapValue[] {
  const sources = source.kind === 'list' ? source.items : [source];
  // The first of several maps wins, so it is applied last.
  return sources.flatMap((item) => report.expect('map', item, 'what "<<" merges') ?? []).reverse();
}

/** Keys become text as they would in JSON; of equal keys the last wins. `merges` are the values of `<<` keys. */
export function buildMap(pairs: readonly Pair[], merges: readonly Value[], report: Report): MapValue {
  const entries = new Map<string, Value>();
  const keySpans = new Map<string, Span>();
  for (const merged of merges.flatMap((source) => mergedMaps(source, report))) {
    for (const [name, item] of merged.entries) entries.set(name, item);
    for (const [name, span] of merged.keySpans ?? []) keySpans.set(name, span);
  }
  const written = merges.length > 0 ? new Set<string>() : undefined;
  for (const [key, item] of pairs) {
    if (key.kind === 'list' || key.kind === 'map') {
      const help = 'quote text that starts with "{" or "["';
      report.error('yaml-syntax', `${kindOf(key)} cannot be the key of a map`, key.span, help);
      continue;
    }
    const name = key.kind === 'string' ? key.value : toJsonText(key, { python: true });
    if (key.kind !== 'string') noteChangedLiterals(key, 'data', report, { hideSource: true });
    if ((written ?? entries).has(name)) {
      const help = `this replaces the one on line ${keySpans.get(name)?.line}`;
      report.warn('duplicate-key', `the key "${name}" appears twice; the last one wins`, key.span, help);
    }
    if (ODD_SPACE.test(name.charAt(0) + name.slice(-1))) {
      const message = `the key "${name}" starts or ends with a non-breaking or zero-width space`;
      report.warn('odd-space', message, key.span, 'indent with plain spaces');
    }
    written?.add(name);
    entries.set(name, item);
    if (key.span) keySpans.set(name, key.span);
  }
  return { kind: 'map', entries, keySpans };
}
