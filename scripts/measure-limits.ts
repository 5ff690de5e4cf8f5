// Gives each oversized template to the built command line, and fails if a refusal takes more than 2 s of processor time or 300 MB.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { BOMBS } from '../test/template/bombs.ts';

const MOST_SECONDS = 2;
const MOST_MEGABYTES = 300;
const GIVE_UP_MILLISECONDS = 60_000;
const COMMANDS = [
  ['validate', 'main.yaml'],
  ['up', 'bomb', '-t', 'main.yaml', '--os-cloud', 'sandbox', '--state', 'state.db'],
];
const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs';
process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

const [cli = 'dist/brazier.js', only = ''] = process.argv.slice(2);

function measure(cwd: string, command: readonly string[], says: string): string {
  const { status, output } = spawnSync(process.execPath, ['--import', REPORT_USAGE, resolve(cli), ...command], {
    cwd,
    timeout: GIVE_UP_MILLISECONDS,
    killSignal: 'SIGKILL',
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3] || '{}') as NodeJS.ResourceUsage;
  const [seconds, megabytes] = [(userCPUTime + systemCPUTime) / 1e6, maxRSS / 1024];
  const refused = status === 2 && new RegExp(says).test(`${output[1]}${output[2]}`);
  const miss = refused ? !(seconds <= MOST_SECONDS && megabytes <= MOST_MEGABYTES) && 'TOO COSTLY' : 'NOT REFUSED';
  if (miss) process.exitCode = 1;
  return `${command[0]} ${seconds.toFixed(2)} s ${megabytes.toFixed(0).padStart(3)} MB ${miss || ''}`.padEnd(36);
}

for (const [name, { files, says }] of Object.entries(BOMBS).filter(([name]) => new RegExp(only).test(name))) {
  const folder = mkdtempSync(join(tmpdir(), 'brazier-limits-'));
  for (const [file, text] of Object.entries(files())) writeFileSync(join(folder, file), text);
  console.log(
    name.padEnd(46) +
      COMMANDS.map((command) => measure(folder, command, says))
        .join('')
        .trimEnd(),
  );
  rmSync(folder, { recursive: true });
}
