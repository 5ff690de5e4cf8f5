import { CommanderError } from 'commander';
import { unlessAborted } from '../runtime/promises.ts';
import { Context } from './context.ts';
import { EXIT } from './exit.ts';
import type { Io } from './io.ts';
import { parseCommandLine } from './program/index.ts';
import type { Invocation } from './program/program.ts';
import { strong } from './render/text.ts';

async function report(context: Context, error: unknown): Promise<number> {
  if (context.signal.aborted) {
    const { unfinished } = context;
    const advice =
      unfinished && ` Nothing is lost. Carry on with:\n  ${strong(context.command('continue', unfinished))}`;
    context.say(`Interrupted.${advice ?? ''}`);
    return EXIT.interrupted;
  }
  const { reportError } = await context.clock.during(import('./report-error.ts'));
  return reportError(context, error);
}

async function invoke({ globals, perform, isServer }: Invocation, io: Io): Promise<number> {
  const context = new Context(io, globals);
  try {
    try {
      const work = perform(context);
      return (await (isServer ? work : unlessAborted(work, io.signal))) ?? EXIT.done;
    } finally {
      await context.close();
    }
  } catch (error) {
    return report(context, error);
  }
}

/** Runs one command line and returns its exit status. */
export async function run(args: readonly string[], io: Io): Promise<number> {
  let invocation: Invocation;
  try {
    invocation = parseCommandLine(args, io);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.badInput;
    throw error;
  }
  return invoke(invocation, io);
}
