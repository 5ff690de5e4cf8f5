import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

export interface Member {
  readonly process: ChildProcess;
  /** Where it listens, if it is a server. */
  readonly url?: string;
}

/** Real `brazier serve` and `brazier worker` processes with one configuration. */
export class Fleet {
  /** Lines that the processes logged as errors. */
  readonly errors: string[] = [];
  readonly #command: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #started: ChildProcess[] = [];

  constructor(command: string, env: NodeJS.ProcessEnv) {
    this.#command = command;
    this.#env = env;
  }

  /** Starts a process, and resolves once it is listening or working. */
  start(...args: string[]): Promise<Member> {
    const child = spawn(process.execPath, [this.#command, ...args], {
      env: this.#env,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#started.push(child);
    return new Promise((resolve, reject) => {
      let last = '';
      child.once('exit', () => reject(new Error(`"${args.join(' ')}" ended: ${last}`)));
      createInterface({ input: child.stderr }).on('line', (line) => {
        last = line;
        const { msg, url, level } = line.startsWith('{') ? JSON.parse(line) : { msg: '', url: '', level: '' };
        if (msg === 'listening' || msg === 'working') resolve({ process: child, url });
        if (level === 'error') this.errors.push(line);
      });
    });
  }

  async stop(): Promise<void> {
    const running = this.#started.filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null);
    for (const child of running) child.kill('SIGKILL');
    await Promise.all(running.map((child) => once(child, 'exit')));
  }
}
