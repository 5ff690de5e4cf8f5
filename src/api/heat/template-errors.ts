import { type Diagnostic, isError } from '../../template/diagnostic.ts';
import type { Limits } from '../../template/limits.ts';
import type { StackSource } from '../../template/model.ts';
import type { Span, Value } from '../../template/value.ts';
import { parseYaml } from '../../template/yaml.ts';
import { ApiError } from '../http/api-error.ts';

const MOST_REPORTED = 20;

const TYPES = new Map([
  ['invalid-version', 'InvalidTemplateVersion'],
  ['missing-parameter', 'UserParameterMissing'],
  ['unknown-resource', 'InvalidTemplateReference'],
  ['unsupported-type', 'ResourceTypeUnavailable'],
  ['unavailable-type', 'ResourceTypeUnavailable'],
  ['limit-exceeded', 'RequestLimitExceeded'],
  ['conflicting-properties', 'ResourcePropertyConflict'],
  ['dependency-cycle', 'CircularDependencyException'],
  ['yaml-syntax', 'HTTPBadRequest'],
  ['invalid-template', 'HTTPBadRequest'],
]);

const isBadSection = ({ message }: Diagnostic): boolean => message.startsWith('The template section is invalid');

function typeOf(diagnostic: Diagnostic): string {
  if (isBadSection(diagnostic)) return 'InvalidTemplateSection';
  if (diagnostic.message.endsWith('was not defined in template.')) return 'UnknownUserParameter';
  return TYPES.get(diagnostic.code) ?? 'StackValidationFailed';
}

const isNotAfter = (a: Span | undefined, b: Span): boolean =>
  a !== undefined && (a.line < b.line || (a.line === b.line && a.column <= b.column));

function keysTo(value: Value, span: Span): string[] {
  if (value.kind !== 'map') return [];
  const key = [...value.entries.keys()].findLast((name) => isNotAfter(value.keySpans?.get(name), span));
  return key === undefined ? [] : [key, ...keysTo(value.entries.get(key) as Value, span)];
}

/** Says where in a source a diagnostic is. Clients rewrite templates as JSON, so keys mean more to users than lines. */
export class Places {
  readonly #source: StackSource;
  readonly #limits: Limits;
  readonly #documents = new Map<string, Value>();

  constructor(source: StackSource, limits: Limits) {
    this.#source = source;
    this.#limits = limits;
  }

  /** The first keys on the way to a place: section, entry, `properties`, property. */
  keys(span: Span): string[] {
    const { template, environments, files } = this.#source;
    const name = span.file;
    const text = [template, ...environments].find((file) => file.name === name)?.text ?? files.get(name) ?? '';
    const document = this.#documents.get(name) ?? parseYaml({ name, text }, this.#limits).value;
    this.#documents.set(name, document);
    const keys = keysTo(document, span);
    return keys.slice(0, isInProperties(keys) ? 4 : 3);
  }

  describe(diagnostic: Diagnostic): string {
    const { span, message, help, code } = diagnostic;
    const file = span && span.file !== this.#source.template.name ? `${span.file}: ` : '';
    if (!span || isBadSection(diagnostic) || code === 'remote-refusal') return file + message;
    const text = help ? `${message} (${help})` : message;
    if (code === 'yaml-syntax')
      return `Error parsing ${span.file} at line ${span.line}, column ${span.column}: ${text}`;
    const keys = this.keys(span);
    // The empty fields are Heat's; its tests match them.
    if (isInProperties(keys)) return `${file}Property error: : ${keys.join('.')}: : ${text}`;
    const isSelfEvident = keys.length < 2 || keys[0]?.toLowerCase() === 'parameters';
    return file + (isSelfEvident ? text : `${keys.join('.')}: ${text}`);
  }
}

export const isInProperties = ([section, , part]: readonly string[]): boolean =>
  section?.toLowerCase() === 'resources' && part?.toLowerCase() === 'properties';

/** One error in Heat's manner, of the first fault's type, with a line for each fault. */
export function templateFault(diagnostics: readonly Diagnostic[], places?: Places): ApiError {
  const errors = diagnostics.filter(isError);
  const lines = errors.slice(0, MOST_REPORTED).map((each) => places?.describe(each) ?? each.message);
  if (errors.length > MOST_REPORTED) lines.push(`and ${errors.length - MOST_REPORTED} more`);
  return new ApiError(400, errors[0] ? typeOf(errors[0]) : 'StackValidationFailed', [...new Set(lines)].join('\n'));
}
