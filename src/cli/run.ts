import { CommanderError } from 'commander';
import { unlessAborted } from '../runtime/promises.ts';
import { Context } from './context.ts';
import { EXIT } from './exit.ts';
import type { Io } from './io.ts';
import { parseCommandLine } from './program/index.ts';
import type { Invocation } from './program/program.ts';
import { strong } from './render/text.ts';

async function report(context: Context, error: unknown, asksForJson: boolean): Promise<number> {
  if (context.signal.aborted) {
    const { unfinished } = context;
    const next =
      unfinished && context.settings.server ? 'The server goes on. Follow it with' : 'Nothing is lost. Carry on with';
    const advice = unfinished && ` ${next}:\n  ${strong(context.command('continue', unfinished))}`;
    context.say(`Interrupted.${advice ?? ''}`);
    return EXIT.interrupted;
  }
  const { errorJson, reportError } = await context.clock.during(import('./report-error.ts'));
  if (asksForJson && !context.hasPrintedJson) await context.printJson(errorJson(error));
  return reportError(context, error);
}

async function invoke({ globals, perform, isServer, asksForJson }: Invocation, io: Io): Promise<number> {
  const context = new Context(io, globals);
  try {
    try {
      const work = perform(context);
      return (await (isServer ? work : unlessAborted(work, io.signal))) ?? EXIT.done;
    } finally {
      await context.close();
    }
  } catch (error) {
    return report(context, error, asksForJson);
  }
}

/** Runs one command line and returns its exit status. */
export async function run(args: readonly string[], io: Io): Promise<number> {
  let invocation: Invocation;
  try {
    invocation = parseCommandLine(args, io);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return EXIT.done;
    if ('asksForJson' in error && error.asksForJson)
      await new Context(io, {}).printJson({ error: { kind: 'usage', message: error.message.replace(/^error: /, '') } });
    return EXIT.badInput;
  }
  return invoke(invocation, io);
}
