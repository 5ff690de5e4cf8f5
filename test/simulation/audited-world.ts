import { fromStackRecord, type Operation } from '../../src/engine/index.ts';
import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { connect } from '../../src/openstack/connect.ts';
import type { ResourceModule } from '../../src/provider/resource-type.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import type { Transport } from '../../src/runtime/transport.ts';
import { VirtualClock } from '../../src/runtime/virtual-clock.ts';
import { flavors } from '../../src/sandbox/nova/tables.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import type { Changes, Store } from '../../src/store/contracts/store.ts';
import { openTestStore } from '../support/store.ts';
import { World } from '../support/world.ts';
import { Auditor } from './auditor.ts';
import { COMMON_NAME } from './design/writer.ts';

export const SANDBOX_FLAVORS = ['m1.tiny', 'm1.small'];

export type Trace = (line: string) => void;

function watch(store: Store, auditor: Auditor, trace: Trace | undefined): void {
  const [commit, createRoot, post] = [store.commit.bind(store), store.createRoot.bind(store), store.post.bind(store)];
  const committed = (changes: Changes): void => {
    auditor.committed(changes);
    for (const { resourceName, physicalId = '', action, status, reason } of changes.events ?? [])
      trace?.(`  ${resourceName} ${action}_${status} ${physicalId} ${reason}`);
  };
  store.commit = (claim, changes) => commit(claim, changes).then(() => committed(changes));
  store.createRoot = async (root, changes) => {
    auditor.ordered(fromStackRecord(root).operation as Operation);
    await createRoot(root, changes);
    committed({ ...changes, stacks: [root] });
  };
  store.post = (rootId, body) => {
    if (body.operation) auditor.ordered(body.operation as unknown as Operation);
    return post(rootId, body);
  };
}

/** Objects of the same project with the same names and descriptions as the stack's. */
async function addStrangers({ cloud, clock }: World): Promise<void> {
  const labels = { name: COMMON_NAME, description: COMMON_NAME };
  const make = async (key: string, fields: object = {}): Promise<string> => {
    const path = `/${key.replaceAll('_', '-')}s`;
    const reply = await cloud
      .service('neutron')
      .post<Record<string, { id: string }>>(path, { [key]: { ...labels, ...fields } });
    return reply[key]?.id as string;
  };
  const network_id = await make('network');
  await make('subnet', { network_id, cidr: '10.1.0.0/24', ip_version: 4 });
  await Promise.all([make('port', { network_id }), make('router'), make('security_group')]);
  await cloud.service('cinder').post('/volumes', { volume: { ...labels, size: 1 } });
  const [[image], [flavor]] = await Promise.all([
    cloud.service('glance').list<{ id: string }>('/images', 'images'),
    cloud.service('nova').list<{ id: string }>('/flavors', 'flavors'),
  ]);
  const server = { name: COMMON_NAME, imageRef: image?.id, flavorRef: flavor?.id, networks: [{ uuid: network_id }] };
  await cloud.service('nova').post('/servers', { server });
  await clock.sleep(60_000);
}

/** The checks' own way into the sandbox. A request is answered before the transport returns, so no other is spared. */
const withoutFaults =
  ({ faults, transport }: Sandbox): Transport =>
  (request) => {
    const { take } = faults;
    faults.take = () => undefined;
    try {
      return transport(request);
    } finally {
      faults.take = take;
    }
  };

/** A world with strangers in it, whose every request and commit is audited. */
export async function createAuditedWorld(seed: number, modules?: readonly ResourceModule[], log?: Trace) {
  const clock = new VirtualClock();
  const start = clock.now();
  const trace: Trace | undefined =
    log && ((line) => log(`${((clock.monotonic() - start) / 1000).toFixed(3).padStart(9)} ${line}`));
  const sandbox = new Sandbox({ clock, random: seededRandom(seed + 1_000_000) });
  // Servers are resized both ways, and Nova does not shrink a root disk.
  sandbox.withState((cloud) => flavors(cloud).update('2', { disk: 1 }));
  const auditor = new Auditor(sandbox);
  const transport: Transport = (request) => {
    auditor.sending(request);
    const reply = sandbox.transport(request);
    const { method, name, path, status, body = '' } = sandbox.calls.at(-1) ?? {};
    if (method !== 'GET' || status !== 200)
      // A label names the state by a digest of its signing key, which no seed determines.
      trace?.(
        `    ${name} ${status || 'no reply'} ${path} ${JSON.stringify(body)}`.replace(
          /brazier-\w{8}:/g,
          'brazier-STATE:',
        ),
      );
    return reply;
  };
  const store = await openTestStore(clock);
  watch(store, auditor, trace);
  const config = cloudConfigFromEntry(sandbox.credentials('demo'));
  // Writing the log takes time, so only some seeds do.
  const debug = seed % 3 === 0 ? (line: string) => void auditor.published.push(line) : undefined;
  const world = new World({ clock, random: seededRandom(seed), config, transport, sandbox }, store, { modules, debug });
  await addStrangers(world);
  auditor.noteStrangers();
  return {
    clock,
    world,
    auditor,
    trace,
    observer: connect(config, { clock, random: seededRandom(seed), transport: withoutFaults(sandbox) }),
  };
}
