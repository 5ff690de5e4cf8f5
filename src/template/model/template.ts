import { type Checked, isError } from '../diagnostics/diagnostic.ts';
import { keySpan, member, Report, suggestOrList } from '../diagnostics/report.ts';
import { closestMatch } from '../diagnostics/suggest.ts';
import type { Limits } from '../limits.ts';
import { parseYaml, startOf } from '../parse/yaml.ts';
import { tooManyResources } from '../value/measure.ts';
import { pythonText } from '../value/python.ts';
import type { MapValue } from '../value/value.ts';
import { needsVersion, spell, TEMPLATE_VERSIONS, type TemplateVersion } from '../versions.ts';
import { bodyOf } from './body.ts';
import { lintTemplate } from './lint.ts';
import type { SourceFile, Template } from './model.ts';
import { readParameterGroups, readParameters, textOf } from './parameter-definitions.ts';

export const VERSION_KEYS: readonly string[] = [...new Set(TEMPLATE_VERSIONS.map(({ key }) => key))];

/** A quick test that spares parsing most files that are not templates. */
export const mayBeTemplate = (text: string): boolean => VERSION_KEYS.some((key) => text.includes(key));

function readVersion(document: MapValue, file: string, report: Report): TemplateVersion | undefined {
  const [key, second] = VERSION_KEYS.filter((candidate) => member(document, candidate));
  if (key === undefined) {
    const typo = closestMatch('heat_template_version', document.entries.keys());
    const span = typo === undefined ? startOf(file) : keySpan(document, typo);
    const help = 'start the template with "heat_template_version: 2021-04-16"';
    return report.error('invalid-version', 'Template format version not found.', span, help);
  }
  if (second !== undefined) {
    const message = `The template version is invalid: Ambiguous versions (${key}, ${second})`;
    return report.error('invalid-version', message, keySpan(document, second));
  }
  const written = member(document, key);
  const text = textOf(written) as string;
  const candidates = TEMPLATE_VERSIONS.filter((version) => version.key === key);
  const found = candidates.find(({ version, aliases }) => version === text || aliases.includes(text));
  if (found) return found;
  const names = candidates.flatMap(({ version, aliases }) => [version, ...aliases]);
  const help = /^\d/.test(text) ? `expected one of: ${names.join(', ')}` : suggestOrList(text, names);
  return report.error('invalid-version', `The template version is invalid: "${key}: ${text}"`, written?.span, help);
}

export function templateFromDocument(document: MapValue, file: string, limits: Limits): Checked<Template | undefined> {
  const report = new Report();
  const version = readVersion(document, file, report);
  if (!version) return report.with(undefined);
  report.onlyKeys(
    document,
    version.sections,
    (key) => `The template section is invalid: ${key}`,
    (key) => needsVersion(version, 'sections', key),
  );
  const resources = member(document, spell(version, 'resources'));
  if (resources?.kind === 'map' && resources.entries.size > limits.resources) {
    const span = keySpan(document, spell(version, 'resources'));
    return report.with(report.error('limit-exceeded', tooManyResources(limits), span, 'the limit is resources'));
  }
  const parameters = readParameters(document, version, limits, report);
  const parameterGroups = readParameterGroups(document, parameters, report);
  const { outputs } = report.take(bodyOf(document, version));
  const description = member(document, spell(version, 'description'));
  return report.with({
    file,
    document,
    format: version.format,
    version: version.version,
    description: description && pythonText(description),
    parameters,
    parameterGroups,
    outputNames: [...outputs.keys()],
  });
}

export function readTemplate(file: SourceFile, limits: Limits): Checked<Template | undefined> {
  const report = new Report();
  const parsed = parseYaml(file, limits);
  const document = report.take(parsed);
  if (parsed.diagnostics.some(isError)) return report.with(undefined);
  if (document.kind !== 'map') {
    const message =
      document.kind === 'null'
        ? 'The template is empty: Template format version not found.'
        : 'The template is not a JSON object or YAML mapping.';
    return report.with(report.error('invalid-template', message, document.span ?? startOf(file.name)));
  }
  const template = report.take(templateFromDocument(document, file.name, limits));
  if (template) lintTemplate(template, report);
  return report.with(template);
}
