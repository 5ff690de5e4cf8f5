import type { PlannedChange } from '../../app/model.ts';
import type { EventView, WaitView, WhyView } from '../../app/views.ts';
import { hasFailed, informativeReason, isRunning, renderPath, renderStatus, renderWait } from './status.ts';
import { columns } from './table.ts';
import { active, bad, duration, faint, good, strong } from './text.ts';
import { truncate } from './width.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const SPIN_MILLISECONDS = 100;
const LONGEST_NAME = 40;
/** A terminal narrower than this leaves out the types, to make room for the reasons. */
const COLUMNS_FOR_TYPES = 100;

const PHASES = ['failed', 'running', 'done', 'queued'] as const;
type Phase = (typeof PHASES)[number];

interface Row {
  readonly name: string;
  type: string;
  phase: Phase;
  status: string;
  reason: string;
  started?: number;
  finished?: number;
}

/** The latest status of each resource in an operation, for the live view. */
export class ProgressTable {
  readonly #stack: string;
  readonly #started: number;
  readonly #rows = new Map<string, Row>();
  readonly #created = new Set<string>();
  #status = '';
  #waits = new Map<string, WaitView>();

  constructor(stack: string, started: number, planned: readonly PlannedChange[]) {
    this.#stack = stack;
    this.#started = started;
    for (const { path, type, action, certainty } of planned) {
      if (action === 'keep' || certainty === 'may') continue;
      const name = renderPath(path);
      this.#rows.set(name, { name, type, phase: 'queued', status: '', reason: `to ${action}` });
    }
  }

  record({ path, of_stack, resource_type, resource_status: status, resource_status_reason, time_ms }: EventView): void {
    if (of_stack) {
      if (path.length === 0) this.#status = status;
      return;
    }
    const name = renderPath(path);
    const earlier = this.#rows.get(name);
    // After a replacement the old object is deleted under the same name, which must not show the resource as deleted.
    const isReplaced = status === 'DELETE_COMPLETE' && this.#status.startsWith('UPDATE_') && this.#created.has(name);
    if (status === 'CREATE_COMPLETE') this.#created.add(name);
    const phase = hasFailed(status) ? 'failed' : isRunning(status) ? 'running' : 'done';
    this.#rows.set(name, {
      name,
      type: resource_type,
      phase,
      status: isReplaced ? 'CREATE_COMPLETE' : status,
      reason: isReplaced ? 'replaced' : informativeReason(resource_status_reason),
      started: earlier?.started ?? time_ms,
      finished: phase === 'running' ? undefined : time_ms,
    });
  }

  setWaits({ resources }: WhyView): void {
    this.#waits = new Map(resources.flatMap(({ path, waiting }) => (waiting ? [[renderPath(path), waiting]] : [])));
  }

  /** At most `height` lines. When the resources do not all fit, those that need attention are the ones shown. */
  render(now: number, width: number, height: number): string[] {
    const phases: Record<Phase, Row[]> = { failed: [], running: [], done: [], queued: [] };
    for (const row of this.#rows.values()) phases[row.phase].push(row);
    const fits = this.#rows.size < height;
    const shown = fits
      ? [...this.#rows.values()]
      : [phases.failed, phases.running, phases.done.toReversed(), phases.queued]
          .flat()
          .slice(0, Math.max(0, height - 2));
    const lines = columns(shown.map((row) => this.#cells(row, now, width)));
    if (!fits) lines.push(faint(`  … and ${this.#rows.size - shown.length} more`));
    const tally = PHASES.filter((phase) => phases[phase].length > 0).map((phase) => `${phases[phase].length} ${phase}`);
    const footer = [strong(this.#stack), renderStatus(this.#status), duration(now - this.#started), tally.join(', ')];
    return [...lines, footer.filter(Boolean).join('  ')].map((line) => truncate(line, width));
  }

  #cells({ name, type, phase, status, reason, started, finished }: Row, now: number, width: number): string[] {
    const spinner = SPINNER.charAt(Math.floor(now / SPIN_MILLISECONDS) % SPINNER.length);
    const sign = { failed: bad('✗'), running: active(spinner), done: good('✓'), queued: faint('·') }[phase];
    const wait = phase === 'running' ? this.#waits.get(name) : undefined;
    const isWide = width >= COLUMNS_FOR_TYPES;
    return [
      `${sign} ${truncate(name, LONGEST_NAME)}`,
      isWide ? faint(type) : '',
      isWide ? renderStatus(status) : status.replace(/_(IN_PROGRESS|COMPLETE|FAILED)$/, '').toLowerCase(),
      started === undefined ? '' : duration((finished ?? now) - started).padStart(6),
      wait ? renderWait(wait) : phase === 'failed' ? bad(reason) : faint(reason),
    ];
  }
}
