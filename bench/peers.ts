import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadTypes } from '../src/app/load-types.ts';
import type { Cloud } from '../src/openstack/cloud.ts';
import { loadCloudConfig } from '../src/openstack/config.ts';
import { BRAZIER, type Cost, commands, inTemporaryFolder, timed } from './measure.ts';
import type { Workload } from './workloads.ts';

// Each `on…` function creates and deletes a workload once with one tool, and returns the cost.

const textOf = (document: object | string): string =>
  typeof document === 'string' ? document : JSON.stringify(document, undefined, 1);

export function onBrazier({ template, files = {} }: Workload, flags: readonly string[] = []): Promise<Cost> {
  return inTemporaryFolder((folder) => {
    for (const [name, document] of Object.entries({ ...files, 'stack.yaml': template }))
      writeFileSync(join(folder, name), textOf(document));
    const brazier = (...args: string[]): string[] => [
      process.execPath,
      BRAZIER,
      ...args,
      '--state',
      'state.db',
      ...flags,
    ];
    const env = { OS_CLOUD: process.env.OS_CLOUD ?? 'sandbox' };
    return commands([brazier('up', 'bench', '-t', 'stack.yaml'), brazier('down', 'bench', '--yes')], folder, env);
  });
}

export function hasTofu(): boolean {
  try {
    execFileSync('tofu', ['version'], { stdio: 'ignore' });
    return true;
  } catch {
    return false;
  }
}

/** `init` is not counted. */
export function onTofu({ tofu }: Workload): Promise<Cost> {
  return inTemporaryFolder(async (folder) => {
    writeFileSync(join(folder, 'main.tf.json'), JSON.stringify(tofu));
    await commands([['tofu', 'init']], folder);
    return commands(
      ['apply', 'destroy'].map((verb) => ['tofu', verb, '-auto-approve', '-no-color']),
      folder,
    );
  });
}

/** Calls Heat's API with a token in hand, so no client's start-up is counted against it. */
export function onHeat(cloud: Cloud, { template, files = {} }: Workload): Promise<Cost> {
  const heat = cloud.service('heat');
  const stack_name = `bench-${Date.now()}`;
  const reaches = async (path: string, wanted: string): Promise<void> => {
    for (;;) {
      await sleep(500);
      const { stack } = await heat.get<{ stack: Record<string, string> }>(path, { query: { resolve_outputs: false } });
      if (stack.stack_status === wanted) return;
      if (stack.stack_status?.endsWith('FAILED')) throw new Error(`Heat: ${stack.stack_status_reason}`);
    }
  };
  const texts = Object.fromEntries(Object.entries(files).map(([name, document]) => [name, textOf(document)]));
  return timed(async () => {
    const { stack } = await heat.post<{ stack: { id: string } }>('/stacks', {
      stack_name,
      template: textOf(template),
      files: texts,
    });
    const path = `/stacks/${stack_name}/${stack.id}`;
    await reaches(path, 'CREATE_COMPLETE');
    await heat.delete(path);
    await reaches(path, 'DELETE_COMPLETE');
  });
}

export async function onBaseline(cloud: Cloud, { baseline = '' }: Workload): Promise<Cost> {
  const { lookups } = await loadTypes();
  const find = (kind: string, name: string) => lookups.get(kind)?.(cloud, name);
  const ids = {
    flavor: await find('nova.flavor', 'm1.tiny'),
    image: await find('glance.image', 'cirros'),
    public: await find('neutron.network', 'public'),
    private: await find('neutron.network', 'private'),
  };
  const { authUrl, userId, projectId } = await cloud.identity();
  const method = loadCloudConfig({ env: process.env })?.auth;
  if (method?.kind !== 'password') throw new Error('the baseline signs in with a password');
  const identity = { methods: ['password'], password: { user: { id: userId, password: method.password } } };
  const BASELINE = JSON.stringify({ authUrl, ids, auth: { identity, scope: { project: { id: projectId } } } });
  const { seconds } = await commands([[process.execPath, 'baseline.mjs', baseline]], import.meta.dirname, { BASELINE });
  return { seconds };
}

/** Adds the number of calls that the lab logged for this user during `run`, without calls between its services. */
export async function countingCalls(userName: string, run: () => Promise<Cost>): Promise<Cost> {
  const folder = join(process.env.LAB_DIR ?? '/var/tmp/openstack-lab', 'access');
  if (!existsSync(folder)) return run();
  const logs = ['nova', 'cinder', 'neutron', 'glance'].map((name) => join(folder, `${name}.log`));
  const sizes = logs.map((log) => statSync(log).size);
  const cost = await run();
  const lines = logs.flatMap((log, index) => readFileSync(log).subarray(sizes[index]).toString().split('\n'));
  return {
    ...cost,
    calls: lines.map((line) => line.split('\t')).filter((fields) => fields[5] === userName && fields[6] === '-').length,
  };
}
