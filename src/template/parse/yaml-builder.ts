import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import { TemplateError } from '../diagnostics/diagnostic.ts';
import type { Report } from '../diagnostics/report.ts';
import type { Limits } from '../limits.ts';
import { exceededLimit, MAP_SIZE, measure, tooManyResources, tooManyValues } from '../value/measure.ts';
import { list, NULL, type Span, string, type Value } from '../value/value.ts';
import { literalWithSpan, type SourceText, withSpan } from './source-text.ts';
import { buildMap, type Pair } from './yaml-map.ts';
import { resolvePlain, resolveTagged } from './yaml-scalar.ts';

/** What js-yaml shows its listener of the node that it is reading. */
interface ParserState {
  readonly position: number;
  readonly kind: 'scalar' | 'sequence' | 'mapping' | null;
  readonly tag: string | null;
  readonly anchor: string | null;
  readonly anchorMap: Record<string, unknown>;
  result: unknown;
}

const PLAIN = '?';
const STANDARD_TAG = 'tag:yaml.org,2002:';

// Every tag is let through unresolved: the builder gives them their meaning.
const SCHEMA = FAILSAFE_SCHEMA.extend(
  (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
);

function parserOptions({ valueDepth }: Limits, listener: (event: string, state: unknown) => void): object {
  return { schema: SCHEMA, json: true, maxDepth: valueDepth + 2, listener };
}

const isRunawayQuote = (text: string, start: number, end: number): boolean =>
  (text[start] === '"' || text[start] === "'") &&
  text[end - 1] === text[start] &&
  /[^\s,:\]}]/.test(text[end] ?? '') &&
  text.slice(start, end).includes('\n');

/** Finds an exceeded limit in a large text without building its values, which takes several times as long. */
export function scanForExceededLimit(text: string, limits: Limits): string | undefined {
  let [count, last] = [0, -1];
  const listener = (event: string, state: unknown): void => {
    const { kind, position } = state as ParserState;
    if (event === 'open' || kind === null || position === last) return;
    last = position;
    count += kind === 'mapping' ? MAP_SIZE : 1;
    if (count > limits.valueNodes) throw new YAMLException('too many values');
  };
  try {
    const [document] = loadAll(text, null, parserOptions(limits, listener)) as (Record<string, unknown> | null)[];
    const resources = document?.resources ?? document?.Resources;
    const declared = resources instanceof Object ? Object.keys(resources).length : 0;
    return declared > limits.resources ? `has ${declared} resources. ${tooManyResources(limits)}` : undefined;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return count > limits.valueNodes ? tooManyValues(limits) : undefined;
  }
}

/**
 * Makes values of what js-yaml parses. Each finished node is swapped for its index in a table, so the parser's own
 * arrays and objects hold only indexes, and keep repeated keys, the types of keys and their order.
 */
export class YamlBuilder {
  readonly #nodes: Value[] = [];
  readonly #starts: number[] = [];
  readonly #anchors = new Map<string, number>();
  readonly #mergeKeys = new Set<number>();
  readonly #source: SourceText;
  readonly #limits: Limits;
  readonly #report: Report;
  /** The size that maps and aliases add, beyond their one entry in the table. */
  #extraSize = 0;
  #last = { index: -1, start: -1 };
  /** The start of a quoted text that spans lines and runs straight into other text. */
  #runawayQuote: number | undefined;

  constructor(source: SourceText, limits: Limits, report: Report) {
    this.#source = source;
    this.#limits = limits;
    this.#report = report;
  }

  /** Throws `YAMLException`, or `TemplateError` past a limit. */
  documents(): Value[] {
    const listener = (event: string, state: unknown): void => {
      if (event === 'open') this.#starts.push((state as ParserState).position);
      else this.#close(state as ParserState);
    };
    return loadAll(this.#source.text, null, parserOptions(this.#limits, listener)).map((index) => this.#node(index));
  }

  /**
   * The offset of a quote whose missing end explains the error. The parser itself stops at the end of the file, or just
   * after the next quote, which it takes for the closing one.
   */
  unclosedQuote({ reason }: YAMLException): number | undefined {
    const { text } = this.#source;
    if (/^unexpected end of .* quoted scalar$/.test(reason))
      return this.#skipSeparation(this.#starts.at(-1) ?? 0, text.length);
    return this.#runawayQuote;
  }

  #node(index: unknown, span?: Span): Value {
    if (typeof index === 'number') return this.#nodes[index] as Value;
    // A pair inside a flow sequence, `[a: 1]`, is a map for which the parser does not call the listener.
    const value = index ? this.#map(index as object) : NULL;
    return span ? withSpan(value, span) : value;
  }

  #close(state: ParserState): void {
    const start = this.#skipSeparation(this.#starts.pop() as number, state.position);
    const { result, tag, anchor } = state;
    if (result === null && tag === null && anchor === null) return;
    // The parser reads a node as a possible key first, and then reports it again as what it turned out to be.
    if (result === this.#last.index && start === this.#last.start) return;
    const span = this.#source.span(start, state.position);
    const value = this.#read(state, start, span);
    const isLiteral = tag === PLAIN && typeof result === 'string';
    const index = this.#nodes.push(isLiteral ? literalWithSpan(value, span, result) : withSpan(value, span)) - 1;
    if (index + this.#extraSize > this.#limits.valueNodes) this.#refuse(tooManyValues(this.#limits), span);
    if (result === '<<' && tag === PLAIN) this.#mergeKeys.add(index);
    if (anchor !== null) {
      if (this.#anchors.has(anchor) && this.#anchors.get(anchor) !== start) {
        this.#report.error('yaml-syntax', `the anchor "${anchor}" is defined twice`, span);
      }
      this.#anchors.set(anchor, start);
      state.anchorMap[anchor] = index;
    }
    this.#last = { index, start };
    if (state.kind === 'scalar' && isRunawayQuote(this.#source.text, start, state.position))
      this.#runawayQuote ??= start;
    state.result = index;
  }

  #skipSeparation(from: number, end: number): number {
    let at = from;
    const { text } = this.#source;
    while (at < end && (text.charCodeAt(at) <= 32 || text[at] === '#')) {
      at = text[at] === '#' ? text.indexOf('\n', at) + 1 || end : at + 1;
    }
    return at < end ? at : from;
  }

  #read({ result, kind, tag, position }: ParserState, start: number, span: Span): Value {
    let value: Value;
    if (typeof result === 'number') value = kind === null ? this.#alias(result, span) : this.#node(result);
    else if (tag === PLAIN) return this.#plain(result as string, span);
    else if (kind === 'sequence') value = list((result as unknown[]).map((item) => this.#node(item, span)));
    else if (kind === 'mapping') value = this.#map(result as object);
    else if (typeof result === 'string') value = string(this.#asWritten(result, start, position));
    else if (result === null) value = NULL;
    else value = this.#report.error('yaml-syntax', 'an alias cannot be used inside its own anchor', span) ?? NULL;
    return tag === null ? value : this.#tagged(value, tag, span);
  }

  /** The parser gives a file's last line a line end if it has none, which must not become part of a block of text. */
  #asWritten(scalar: string, start: number, end: number): string {
    const { text } = this.#source;
    const added =
      end > text.length &&
      /^(?:[&!]\S*\s+)*[|>]/.test(text.slice(start)) &&
      scalar.endsWith(`${text.at(-1)}\n`) &&
      !text.endsWith('\n');
    return added ? scalar.slice(0, -1) : scalar;
  }

  #alias(index: number, span: Span): Value {
    const value = this.#node(index);
    const problem = exceededLimit(value, this.#limits);
    if (problem) this.#refuse(problem, span);
    this.#extraSize += measure(value).size - 1;
    return value;
  }

  #plain(text: string, span: Span): Value {
    const value = resolvePlain(text);
    if (/^[\w-]+:\u00a0/.test(text)) {
      const message = 'the colon is followed by a non-breaking space, so this is text and not a key with its value';
      this.#report.warn('odd-space', message, span, 'use a plain space');
    }
    if (value.kind !== 'string' && text.includes(':')) {
      const message = 'YAML reads digits joined by colons, such as a MAC address or 22:22, as one number in base 60';
      this.#report.warn('read-as-number', message, span, 'put it in quotes to keep it as text');
    }
    return value;
  }

  #tagged(value: Value, tag: string, span: Span): Value {
    if (tag === '!') return value.kind === 'string' ? resolvePlain(value.value) : value;
    const type = tag.startsWith(STANDARD_TAG) ? tag.slice(STANDARD_TAG.length) : '';
    if ((type === 'seq' && value.kind === 'list') || (type === 'map' && value.kind === 'map')) return value;
    const isScalar = value.kind !== 'list' && value.kind !== 'map';
    const resolved = isScalar ? resolveTagged(type, 'value' in value ? String(value.value) : '') : undefined;
    if (resolved) return resolved;
    if (type) this.#report.error('yaml-syntax', `this value cannot be read as !!${type}`, span);
    else
      this.#report.error('yaml-syntax', `unknown tag ${tag}`, span, 'write a function as a map, and quote other text');
    return value;
  }

  #map(indexes: object): Value {
    this.#extraSize += MAP_SIZE - 1;
    const pairs: Pair[] = [];
    const merges: Value[] = [];
    for (const [keyIndex, itemIndex] of Object.entries(indexes)) {
      const key = this.#nodes[Number(keyIndex)] ?? NULL;
      const item = this.#node(itemIndex, key.span);
      if (this.#mergeKeys.has(Number(keyIndex))) merges.push(item);
      else pairs.push([key, item]);
    }
    return buildMap(pairs, merges, this.#report);
  }

  #refuse(problem: string, span: Span): never {
    const message = `the document, with its aliases expanded, ${problem}`;
    throw new TemplateError([{ severity: 'error', code: 'limit-exceeded', message, span }]);
  }
}
