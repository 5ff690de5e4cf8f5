#!/usr/bin/env node
import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { systemClock } from '../runtime/clock.ts';
import { systemRandom } from '../runtime/random.ts';
import { ADDRESS_TIMEOUT } from '../runtime/transport.ts';
import { EXIT } from './exit.ts';
import { run } from './run.ts';

// For the connections that libraries make: to the state's database or bucket, and for templates' URLs.
setDefaultAutoSelectFamilyAttemptTimeout(ADDRESS_TIMEOUT);

// Node 20 optimises functions so early that on a large stack its compiler takes more time than it saves. This makes it
// wait 15 times as long. V8's flags differ between versions, so other versions are left alone.
if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000000');

const interruption = new AbortController();
for (const name of ['SIGINT', 'SIGTERM'] as const) {
  // A second signal exits at once, which is safe because an operation survives a crash.
  process.on(name, () => (interruption.signal.aborted ? process.exit(EXIT.interrupted) : interruption.abort()));
}

let outputLost = false;
// A reader that goes away (`| head`) must not stop an operation half way.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE' || outputLost) return;
  outputLost = true;
  process.stderr.write(`error: the output cannot be written (${error.message})\n`);
});

const status = await run(process.argv.slice(2), {
  env: process.env,
  cwd: process.cwd(),
  get stdin() {
    return process.stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  signal: interruption.signal,
  clock: systemClock,
  random: systemRandom,
});

// Idle connections and abandoned requests would keep the process alive, so it exits explicitly once its output is flushed.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit(status || (outputLost ? EXIT.failed : EXIT.done));
