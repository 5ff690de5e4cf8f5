import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import type { Io } from './io.ts';
import { displayable } from './render/text.ts';

/** Lines that arrived together with an earlier answer, as when a password and a passcode are pasted. */
const typedAhead = new WeakMap<Io, string[]>();

/** Asks on the terminal without echoing the answer. `undefined` if there is no terminal, or its input has ended. */
export async function askSecret(io: Io, question: string): Promise<string | undefined> {
  const { stdin, stderr, clock, signal } = io;
  if (!stdin.isTTY) return undefined;
  const answers = typedAhead.get(io) ?? [];
  typedAhead.set(io, answers);
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const isOpen = answers.length === 0 && stdin.readable;
  // This turns echo off, so it comes before the question.
  const lines = isOpen ? createInterface({ input: stdin, output, terminal: true, signal }) : undefined;
  stderr.write(displayable(question, false));
  if (lines) {
    // Without echo the terminal delivers Ctrl-C as a key, not as a signal.
    lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    lines.on('line', (line) => answers.push(line));
    await clock.during(new Promise((resolve) => lines.once('line', resolve).once('close', resolve)));
    lines.close();
  }
  stderr.write('\n');
  return answers.shift();
}
