import type { FailureView, StackView, WhyView } from '../../app/views.ts';
import { renderSpan } from './diagnostics.ts';
import { hasFailed, isRunning, renderPath, renderStatus } from './status.ts';
import { columns } from './table.ts';
import { bad, caution, count, duration, faint, indent, oneLine, paragraphs, strong } from './text.ts';

const MOST_RESOURCES = 40;
const MOST_BLOCKERS = 5;

export function renderFailure({ path, message, span, line, block }: FailureView): string {
  const heading = path.length > 0 ? `${bad('✗')} ${strong(renderPath(path))}: ${message}` : `${bad('✗')} ${message}`;
  if (span && block) return `${heading}\n  ${faint('in')} ${oneLine(span.file)}\n${indent(block.join('\n'), 4)}`;
  return span ? `${heading}\n${indent(renderSpan(span, line), 2)}` : heading;
}

/** The stack's status, and the cause if it failed or was rolled back. */
export function renderOutcome(stack: StackView): string {
  const { stack_name, stack_status, stack_status_reason, failure, parked } = stack;
  const hasCause = hasFailed(stack_status) || stack_status.startsWith('ROLLBACK_');
  const cause = hasCause && renderFailure(failure ?? { path: [], message: stack_status_reason });
  const rollbackFailed =
    failure && stack_status === 'ROLLBACK_FAILED' && !stack_status_reason.includes(failure.message);
  return paragraphs(
    `${strong(stack_name)} is ${renderStatus(stack_status)}.`,
    cause,
    rollbackFailed && renderFailure({ path: [], message: stack_status_reason }),
    parked && `${caution('Parked:')} ${parked}`,
  );
}

function explanation({ waiting, blocked_by }: WhyView['resources'][number], now: number): string[] {
  if (waiting) {
    const effort = faint(`(${count(waiting.attempts, 'attempt')} in ${duration(now - waiting.since_ms)})`);
    const answer = waiting.detail ? [`${faint('last answer:')} ${oneLine(waiting.detail)}`] : [];
    return [`waiting for ${oneLine(waiting.what)} ${effort}`, ...answer];
  }
  if (blocked_by.length === 0) return [];
  const more = blocked_by.length - MOST_BLOCKERS;
  return [`blocked by ${oneLine(blocked_by.slice(0, MOST_BLOCKERS).join(', '))}${more > 0 ? ` and ${more} more` : ''}`];
}

export function renderWhy(
  { stack, running, seconds_left, resources }: WhyView,
  now: number,
  continueCommand: string,
): string {
  if (!isRunning(stack.stack_status)) {
    return stack.failure || hasFailed(stack.stack_status)
      ? renderOutcome(stack)
      : `${renderOutcome(stack)} Nothing is waiting.`;
  }
  // Resources that are waiting or running come first, since they are what blocks the others.
  const urgency = ({ waiting, started_ms }: WhyView['resources'][number]): number => (waiting ? 0 : started_ms ? 1 : 2);
  const shown = resources.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, MOST_RESOURCES);
  const headings = columns(
    shown.map(({ path, resource_type, resource_status, started_ms }) => [
      strong(renderPath(path)),
      faint(resource_type),
      renderStatus(resource_status),
      started_ms === undefined ? '' : `for ${duration(now - started_ms)}`,
    ]),
  );
  const lines = shown.flatMap((resource, at) => [
    headings[at],
    ...explanation(resource, now).map((line) => `  ${line}`),
  ]);
  if (resources.length > shown.length)
    lines.push(faint(`… and ${resources.length - shown.length} more; -f json lists all`));
  return paragraphs(
    renderOutcome(stack),
    indent(lines.join('\n'), 2),
    running && seconds_left !== undefined && `It times out in ${duration(seconds_left * 1000)}.`,
    !running && `${caution('Nobody is running this operation.')} Carry on with:\n  ${strong(continueCommand)}`,
  );
}
