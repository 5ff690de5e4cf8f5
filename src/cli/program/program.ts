import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Context } from '../context.ts';
import type { GlobalOptions } from '../settings.ts';

/** Takes the context, the command's arguments in order, and its options. It may return an exit status. */
export type Handler = (context: Context, ...input: never[]) => Promise<number | undefined> | Promise<void>;

export interface Invocation {
  readonly globals: GlobalOptions;
  /** A server watches `context.signal` and shuts down by itself. Any other command is abandoned when it fires. */
  readonly isServer: boolean;
  /** `-f json` was given, so that an error is printed as JSON too. */
  readonly asksForJson: boolean;
  perform(context: Context): Promise<number | undefined>;
}

export interface Declaration {
  /** The name and the arguments: `up <name>`. */
  readonly usage: string;
  readonly summary: string;
  /** Further paragraphs of the help. */
  readonly details?: string;
  readonly options?: readonly Option[];
  /** Command lines, without the leading `brazier`. */
  readonly examples: readonly string[];
  /** Imports the handler. Only the command that is run is ever loaded. */
  readonly load: () => Promise<Handler>;
  readonly isServer?: boolean;
  readonly hidden?: boolean;
}

const asksForJson = (command: Command): boolean =>
  command.getOptionValue('format') === 'json' && command.getOptionValueSource('format') === 'cli';

/** A command with subcommands. */
export class Program {
  readonly command: Command;
  readonly #choose: (invocation: Invocation) => void;

  constructor(command: Command, choose: (invocation: Invocation) => void) {
    this.command = command;
    this.#choose = choose;
  }

  /** Commands that are added from now on are listed under this heading. */
  section(heading: string): void {
    this.command.commandsGroup(`${heading}:`);
  }

  add({ usage, summary, details, options = [], examples, load, isServer = false, hidden }: Declaration): Program {
    const command = this.command.command(usage, { hidden }).summary(summary);
    command.description(details ? `${summary}.\n\n${details}` : `${summary}.`);
    for (const option of options) command.addOption(option);
    command.addHelpText('after', examplesText(examples));
    command.exitOverride((error) => {
      throw Object.assign(error, { asksForJson: asksForJson(command) });
    });
    command.action(() => {
      const input = [...command.processedArgs, command.opts()] as never[];
      const perform = async (context: Context): Promise<number | undefined> => {
        const handler = await context.clock.during(load());
        return (await handler(context, ...input)) ?? undefined;
      };
      this.#choose({ globals: command.optsWithGlobals(), isServer, asksForJson: asksForJson(command), perform });
    });
    return new Program(command, this.#choose);
  }

  group(name: string, summary: string): Program {
    return new Program(this.command.command(name).description(summary), this.#choose);
  }
}

export function examplesText(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  brazier ${example}`).join('\n')}`;
}

export const option = (flags: string, description: string): Option => new Option(flags, description);

export function repeatable(flags: string, description: string): Option {
  return option(flags, `${description} (repeatable)`).argParser((value, earlier: string[] = []) => [...earlier, value]);
}

export function wholeNumber(flags: string, description: string, least = 0): Option {
  return option(flags, description).argParser((text) => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number${least > 0 ? `, at least ${least}` : ''}.`);
  });
}

export function format(...choices: string[]): Option {
  const offered = choices.length > 0 ? choices : ['table', 'json'];
  return option('-f, --format <format>', 'how to print the result').choices(offered).default(offered[0]);
}

export const yes = (): Option => option('-y, --yes', 'approve what it destroys without being asked');
