import { pythonText } from '../value/python.ts';
import type { Span, Value } from '../value/value.ts';

export interface SourceFile {
  readonly name: string;
  readonly text: string;
}

/** Without a byte order mark, and with `\n` for every line end. */
export const normalizeText = (text: string): string => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');

/** Copies a value with a new span. Spreading is avoided: its objects take several times the memory. */
export function withSpan(value: Value, span: Span): Value {
  if (value.kind === 'null' || value.kind === 'unknown') return { kind: value.kind, span };
  if (value.kind === 'list') return { kind: 'list', items: value.items, span };
  if (value.kind === 'map') return { kind: 'map', entries: value.entries, keySpans: value.keySpans, span };
  return { kind: value.kind, value: value.value, span } as Value;
}

/** Like `withSpan`, for a scalar that was written without quotes as `text`. */
export function literalWithSpan(value: Value, span: Span, text: string): Value {
  const isRespelled = value.kind !== 'string' && value.kind !== 'null' && pythonText(value) !== text;
  // Digits joined by colons have a warning of their own.
  return isRespelled && !text.includes(':') ? ({ ...value, span, written: text } as Value) : withSpan(value, span);
}

/** Like `withSpan`, but keeps the value's marks. */
export function movedTo(value: Value, span: Span): Value {
  return value.secret || value.kind === 'unknown' ? { ...value, span } : withSpan(value, span);
}

/** Turns offsets in a file into spans. */
export class SourceText {
  readonly text: string;
  readonly file: string;
  readonly #lineStarts = [0];

  constructor(file: string, text: string) {
    this.file = file;
    this.text = normalizeText(text);
    for (let at = this.text.indexOf('\n'); at >= 0; at = this.text.indexOf('\n', at + 1)) this.#lineStarts.push(at + 1);
  }

  span(start: number, end: number): Span {
    const starts = this.#lineStarts;
    let line = 0;
    for (let last = starts.length - 1; line < last; ) {
      const middle = (line + last + 1) >> 1;
      if ((starts[middle] as number) <= start) line = middle;
      else last = middle - 1;
    }
    let stop = Math.min(end, starts[line + 1] ?? this.text.length);
    while (stop > start && this.text.charCodeAt(stop - 1) <= 32) stop--;
    const column = start - (starts[line] as number) + 1;
    return { file: this.file, line: line + 1, column, length: Math.max(1, stop - start) };
  }
}
