import type { Plan, PlannedChange } from '../../app/model.ts';
import { renderDiagnostics } from './diagnostics.ts';
import {
  isShown,
  outcomeOf,
  planAlerts,
  planSummary,
  renderAdvice,
  renderChanges,
  renderStackChanges,
  stackSummary,
} from './plan.ts';
import { renderPath } from './status.ts';
import { oneLine, paragraphs, unstyled } from './text.ts';

// A plan as a comment on a merge request. Text from a template or a cloud appears only inside `<code>` and `<pre>`,
// where GitHub and GitLab make no links, mentions or commands of it.

/** What HTML or Markdown gives a meaning. An underscore inside a word has none, and is common in names. */
const SPECIAL = /[&<>\\`*[\]|~$@]|(?<![\p{L}\d])_|_(?![\p{L}\d])|^\//gmu;

const escaped = (text: string): string => unstyled(text).replace(SPECIAL, (sign) => `&#${sign.charCodeAt(0)};`);
const code = (text: string): string => `<code>${escaped(oneLine(text))}</code>`;
const preformatted = (text: string): string => text && `<pre>\n${escaped(text)}\n</pre>`;

function row(change: PlannedChange): string {
  const warnings = [
    change.dataLoss && '**data loss**',
    change.downtime && 'downtime',
    change.irreversible && 'cannot be rolled back',
    change.refusal && '**not allowed**',
  ].filter(Boolean);
  const cells = [code(renderPath(change.path)), code(change.type), escaped(outcomeOf(change)), warnings.join(', ')];
  return `| ${cells.join(' | ')} |`;
}

export interface MarkdownOptions {
  /** Also show the properties of new resources. */
  readonly properties?: boolean;
  /** The source files, for quoting the lines that warnings refer to. */
  readonly texts: ReadonlyMap<string, string>;
  /** What the plan means for an operation that is running or unfinished. */
  readonly remark?: string;
}

export function renderPlanMarkdown(
  name: string,
  plan: Plan,
  { properties, texts, remark = '' }: MarkdownOptions,
): string {
  const { changes, stackChanges = [], warnings, notes = [] } = plan;
  const rows = changes.filter(isShown).map(row);
  const summary = unstyled(planSummary(changes));
  const details = paragraphs(renderChanges(changes, { properties }), renderStackChanges(stackChanges));
  return paragraphs(
    `### Plan for ${code(name)}`,
    [
      `${summary[0]?.toUpperCase()}${summary.slice(1)}.`,
      ...planAlerts(changes).map((alert) => `**${unstyled(alert)}**`),
      unstyled(stackSummary(stackChanges)),
    ]
      .join(' ')
      .trimEnd(),
    preformatted(paragraphs(remark, renderDiagnostics([...notes, ...warnings], texts))),
    rows.length > 0 && ['| Resource | Type | Change | Warnings |', '| --- | --- | --- | --- |', ...rows].join('\n'),
    preformatted(renderAdvice(plan)),
    details && `<details open><summary>Details</summary>\n\n${preformatted(details)}\n\n</details>`,
  );
}
