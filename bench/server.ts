import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Tenant } from '../scripts/drill/tenant.ts';
import { KeystoneServer } from '../scripts/keystone-server.ts';
import { systemClock as clock } from '../src/runtime/clock.ts';
import type { StackRecord } from '../src/store/contracts/store.ts';
import { openStore } from '../src/store/open.ts';
import { BRAZIER, inTemporaryFolder, megabytesOf, percentile, printHead, printRow, timed } from './measure.ts';
import { hot, value } from './workloads.ts';

const IN_PROGRESS = 200;
const STORED = 10_000;
const EVENTS_EACH = 100;

const booting = hot({
  server: {
    type: 'OS::Nova::Server',
    properties: { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }] },
  },
});

async function printLatency(tenant: Tenant, label: string, path: string): Promise<void> {
  const times: number[] = [];
  while (times.length < 300) times.push((await timed(() => tenant.request('GET', path))).seconds * 1000);
  printRow(label, `p50 ${percentile(times, 0.5).toFixed(1)} ms, p99 ${percentile(times, 0.99).toFixed(1)} ms`);
}

/** How long another project's small stack takes, from its request until it is seen complete. */
async function printFairness(big: Tenant, small: Tenant): Promise<void> {
  const start = async (tenant: Tenant, stack_name: string, template: object): Promise<() => Promise<boolean>> => {
    const { stack } = await tenant.request('POST', '/stacks', { stack_name, template });
    const status = async (): Promise<string> =>
      (await tenant.request('GET', `/stacks?id=${stack.id}`)).stacks[0].stack_status;
    return async () => (await status()) !== 'CREATE_IN_PROGRESS';
  };
  const group = { type: 'OS::Heat::ResourceGroup', properties: { count: 10_000, resource_def: value(1) } };
  let over = false;
  const huge = timed(async () => {
    const ended = await start(big, 'huge', hot({ group }));
    while (!(await ended())) await sleep(100);
    over = true;
  });
  const times: number[] = [];
  while (!over) {
    const { seconds } = await timed(async () => {
      const ended = await start(small, `small-${times.length}`, hot({ one: value(1) }));
      while (!(await ended())) await sleep(10);
    });
    times.push(seconds);
  }
  const label = `Small stacks of another project, while one of 10,000 is made in ${(await huge).seconds.toFixed(1)} s`;
  printRow(
    label,
    `${times.length} in turn: median ${percentile(times, 0.5).toFixed(2)} s, slowest ${Math.max(...times).toFixed(2)} s`,
  );
}

/** Writes finished stacks with their events directly to the state. */
async function fill(location: string): Promise<void> {
  const store = await openStore({ location, clock });
  const [model] = await store.listStacks({ names: ['huge'] });
  const add = (index: number): Promise<void> => {
    const id = randomUUID();
    const stack = {
      ...(model as StackRecord),
      id,
      rootId: id,
      name: `stored-${index}`,
      status: 'COMPLETE',
      unfinished: false,
      body: { path: [] },
    };
    const event = {
      rootId: id,
      stackId: id,
      time: Date.now(),
      resourceName: 'server',
      resourceType: 'OS::Nova::Server',
      action: 'CREATE',
      status: 'COMPLETE',
      reason: 'state changed',
    };
    return store.createRoot(stack, {
      events: Array.from({ length: EVENTS_EACH }, () => ({ ...event, id: randomUUID() })),
    });
  };
  for (let done = 0; done < STORED; done += 100)
    await Promise.all(Array.from({ length: 100 }, (_, index) => add(done + index)));
  await store.close();
}

export function server(): Promise<void> {
  printHead('The server, in Keystone mode on SQLite, with the sandbox in another process', 'Measure', 'Result');
  return inTemporaryFolder(async (folder) => {
    const serving = new KeystoneServer(BRAZIER, folder);
    serving.sandbox.faults.add({ kind: 'slow-transition', target: 'nova.*', by: '1h' });
    try {
      await serving.start();
      const tenant = await serving.tenant('demo');
      const printMemory = (label: string): void =>
        printRow(label, `${Math.round(megabytesOf(serving.pid, 'VmRSS'))} MiB`);
      await tenant.request('GET', '/stacks');
      await sleep(20_000);
      printMemory('Memory, idle');

      let path = '';
      for (let index = 0; index < IN_PROGRESS; index++) {
        const { stack } = await tenant.request('POST', '/stacks', { stack_name: `busy-${index}`, template: booting });
        path = `/stacks/busy-${index}/${stack.id}`;
      }
      await printLatency(tenant, `Show, with ${IN_PROGRESS} stacks in progress`, path);
      await printLatency(tenant, `List of all ${IN_PROGRESS}`, '/stacks');
      printMemory('Memory then');

      await printFairness(tenant, await serving.tenant('other'));

      await fill(serving.state);
      await printLatency(
        tenant,
        `List of 100, with ${STORED} more stacks and ${STORED * EVENTS_EACH} events stored`,
        '/stacks?limit=100',
      );
      await printLatency(tenant, 'List by name then', '/stacks?name=stored-5000');
      await printLatency(tenant, "One stack's events then", `${path}/events`);
      printRow(
        `List of all ${STORED + IN_PROGRESS}`,
        `${(await timed(() => tenant.request('GET', '/stacks'))).seconds.toFixed(2)} s`,
      );
    } finally {
      await serving.stop();
    }
  });
}
