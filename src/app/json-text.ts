import { Exact } from '../provider/resource-type.ts';
import { toJsonText } from '../template/value/json-text.ts';
import type { Value } from '../template/value/value.ts';

function members(data: unknown): { brackets: string; entries: (readonly [string | undefined, unknown])[] } | undefined {
  if (data instanceof Exact) {
    const { value } = data;
    const exact = (item: Value): Exact => new Exact(item);
    if (value.kind === 'list') return members(value.items.map(exact));
    if (value.kind !== 'map') return undefined;
    return { brackets: '{}', entries: Array.from(value.entries, ([key, item]) => [key, exact(item)]) };
  }
  if (Array.isArray(data)) return { brackets: '[]', entries: data.map((item) => [undefined, item]) };
  if (typeof data !== 'object' || data === null) return undefined;
  const entries = Object.entries(data).filter(([, item]) => item !== undefined && typeof item !== 'function');
  return { brackets: '{}', entries };
}

function scalarText(data: unknown): string {
  if (!(data instanceof Exact)) return JSON.stringify(data) ?? 'null';
  const { value } = data;
  const hasNoJson = value.kind === 'unknown' || (value.kind === 'float' && !Number.isFinite(value.value));
  return hasNoJson ? JSON.stringify(data) : toJsonText(value);
}

/** Like `JSON.stringify`, but an `Exact` keeps its key order, its big integers and its `1.0`. */
export function jsonText(data: unknown, indent = 0, margin = ''): string {
  const found = members(data);
  if (!found) return scalarText(data);
  const { brackets, entries } = found;
  if (entries.length === 0) return brackets;
  const inner = margin + ' '.repeat(indent);
  const colon = indent > 0 ? ': ' : ':';
  const items = entries.map(
    ([key, item]) => (key === undefined ? '' : JSON.stringify(key) + colon) + jsonText(item, indent, inner),
  );
  const body = indent > 0 ? `\n${inner}${items.join(`,\n${inner}`)}\n${margin}` : items.join(',');
  return `${brackets[0]}${body}${brackets[1]}`;
}
