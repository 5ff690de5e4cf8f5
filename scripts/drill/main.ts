// The failure drill: real servers and workers on a private PostgreSQL and a listening sandbox, while workers are killed
// and frozen and the database crashes. Usage: npm run drill [-- --stacks N]
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { connect } from '../../src/openstack/connect.ts';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { systemRandom as random } from '../../src/runtime/random.ts';
import { listenSandbox } from '../../src/sandbox/listen.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { FaultInjector, postgres, runQuery } from './fault-injector.ts';
import { Fleet } from './fleet.ts';
import { OBJECTS, SIGNALS, Tenant } from './tenant.ts';

const LONGEST_TAKEOVER_SECONDS = 15;
const TIMEOUT_MILLISECONDS = 15 * 60_000;

const { values } = parseArgs({
  options: {
    stacks: { type: 'string', default: '200' },
    command: { type: 'string', default: new URL('../../dist/brazier.js', import.meta.url).pathname },
  },
});
const count = Number(values.stacks);
const folder = mkdtempSync(join(tmpdir(), 'brazier-drill-'));
process.env.BRAZIER_POSTGRES_DIR = `${folder}-postgres`;

const sandbox = new Sandbox({ clock, random, callsKept: 1_000 });
const listening = await listenSandbox(sandbox);
const config = join(folder, 'brazier.yaml');
const fleet = new Fleet(values.command, { HOME: folder, BRAZIER_CONFIG: config });

async function drill(): Promise<void> {
  const state = await postgres('start');
  const service_user = sandbox.credentials('orchestrator', listening.url);
  writeFileSync(config, JSON.stringify({ auth: 'keystone', state, service_user, listen: '127.0.0.1:0' }));
  // The processes start together on an empty database, which also tests concurrent migration.
  const members = await Promise.all(['serve', 'serve', 'worker', 'worker', 'worker'].map((role) => fleet.start(role)));
  const faults = new FaultInjector(fleet, members.slice(2), state);
  const cloud = connect(cloudConfigFromEntry(sandbox.credentials('demo', listening.url)), { clock, random });
  const tenant = new Tenant(
    members.flatMap(({ url }) => url ?? []),
    (await cloud.identity()).projectId,
    await cloud.token(),
  );
  const before = sandbox.inventory();
  const made = (kind: string): number =>
    sandbox.inventory().filter((item) => item.kind === kind).length -
    before.filter((item) => item.kind === kind).length;
  const pause = (): number => random.below(20_000);
  const each = <T>(length: number, work: (index: number) => Promise<T>): Promise<T[]> =>
    Promise.all(Array.from({ length }, (_, index) => sleep(random.below(count * 100)).then(() => work(index))));

  const cancelling = each(Math.ceil(count / 10), async (index) =>
    tenant.delete(await tenant.createAndCancel(`cancelled-${index}`, pause)),
  );
  const [paths, cancelled] = await faults.during(
    Promise.all([each(count, (index) => tenant.create(`drill-${index}`, pause)), cancelling]),
  );
  for (const kind of OBJECTS) assert.equal(made(kind), count, `objects of the kind ${kind}`);

  // Slow deletes give the injected faults time to hit them.
  sandbox.faults.add({ kind: 'slow-transition', target: 'nova.*', by: '8s' });
  await faults.during(each(count, (index) => tenant.delete(paths[index] as string)));
  while ((await runQuery(state, 'select 1 from stacks where unfinished = 1')).length > 0) await sleep(500);
  const left = sandbox
    .inventory()
    .filter(({ kind, id }) => !before.some((item) => item.kind === kind && item.id === id));
  // A stack keeps its trust for an hour after a create that was not answered, to look for that object.
  const stillSearching = await runQuery(
    state,
    "select distinct root_id from documents where kind = 'uncertain-create'",
  );
  assert.deepEqual(
    left.map(({ kind }) => kind),
    stillSearching.map(() => 'keystone.trust'),
    'what is left in the cloud',
  );
  assert.deepEqual(sandbox.bugs, []);

  const takeovers = faults.takeovers.filter(({ stacks }) => stacks > 0);
  console.table(takeovers.map(({ seconds, ...rest }) => ({ ...rest, seconds: Number(seconds.toFixed(1)) })));
  for (const cause of ['SIGKILL', 'SIGSTOP'])
    assert.ok(
      takeovers.some((one) => one.cause === cause),
      `no ${cause} hit a busy worker`,
    );
  assert.ok(
    takeovers.every(({ seconds }) => seconds <= LONGEST_TAKEOVER_SECONDS),
    `a takeover took over ${LONGEST_TAKEOVER_SECONDS} s`,
  );
  const { kills, freezes, restarts } = faults.done;
  console.log(
    `${count} stacks created and deleted, ${cancelled.length} cancelled, ${count * SIGNALS} signals counted,`,
  );
  console.log(`through ${kills} kills, ${freezes} freezes and ${restarts} database crashes: no duplicate, no orphan.`);
}

try {
  await Promise.race([
    drill(),
    sleep(TIMEOUT_MILLISECONDS, undefined, { ref: false }).then(() => assert.fail('the drill hung')),
  ]);
} catch (error) {
  console.error([...new Set(fleet.errors.map((line) => JSON.parse(line).err?.message))].join('\n'), error);
  process.exitCode = 1;
} finally {
  await fleet.stop();
  await Promise.all([listening.close(), postgres('stop')]);
  rmSync(folder, { recursive: true, force: true });
  // After a failure the clients would otherwise retry for ever.
  process.exit();
}
