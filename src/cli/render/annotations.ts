import type { Json } from '../../runtime/json.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import { isWebAddress } from '../../template/model/file-references.ts';

// Diagnostics in the forms that let a CI system mark the lines of a merge request.

/** A diagnostic and the template that was being checked. A diagnostic without a place is reported on that template. */
export interface Finding extends Diagnostic {
  readonly template: string;
}

function describe({ message, resources, help }: Diagnostic): string {
  return [message, resources && `in resource ${resources.join('/')}`, help].filter(Boolean).join('\n');
}

const GITHUB_COMMANDS = { error: 'error', warning: 'warning', note: 'notice' } as const;

// An unescaped line break would let a template's text start a workflow command of its own.
const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => text.replace(/[%\r\n:,]/g, encodeURIComponent);

/** One workflow command of GitHub Actions. */
export function githubAnnotation(finding: Finding): string {
  const { severity, code, span, template } = finding;
  const place = span ? `,line=${span.line},col=${span.column},endColumn=${span.column + span.length - 1}` : '';
  const file = escapeProperty(span?.file ?? template);
  return `::${GITHUB_COMMANDS[severity]} file=${file}${place},title=${code}::${escapeData(describe(finding))}`;
}

const uriOf = (file: string): string => (isWebAddress(file) ? file : file.split('/').map(encodeURIComponent).join('/'));

/** A log in SARIF 2.1.0. */
export function sarifLog(findings: readonly Finding[]): Json {
  const rules = [...new Set(findings.map(({ code }) => code))].map((id) => ({ id }));
  const results = findings.map((finding) => {
    const { severity, code, span, template } = finding;
    const region = span && { startLine: span.line, startColumn: span.column, endColumn: span.column + span.length };
    return {
      ruleId: code,
      level: severity,
      message: { text: describe(finding) },
      locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(span?.file ?? template) }, region } }],
    };
  });
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'Brazier', rules } }, results }],
  };
}
