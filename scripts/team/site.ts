import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { systemRandom as random } from '../../src/runtime/random.ts';
import { listenSandbox } from '../../src/sandbox/listen.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { s3Variables, TEST_BUCKET } from '../../test/support/bucket.ts';

export type Variables = Readonly<Record<string, string>>;

export interface Job {
  readonly folder: string;
  readonly ended: Promise<{ status: number | null; output: string }>;
  /** Like a runner that is switched off: no process of the job gets to clean up. */
  kill(): void;
}

/** With a host name of its own, a runner cannot see that another has died, and has to wait for that one's lease. */
const OWN_HOST_NAME = `--import=data:text/javascript,${encodeURIComponent(
  `import os from 'node:os'; import { syncBuiltinESMExports } from 'node:module';
  os.hostname = () => process.env.HOME; syncBuiltinESMExports();`,
)}`;

/** What a team has: a cloud and a state in a bucket, and runners that start with nothing. All are on loopback. */
export async function openSite() {
  const { values } = parseArgs({
    options: { command: { type: 'string', default: new URL('../../dist/brazier.js', import.meta.url).pathname } },
  });
  const s3 = process.env.BRAZIER_TEST_S3;
  if (!s3) throw new Error('Set BRAZIER_TEST_S3 to what "scripts/private-s3.sh start" prints.');
  const folder = mkdtempSync(join(tmpdir(), 'brazier-team-'));
  mkdirSync(join(folder, 'bin'));
  symlinkSync(values.command, join(folder, 'bin', 'brazier'));
  const sandbox = new Sandbox({ clock, random });
  const listening = await listenSandbox(sandbox);
  const auth = Object.entries(sandbox.credentials('demo', listening.url).auth);
  const running = new Set<ChildProcess>();
  const servers: Server[] = [];
  const kill = (job: ChildProcess): void => void (running.has(job) && process.kill(-(job.pid as number), 'SIGKILL'));

  return {
    folder,
    sandbox,
    s3,
    secrets: {
      ...Object.fromEntries(auth.map(([name, value]) => [`OS_${name.toUpperCase()}`, value])),
      ...s3Variables(s3),
      BRAZIER_STATE: `s3://${TEST_BUCKET}/team-${random.hex(12)}`,
      BRAZIER_KEY: randomBytes(32).toString('base64'),
    } as Variables,

    /** Runs shell commands on a new runner, which has an empty home folder and only these variables. */
    start(commands: readonly string[], variables: Variables = {}): Job {
      const home = mkdtempSync(join(folder, 'runner-'));
      const env = { PATH: `${folder}/bin:${process.env.PATH}`, HOME: home, NODE_OPTIONS: OWN_HOST_NAME, ...variables };
      const script = ['exec 2>&1', ...commands].join('\n');
      const job = spawn('bash', ['-euc', script], {
        cwd: home,
        env,
        detached: true,
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      running.add(job.on('exit', () => running.delete(job)));
      const ended = Promise.all([once(job, 'exit'), text(job.stdout)]).then(([[status], output]) => ({
        status,
        output,
      }));
      return { folder: home, ended, kill: () => kill(job) };
    },

    /** Returns the URL. */
    async serve(listener: RequestListener): Promise<string> {
      const server = createServer(listener);
      servers.push(server);
      await once(server.listen(0, '127.0.0.1'), 'listening');
      return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    },

    async close(): Promise<void> {
      for (const job of running) kill(job);
      for (const server of servers) server.close().closeAllConnections();
      await listening.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Returns the job's output, and throws unless it ended with this status. */
export async function outputOf(job: Job, wanted = 0): Promise<string> {
  const { status, output } = await job.ended;
  if (status !== wanted) throw new Error(`A job ended with status ${status}, not ${wanted}:\n${output}`);
  return output;
}
