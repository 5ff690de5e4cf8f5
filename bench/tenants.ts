import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Tenant } from '../scripts/drill/tenant.ts';
import { KeystoneServer } from '../scripts/keystone-server.ts';
import { BRAZIER, inTemporaryFolder, megabytesOf, percentile, printHead, printRow, timed } from './measure.ts';
import { hot, value } from './workloads.ts';

const MEMBERS = 19_000;
const REST_MILLISECONDS = 40_000;

const named = (count: number, entry: (index: number) => readonly [string, object]): object =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));

const group = (count: number, resource_def: object): object => ({
  type: 'OS::Heat::ResourceGroup',
  properties: { count, resource_def },
});

const HOOKS = {
  template: hot(named(4000, (index) => [`r${index}`, value(1)])),
  environment: { resource_registry: { resources: named(4000, (index) => [`*x${index}*`, { hooks: 'pre-update' }]) } },
};

/** A look-ahead makes the pattern need backtracking. The values differ, because equal ones are matched only once. */
const backtracking = (index: number): object => ({
  type: 'string',
  default: `${'a'.repeat(15)}${index}`,
  constraints: [{ allowed_pattern: '(?!(a+)+b).*' }],
});
const patterns = (count: number): object => ({
  template: hot({}, { parameters: named(count, (index) => [`p${index}`, backtracking(index)]) }),
});

async function settled(tenant: Tenant, id: string): Promise<void> {
  for (; ; await sleep(200)) {
    const [stack] = (await tenant.request('GET', `/stacks?id=${id}&show_deleted=true`)).stacks;
    if (stack.stack_status.endsWith('_COMPLETE')) return;
    if (stack.stack_status.endsWith('_FAILED')) throw new Error(stack.stack_status_reason);
  }
}

async function create(tenant: Tenant, stack_name: string, source: object): Promise<string> {
  const { stack } = await tenant.request('POST', '/stacks', { stack_name, ...source });
  await settled(tenant, stack.id);
  return `/stacks/${stack_name}/${stack.id}`;
}

/** The reply is not parsed, which would delay this process's own measurements. */
async function drain(sending: Promise<Response>): Promise<void> {
  const reply = await sending;
  if (!reply.ok) throw new Error(await reply.text());
  await reply.body?.pipeTo(new WritableStream());
}

const milliseconds = (times: readonly number[], share: number): string => `${percentile(times, share).toFixed(1)} ms`;

async function printIsolation(server: KeystoneServer): Promise<void> {
  printHead(
    "Another project's GET of its stack, while one project asks for",
    'Request',
    'Takes',
    'GET p50',
    'p99',
    'Slowest',
  );
  const [busy, bystander] = [await server.tenant('demo'), await server.tenant('other')];
  const small = await create(bystander, 'small', { template: hot({ one: value(1) }) });

  async function measure<T>(label: string, work: () => Promise<T>): Promise<T> {
    const times: number[] = [];
    let isOver = false;
    const working = work();
    void Promise.allSettled([working]).then(() => {
      isOver = true;
    });
    const began = performance.now();
    for (; !isOver; await sleep(10))
      times.push((await timed(() => drain(bystander.send('GET', small)))).seconds * 1000);
    const seconds = ((performance.now() - began) / 1000).toFixed(1);
    printRow(label, `${seconds} s`, ...[0.5, 0.99, 1].map((share) => milliseconds(times, share)));
    return working;
  }
  const send =
    (...request: Parameters<Tenant['send']>) =>
    (): Promise<void> =>
      drain(busy.send(...request));
  const preview = (source: object) => send('POST', '/stacks/preview', { stack_name: 'preview', ...source });

  await measure('Nothing', () => sleep(2000));
  await measure('A preview of 4,000 resources with 4,000 wildcard hooks', preview(HOOKS));
  // Unless the machine is fast, so many matches exceed the time that one template's patterns may take.
  await measure('A preview of 9,000 parameters with a backtracking pattern', preview(patterns(9000))).catch(
    (error: Error) => {
      if (!error.message.includes('patternMilliseconds')) throw error;
      printRow('That preview was refused for the time that its patterns took');
    },
  );
  const slow = await measure('A create of 1,000 such parameters', () => create(busy, 'patterns', patterns(1000)));
  await measure('That stack', send('GET', slow));
  const template = hot({ group: group(MEMBERS, value(1)) });
  const large = await measure('A create of 19,000 members', () => create(busy, 'large', { template }));
  await measure('Their listing', send('GET', `${large}/resources?nested_depth=1`));
  await measure('Their events', send('GET', `${large}/events?nested_depth=1`));
  await measure('Their delete', () => send('DELETE', large)().then(() => settled(busy, large.split('/')[3] as string)));
}

interface GuestKeys {
  readonly access_key_id: string;
  readonly secret_access_key: string;
  readonly stack_name: string;
  readonly path: string;
}

/** The URL that os-collect-config polls. */
function pollUrl(origin: string, keys: GuestKeys): string {
  const query = new URLSearchParams({
    AWSAccessKeyId: keys.access_key_id,
    Action: 'DescribeStackResource',
    LogicalResourceId: keys.path.split('.')[0] as string,
    SignatureMethod: 'HmacSHA256',
    SignatureVersion: '2',
    StackName: keys.stack_name,
  });
  const signed = `GET\n${new URL(origin).host}\n/v1/\n${query}`;
  query.set('Signature', createHmac('sha256', keys.secret_access_key).update(signed).digest('base64'));
  return `${origin}/v1/?${query}`;
}

async function printPolls(server: KeystoneServer): Promise<void> {
  printHead('2,000 polls for metadata in turn, by the guests of one stack', 'Guests', 'p50', 'p99', 'Polls a second');
  const tenant = await server.tenant('demo');
  for (const count of [20, 2000]) {
    const outputs = { keys: { value: { get_attr: ['guests', 'os_collect_config', 'cfn'] } } };
    const template = hot({ guests: group(count, { type: 'OS::Heat::DeployedServer' }) }, { outputs });
    const { stack } = await tenant.request('GET', await create(tenant, `guests-${count}`, { template }));
    const urls = (stack.outputs[0].output_value as GuestKeys[]).map((keys) => pollUrl(server.url, keys));
    const times: number[] = [];
    for (let poll = 0; poll < 2000; poll++)
      times.push((await timed(() => drain(fetch(urls[poll % count] as string)))).seconds * 1000);
    const rate = Math.round((times.length / times.reduce((sum, time) => sum + time)) * 1000);
    printRow(count, milliseconds(times, 0.5), milliseconds(times, 0.99), rate);
  }
}

/** Whether one project can hold up another, and what that protection costs in memory. */
export function tenants(): Promise<void> {
  return inTemporaryFolder(async (folder) => {
    const server = new KeystoneServer(BRAZIER, folder);
    const memory = (field: 'VmRSS' | 'VmHWM'): string => `${Math.round(megabytesOf(server.pid, field))} MiB`;
    try {
      await server.start();
      await create(await server.tenant('demo'), 'first', { template: hot({ one: value(1) }) });
      await sleep(REST_MILLISECONDS);
      const atRest = memory('VmRSS');
      await printIsolation(server);
      await printPolls(server);
      await sleep(REST_MILLISECONDS);
      printHead("The server's memory", 'At rest, after one small stack', 'Peak', 'At rest, after all of the above');
      printRow(atRest, memory('VmHWM'), memory('VmRSS'));
    } finally {
      await server.stop();
    }
  });
}
