import { isDeepStrictEqual } from 'node:util';
import { YAMLException } from 'js-yaml';
import { likelyYamlMistake } from '../../runtime/yaml-mistakes.ts';
import { type Checked, TemplateError } from '../diagnostics/diagnostic.ts';
import { Report } from '../diagnostics/report.ts';
import type { Limits } from '../limits.ts';
import { JsonSyntaxError, parseJsonText } from '../value/json-text.ts';
import { exceededLimit, MAP_SIZE, tooDeep, tooManyValues } from '../value/measure.ts';
import { NULL, type Span, type Value } from '../value/value.ts';
import { literalWithSpan, type SourceFile, SourceText, withSpan } from './source-text.ts';
import { scanForExceededLimit, YamlBuilder } from './yaml-builder.ts';
import { buildMap } from './yaml-map.ts';

export const startOf = (file: string): Span => ({ file, line: 1, column: 1, length: 1 });

function limitError(problem: string, span: Span): TemplateError {
  return new TemplateError([{ severity: 'error', code: 'limit-exceeded', message: `the document ${problem}`, span }]);
}

/** JSON is tried first because the two disagree: `1e3` is a number in JSON and text in YAML 1.1. */
function readJson(source: SourceText, limits: Limits): Checked<Value> | undefined {
  const report = new Report();
  let count = 0;
  const place = (value: Value, start: number, end: number): Value => {
    count += value.kind === 'map' ? MAP_SIZE : 1;
    if (count > limits.valueNodes) throw limitError(tooManyValues(limits), source.span(start, end));
    const span = source.span(start, end);
    const isLiteral = value.kind === 'float' || value.kind === 'boolean';
    return isLiteral ? literalWithSpan(value, span, source.text.slice(start, end)) : withSpan(value, span);
  };
  try {
    const bounds = { maxDepth: limits.valueDepth, maxValues: Number.POSITIVE_INFINITY };
    return report.with(parseJsonText(source.text, { ...bounds, place, map: (pairs) => buildMap(pairs, [], report) }));
  } catch (error) {
    if (error instanceof JsonSyntaxError) return undefined;
    throw error;
  }
}

/** Each repair below parses the file again. This bounds the characters that are parsed again, in all. */
const REPAIR_BUDGET = 2_000_000;

/** Heat's parser allows a `|` under its key, and text inside brackets, to stand further left than YAML does. */
function indentFurther({ text }: SourceText, { mark, reason }: YAMLException): string | undefined {
  const at = mark?.position ?? 0;
  if (!/^ *$/.test(text.slice(text.lastIndexOf('\n', at - 1) + 1, at))) return undefined;
  const blanks = /[|>]/.test(text[at] ?? '') ? 1 : reason.startsWith('missed comma') ? 40 : 0;
  return blanks > 0 ? text.slice(0, at) + ' '.repeat(blanks) + text.slice(at) : undefined;
}

/** Heat's parser reads a lone dash inside brackets as text: `list_join: [-, [a, b]]`. */
function quoteDash({ text }: SourceText, { mark }: YAMLException): string | undefined {
  const at = mark?.position ?? 0;
  const isLone = /^-[,\]}]/.test(text.slice(at, at + 2)) && /[\s[{,]/.test(text[at - 1] ?? '');
  return isLone ? `${text.slice(0, at)}"-"${text.slice(at + 1)}` : undefined;
}

function unclosedQuoteError(source: SourceText, at: number): TemplateError {
  const message = 'Error parsing YAML: the quote that opens here is not closed on its line';
  return new TemplateError([{ severity: 'error', code: 'yaml-syntax', message, span: source.span(at, at + 1) }]);
}

function readDocuments(original: SourceText, limits: Limits): Checked<Value[]> {
  let source = original;
  let firstError: unknown;
  for (let spent = 0, line = -1; ; spent += source.text.length) {
    const report = new Report();
    const builder = new YamlBuilder(source, limits, report);
    try {
      return report.with(builder.documents());
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const quote = builder.unclosedQuote(error);
      firstError ??= quote === undefined ? error : unclosedQuoteError(source, quote);
      const repaired =
        quoteDash(source, error) ?? (error.mark?.line === line ? undefined : indentFurther(source, error));
      if (repaired === undefined || spent >= REPAIR_BUDGET) throw firstError;
      line = error.mark.line;
      source = new SourceText(source.file, repaired);
    }
  }
}

function readYaml(source: SourceText, limits: Limits, report: Report): Value {
  const documents = report.take(readDocuments(source, limits));
  if (documents.length > 1) {
    const span = documents[1]?.span ?? source.span(source.text.lastIndexOf('\n---') + 1, source.text.length);
    report.error('yaml-syntax', 'the file holds more than one YAML document', span, 'remove the "---" between them');
  }
  return documents[0] ?? NULL;
}

function reportSyntax({ reason, mark }: YAMLException, source: SourceText, limits: Limits, report: Report): void {
  const at = Math.min(mark?.position ?? 0, source.text.trimEnd().length);
  const span = source.span(at, at + 1);
  if (reason.includes('maxDepth')) report.error('limit-exceeded', `the document ${tooDeep(limits)}`, span);
  else report.error('yaml-syntax', `Error parsing YAML: ${reason}`, span, likelyYamlMistake(source.text, span.line));
}

/** Cached because a root template is parsed twice: to find the files that it names, and to check it. */
const parsed = new WeakMap<SourceFile, { readonly limits: Limits; readonly document: Checked<Value> }>();

/** One YAML or JSON document as Heat reads it, with positions. Null if it is empty or cannot be read. */
export function parseYaml(file: SourceFile, limits: Limits): Checked<Value> {
  const earlier = parsed.get(file);
  if (earlier && isDeepStrictEqual(earlier.limits, limits)) return earlier.document;
  const document = parse(file, limits);
  parsed.set(file, { limits, document });
  return document;
}

function parse(file: SourceFile, limits: Limits): Checked<Value> {
  const report = new Report();
  const bytes = Buffer.byteLength(file.text);
  if (bytes > limits.fileBytes) {
    const message = `Template size (${bytes} bytes) exceeds maximum allowed size (${limits.fileBytes} bytes, limit fileBytes)`;
    report.add({ severity: 'error', code: 'limit-exceeded', message, span: startOf(file.name), hideSource: true });
    return report.with(NULL);
  }
  const source = new SourceText(file.name, file.text);
  try {
    const exceeded = source.text.length > limits.valueNodes && scanForExceededLimit(source.text, limits);
    if (exceeded) throw limitError(exceeded, startOf(file.name));
    const json = readJson(source, limits);
    const document = json ? report.take(json) : readYaml(source, limits, report);
    const problem = exceededLimit(document, limits);
    if (problem) throw limitError(problem, startOf(file.name));
    return report.with(document);
  } catch (error) {
    if (error instanceof TemplateError) report.take({ value: NULL, diagnostics: error.diagnostics });
    else if (error instanceof YAMLException) reportSyntax(error, source, limits, report);
    else throw error;
    return report.with(NULL);
  }
}
