import type { Stacks } from '../app/stacks.ts';
import type { Cloud } from '../openstack/cloud.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Io, OutputStream } from './io.ts';
import { openStackAccess, type StackAccess } from './open-stacks.ts';
import { caution, displayable, displayableJson, faint } from './render/text.ts';
import { commandLine, type GlobalOptions, readSettings, type Settings } from './settings.ts';

export interface FormatOptions {
  readonly format?: string;
}

/** A command's settings, its connection to the state and the cloud, and its output. */
export class Context {
  readonly io: Io;
  readonly env: Io['env'];
  readonly cwd: string;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly debug: boolean;
  readonly masksSecrets: boolean;
  /** The stack whose operation would be left unfinished if the command stopped now. */
  unfinished: string | undefined;
  /** The text of each source file that has been read, by name, so that diagnostics can quote it. */
  texts: ReadonlyMap<string, string> = new Map();
  /** Whether stdout holds JSON already. */
  hasPrintedJson = false;
  readonly #flags: GlobalOptions;
  #opened: Promise<StackAccess> | undefined;

  constructor(io: Io, flags: GlobalOptions) {
    this.io = io;
    this.env = io.env;
    this.cwd = io.cwd;
    this.clock = io.clock;
    this.signal = io.signal;
    this.debug = flags.debug === true;
    this.masksSecrets = flags.maskSecrets === true;
    this.#flags = flags;
  }

  get settings(): Settings {
    const { io, clock } = this;
    const askSecret = async (question: string): Promise<string | undefined> =>
      (await clock.during(import('./prompt.ts'))).askSecret(io, question);
    return {
      ...readSettings(io, this.#flags),
      debug: this.debug ? (line) => this.say(faint(line)) : undefined,
      warn: (message) => this.say(`${caution('warning')}: ${message}`),
      prompter: {
        tell: (message) => this.say(message),
        // Opening stdin takes time, so it is left until a cloud's settings are read.
        get askSecret() {
          return io.stdin.isTTY ? askSecret : undefined;
        },
      },
    };
  }

  /** Opens the state and the cloud, or else the server, once. They are closed when the command ends. */
  #open(): Promise<StackAccess> {
    this.#opened ??= openStackAccess(this.settings, this.#flags, this.clock);
    return this.#opened;
  }

  async stacks(): Promise<Stacks> {
    return (await this.#open()).stacks;
  }

  /** The user's own session with the cloud. */
  async cloud(): Promise<Cloud> {
    return (await this.#open()).cloud();
  }

  async close(): Promise<void> {
    // A failure to open has already been thrown to the command.
    await (await this.#opened?.catch(() => undefined))?.close();
  }

  /** Writes progress, a question or an error to stderr. */
  say(text: string): void {
    this.io.stderr.write(`${this.displayable(text, this.io.stderr)}\n`);
  }

  /** Writes a result to stdout. */
  print(text: string): void {
    this.io.stdout.write(`${this.displayable(text, this.io.stdout)}\n`);
  }

  async printJson(data: unknown, indent = 2): Promise<void> {
    const { jsonText } = await this.clock.during(import('../app/json-text.ts'));
    this.io.stdout.write(`${displayableJson(jsonText(await this.masked(data), indent))}\n`);
    this.hasPrintedJson = true;
  }

  /** The view as it may be shown: under `--mask-secrets`, with its secret values masked. */
  async masked<T>(view: T): Promise<T> {
    if (!this.masksSecrets) return view;
    return (await this.clock.during(import('../app/json-text.ts'))).withSecretsMasked(view);
  }

  /** Prints a result in the format that was asked for. */
  async report({ format }: FormatOptions, data: unknown, render: () => string): Promise<void> {
    if (format === 'json') return this.printJson(data);
    const text = render();
    if (text) this.print(text);
  }

  displayable(text: string, stream: OutputStream): string {
    return displayable(text, this.isTerminal(stream) && !this.env.NO_COLOR);
  }

  isTerminal(stream: OutputStream): boolean {
    return stream.isTTY === true && this.env.TERM !== 'dumb';
  }

  /** A command line to suggest to the user, with the global flags that this command was given. */
  command(...words: string[]): string {
    return commandLine(words, this.#flags);
  }
}
