import { resolve } from 'node:path';
import type { Auth, Prompter } from '../openstack/auth.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { cloudConfigFromEntry, loadCloudConfig, type TlsConfig } from '../openstack/config.ts';
import { connect } from '../openstack/connect.ts';
import { CredentialError } from '../openstack/errors.ts';
import { systemClock } from '../runtime/clock.ts';
import { type Random, systemRandom } from '../runtime/random.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { Refusal } from './errors.ts';
import { locateSandbox, type StateOptions } from './state-location.ts';

const SANDBOX = 'sandbox';

export interface CloudOptions extends StateOptions {
  /** A name in `clouds.yaml`, or `sandbox`. Default: `OS_CLOUD`, else the `OS_*` variables. */
  readonly cloud?: string;
  /** A file of faults for the sandbox. Default: `BRAZIER_FAULTS`. */
  readonly faults?: string;
  /** The sandbox's user to act as. Default: `demo`. */
  readonly sandboxUser?: 'demo' | 'admin';
  /** Gets a line for each request to the cloud, with secrets masked. */
  readonly debug?: (line: string) => void;
  /** Gets warnings about the cloud's settings, such as a region that nobody chose. */
  readonly warn?: (message: string) => void;
  /** For credentials that need a person: a missing password, a passcode, the device flow. */
  readonly prompter?: Prompter;
  readonly random?: Random;
}

export interface OpenCloud {
  readonly cloud: Cloud;
  readonly auth: Auth;
  readonly tls?: TlsConfig;
  /** Absent for the `OS_*` variables. */
  readonly name?: string;
  /** To be closed after use. */
  readonly sandbox?: Sandbox;
}

/** The sandbox that belongs with the state. */
export async function openKeptSandbox(options: CloudOptions): Promise<Sandbox> {
  const { env = process.env, cwd = process.cwd(), clock = systemClock, random = systemRandom } = options;
  const faults = options.faults ?? env.BRAZIER_FAULTS;
  const { openSandbox } = await clock.during(import('../sandbox/open.ts'));
  return openSandbox({
    clock,
    random,
    file: locateSandbox(options),
    faultsFile: faults ? resolve(cwd, faults) : undefined,
  });
}

/** Nothing is sent until the cloud is used. The sandbox is used only if it is named, never as a fallback. */
export async function openCloud(options: CloudOptions): Promise<OpenCloud> {
  const { env = process.env, cwd, clock = systemClock, random = systemRandom, debug, warn, prompter } = options;
  const name = options.cloud || env.OS_CLOUD || undefined;
  if (name === SANDBOX) {
    const sandbox = await openKeptSandbox(options);
    const entry = sandbox.credentials(options.sandboxUser);
    // A region that the sandbox lacks is passed over: it is left in the environment by a real cloud's openrc.
    const region = sandbox.regions.find((each) => each === env.OS_REGION_NAME) ?? entry.region_name;
    const config = cloudConfigFromEntry({ ...entry, region_name: region });
    const cloud = connect(config, { clock, random, debug, transport: sandbox.transport });
    return { name, sandbox, cloud, auth: config.auth };
  }
  const config = loadCloudConfig({ cloud: name, env, cwd, canAsk: prompter?.askSecret !== undefined });
  if (!config) {
    throw new CredentialError(
      'No cloud is configured. Name one from clouds.yaml with --os-cloud or OS_CLOUD, or set the OS_* variables. ' +
        'To try Brazier with no cloud at all, use the built-in one: --os-cloud sandbox',
    );
  }
  if (options.faults ?? env.BRAZIER_FAULTS) {
    throw new Refusal('invalid', 'Faults are for the sandbox only: leave them out, or add --os-cloud sandbox.');
  }
  const { auth } = config;
  const scope = ('scope' in auth && auth.scope) || {};
  if ('domain' in scope || 'system' in scope) {
    throw new CredentialError(
      `The credentials ask for a ${'domain' in scope ? 'domain' : 'system'} scope, but stacks belong to a project. ` +
        'Set project_name or project_id (OS_PROJECT_NAME, OS_PROJECT_ID); "openstack project list" shows them.',
    );
  }
  return { name, auth, tls: config.tls, cloud: connect(config, { clock, random, debug, warn, prompter, env }) };
}
