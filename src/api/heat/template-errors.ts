import { entriesTo } from '../../app/queries/excerpt.ts';
import { type Diagnostic, isError } from '../../template/diagnostics/diagnostic.ts';
import type { Limits } from '../../template/limits.ts';
import type { StackSource } from '../../template/model/model.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import type { Span, Value } from '../../template/value/value.ts';
import { ApiError } from '../http/api-error.ts';

const MAX_REPORTED = 20;
/** In characters. Locating an error parses its file again, which blocks other requests. */
const MAX_PARSED_AGAIN = 512 * 1024;
const VALIDATION_FAILED = 'StackValidationFailed';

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

/** Errors whose messages already say where they are, and which clients match in full. */
const VERBATIM_CODES = new Set(['remote-refusal', 'facade-mismatch']);

const isBadSection = ({ message }: Diagnostic): boolean => message.startsWith('The template section is invalid');

/** A wrong attribute often follows from a fault in the resource that it is asked of, such as a group's member. */
const isOfAttribute = ({ code }: Diagnostic): boolean => code === 'unknown-attribute';

const VALUE_CODES = new Set(['missing-parameter', 'missing-property', 'invalid-property', 'conflicting-properties']);
const PROPERTY_VALUE_CODES = new Set(['wrong-type', 'constraint-violated', 'missing-file', 'unknown-parameter']);

/** Says where in a source a diagnostic is. Clients rewrite templates as JSON, so keys mean more to users than lines. */
export class DiagnosticLocator {
  readonly #source: StackSource;
  readonly #limits: Limits;
  readonly #documents = new Map<string, Value>();
  #parsed = 0;

  constructor(source: StackSource, limits: Limits) {
    this.#source = source;
    this.#limits = limits;
  }

  /** The first keys on the way to a place: section, entry, `properties`, property. */
  keys(span: Span): string[] {
    const { template, environments, files } = this.#source;
    const name = span.file;
    const text = [template, ...environments].find((file) => file.name === name)?.text ?? files.get(name) ?? '';
    if (!this.#documents.has(name)) {
      if (this.#parsed + text.length > MAX_PARSED_AGAIN) return [];
      this.#parsed += text.length;
    }
    const document = this.#documents.get(name) ?? parseYaml({ name, text }, this.#limits).value;
    this.#documents.set(name, document);
    const keys = entriesTo(document, span).map(([key]) => key);
    return keys.slice(0, isInProperties(keys) ? 4 : 3);
  }

  /** Whether a fault is in a value, or in a nested template's properties: Heat leaves those until a create. */
  isOfValue({ code, message, span }: Diagnostic): boolean {
    if (VALUE_CODES.has(code) || /^Parameter '.*' is invalid/.test(message)) return true;
    if (!span || !isInProperties(this.keys(span))) return false;
    return PROPERTY_VALUE_CODES.has(code) || span.file !== this.#source.template.name;
  }

  /** Heat's error type, for errors whose type depends on where they are. */
  typeOf(diagnostic: Diagnostic): string | undefined {
    const { code, message, span } = diagnostic;
    if (!span) return undefined;
    const { template, environments } = this.#source;
    if (environments.some(({ name }) => name === span.file) && !this.isOfValue(diagnostic)) {
      if (message.startsWith('Invalid hook type')) return 'InvalidBreakPointHook';
      return code === 'unknown-key' ? 'HTTPBadRequest' : undefined;
    }
    if (span.file !== template.name) return code === 'limit-exceeded' ? undefined : VALIDATION_FAILED;
    const isOfSchema = this.keys(span)[0]?.toLowerCase() === 'parameters' && !this.isOfValue(diagnostic);
    return isOfSchema && !TYPES.has(code) ? 'InvalidSchemaError' : undefined;
  }

  describe(diagnostic: Diagnostic): string {
    const { span, message, help, code } = diagnostic;
    const file = span && span.file !== this.#source.template.name ? `${span.file}: ` : '';
    if (!span || isBadSection(diagnostic) || VERBATIM_CODES.has(code)) return file + message;
    const text = help ? `${message} (${help})` : message;
    if (code === 'yaml-syntax')
      return `Error parsing ${span.file} at line ${span.line}, column ${span.column}: ${text}`;
    const keys = this.keys(span);
    if (keys.length === 0 && span.line > 1) return `${file}line ${span.line}: ${text}`;
    // The empty fields are Heat's; its tests match them.
    if (isInProperties(keys)) return `${file}Property error: : ${keys.join('.')}: : ${text}`;
    const isSelfEvident = keys.length < 2 || keys[0]?.toLowerCase() === 'parameters';
    return file + (isSelfEvident ? text : `${keys.join('.')}: ${text}`);
  }
}

const isInProperties = ([section, , part]: readonly string[]): boolean =>
  section?.toLowerCase() === 'resources' && part?.toLowerCase() === 'properties';

function typeOf(diagnostic: Diagnostic, locator?: DiagnosticLocator): string {
  if (diagnostic.message.endsWith('was not defined in template.')) return 'UnknownUserParameter';
  return locator?.typeOf(diagnostic) ?? TYPES.get(diagnostic.code) ?? VALIDATION_FAILED;
}

/** Joins diagnostics into one Heat error, a line each. Structural errors come first, and the first sets the type. */
export function templateApiError(
  diagnostics: readonly Diagnostic[],
  locator?: DiagnosticLocator,
  usual = VALIDATION_FAILED,
): ApiError {
  // A misspelt section or a facade mismatch causes further errors that would hide it, so those are left out.
  const causes = diagnostics.filter((each) => isBadSection(each) || each.code === 'facade-mismatch');
  const errors = causes.length > 0 ? causes : diagnostics.filter(isError);
  const rank = (each: Diagnostic): number => (isOfAttribute(each) ? 2 : Number(locator?.isOfValue(each) ?? false));
  const shown = errors
    .toSorted((a, b) => Number(isOfAttribute(a)) - Number(isOfAttribute(b)))
    .slice(0, MAX_REPORTED)
    .sort((a, b) => rank(a) - rank(b));
  if (shown[0]?.code === 'unknown-stack')
    return new ApiError(404, 'EntityNotFound', shown[0].message.replace(/^.*?: /, ''));
  const lines = shown.map((each) => locator?.describe(each) ?? each.message);
  if (errors.length > MAX_REPORTED) lines.push(`and ${errors.length - MAX_REPORTED} more`);
  const type = shown[0] ? typeOf(shown[0], locator) : VALIDATION_FAILED;
  return new ApiError(400, type === VALIDATION_FAILED ? usual : type, [...new Set(lines)].join('\n'));
}
