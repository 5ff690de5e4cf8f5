import type { PlannedChange } from '../app/model.ts';
import type { EventView, WhyView } from '../app/views.ts';
import { isoTime } from '../runtime/clock.ts';
import type { Context } from './context.ts';
import { ProgressTable } from './render/progress-table.ts';
import { renderEvent, renderPath, renderWait } from './render/status.ts';
import { duration, faint } from './render/text.ts';

/** Shows the progress of an operation. */
export interface Progress {
  readonly refreshMilliseconds: number;
  events(events: readonly EventView[]): void;
  refresh(why: WhyView): void;
  finish(): void;
}

/** Waits shorter than this are not logged. */
const NOTABLE_WAIT_MILLISECONDS = 10_000;

/** For logs: a line for each event, and one for each long wait. */
function eventLines(context: Context): Progress {
  let reported = new Set<string>();
  return {
    refreshMilliseconds: 5_000,
    events(events) {
      // A nested stack's own events repeat those of its resource in the parent stack.
      const lines = events.filter(({ of_stack, path }) => !of_stack || path.length === 0).map(renderEvent);
      if (lines.length > 0) context.say(lines.join('\n'));
    },
    refresh({ resources }) {
      const now = context.clock.now();
      const time = faint(isoTime(now));
      const current = new Set<string>();
      for (const { path, waiting } of resources) {
        if (!waiting || now - waiting.since_ms < NOTABLE_WAIT_MILLISECONDS) continue;
        const line = `[${renderPath(path)}] ${renderWait(waiting)}`;
        if (!reported.has(line)) context.say(`${time} ${line} (for ${duration(now - waiting.since_ms)})`);
        current.add(line);
      }
      reported = current;
    },
    finish() {},
  };
}

const CLEAR_LINE_END = '\x1b[K';
const CLEAR_BELOW = '\x1b[J';
/** Turns wrapping off for one frame: a wrapped line would make the next frame start on the wrong row. */
const unwrapped = (frame: string): string => `\x1b[?7l${frame}\x1b[?7h`;

/** For terminals: a line for each resource, redrawn in place. */
function liveView(context: Context, table: ProgressTable): Progress {
  const { stderr } = context.io;
  let drawn = 0;
  const draw = (): void => {
    const lines = table.render(context.clock.now(), (stderr.columns || 80) - 1, (stderr.rows || 24) - 2);
    const frame = lines.map((line) => `${context.displayable(line, stderr)}${CLEAR_LINE_END}\n`).join('');
    stderr.write(unwrapped(`\r${drawn > 0 ? `\x1b[${drawn}A` : ''}${frame}${CLEAR_BELOW}`));
    drawn = lines.length;
  };
  return {
    refreshMilliseconds: 150,
    events(events) {
      for (const event of events) table.record(event);
    },
    refresh(why) {
      table.setWaits(why);
      draw();
    },
    finish: draw,
  };
}

export function showProgress(context: Context, stack: string, planned: readonly PlannedChange[]): Progress {
  const isLive = context.isTerminal(context.io.stderr) && !context.debug;
  return isLive ? liveView(context, new ProgressTable(stack, context.clock.now(), planned)) : eventLines(context);
}
