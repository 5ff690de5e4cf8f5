import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { openCloud } from '../../src/app/open-cloud.ts';
import type { Io, OutputStream } from '../../src/cli/io.ts';
import { run } from '../../src/cli/run.ts';
import type { Cloud } from '../../src/openstack/cloud.ts';
import type { Clock } from '../../src/runtime/clock.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import { VirtualClock } from '../../src/runtime/virtual-clock.ts';

export interface Result {
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  readonly env?: Io['env'];
  /** All three streams are a terminal, on which the user types this. */
  readonly typed?: string;
  /** The same, but each question is answered by the next of these, when it is asked. */
  readonly answers?: readonly (() => Promise<string>)[];
  readonly signal?: AbortSignal;
}

function capture(isTTY: boolean): OutputStream & { text: string } {
  return {
    isTTY,
    columns: 120,
    rows: 30,
    text: '',
    write(text, written) {
      this.text += text;
      written?.();
    },
  };
}

function answering(stderr: OutputStream, answers: (() => Promise<string>)[]): Readable {
  const stdin = new PassThrough();
  const write = stderr.write.bind(stderr);
  stderr.write = (text, written) => {
    if (text.includes('[y/N]'))
      void answers
        .shift()?.()
        .then((answer) => stdin.write(`${answer}\n`));
    return write(text, written);
  };
  return stdin;
}

/** A user with an empty home folder, who runs commands in this process on the sandbox. */
export class Terminal implements Disposable {
  readonly folder = mkdtempSync(join(tmpdir(), 'brazier-cli-'));
  readonly env = { HOME: this.folder, OS_CLOUD: 'sandbox' };
  readonly clock: Clock;
  readonly #random = seededRandom(1);

  /** Sharing a sandbox with real processes takes the real clock, or their tokens would seem to have expired. */
  constructor(files: Record<string, string | object> = {}, clock: Clock = new VirtualClock()) {
    this.clock = clock;
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  write(name: string, content: string | object): void {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content, undefined, 2));
  }

  /** A string is split at its spaces. */
  async run(command: string | readonly string[], { env, typed, answers, signal }: RunOptions = {}): Promise<Result> {
    const isTTY = (typed ?? answers) !== undefined;
    const [stdout, stderr] = [capture(isTTY), capture(isTTY)];
    const stdin = answers ? answering(stderr, [...answers]) : Readable.from([typed ?? '']);
    const status = await run(typeof command === 'string' ? command.split(' ') : command, {
      env: { ...this.env, ...env },
      cwd: this.folder,
      stdin: Object.assign(stdin, { isTTY }),
      stdout,
      stderr,
      signal: signal ?? new AbortController().signal,
      clock: this.clock,
      random: this.#random,
    });
    return { status, stdout: stdout.text, stderr: stderr.text };
  }

  /** Fails the test unless the command succeeds. */
  async ok(command: string | readonly string[], options?: RunOptions): Promise<Result> {
    const result = await this.run(command, options);
    if (result.status !== 0)
      throw new Error(`${command} ended with ${result.status}:\n${result.stderr}${result.stdout}`);
    return result;
  }

  async json<T = Record<string, unknown>>(command: string): Promise<T> {
    return JSON.parse((await this.ok(`${command} -f json`)).stdout);
  }

  /** Physical ids by resource name. */
  async ids(stack: string): Promise<Record<string, string>> {
    const resources = await this.json<{ resource_name: string; physical_resource_id: string }[]>(`resources ${stack}`);
    return Object.fromEntries(resources.map((one) => [one.resource_name, one.physical_resource_id]));
  }

  /** Changes the sandbox without Brazier knowing. */
  async onCloud<T>(act: (cloud: Cloud) => Promise<T>): Promise<T> {
    const { cloud, sandbox } = await openCloud({
      env: this.env,
      cwd: this.folder,
      clock: this.clock,
      random: this.#random,
    });
    return act(cloud).finally(() => sandbox?.close());
  }

  [Symbol.dispose](): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export const template = (resources: object, rest: object = {}): object => ({
  heat_template_version: '2021-04-16',
  resources,
  ...rest,
});
