import { Refusal } from '../../app/errors.ts';
import { type CloudOptions, openCloud } from '../../app/open-cloud.ts';
import type { Stacks } from '../../app/stacks.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import { CredentialError } from '../../openstack/errors.ts';
import { nodeTransport } from '../../openstack/http/node-transport.ts';
import { systemClock } from '../../runtime/clock.ts';
import { once } from '../../runtime/promises.ts';
import { ServerConnection, type SignIn } from './connection.ts';
import { remoteStacks } from './remote-stacks.ts';

export interface ConnectOptions extends Omit<CloudOptions, 'state' | 'keyFile' | 'faults' | 'sandboxUser'> {
  /** The address of `brazier serve`. */
  readonly server: string;
  /** For a server in personal mode. Default: `BRAZIER_SECRET`. Without one, the cloud's credentials sign in. */
  readonly secret?: string;
}

export interface ConnectedStacks {
  readonly stacks: Stacks;
  /** The user's own session with the cloud. It rejects if there is only a secret. */
  cloud(): Promise<Cloud>;
  /** Operations go on on the server. */
  close(): Promise<void>;
}

/** The address may also be Heat's endpoint as the catalog has it, which ends in `/v1/PROJECT`. */
function baseUrl(server: string): string {
  const url = /^https?:\/\//i.test(server) && URL.canParse(server) ? new URL(server) : undefined;
  // The text is not quoted, because it may hold a password or the dashboard's secret.
  if (!url || url.username || url.search || url.hash)
    throw new Refusal('invalid', 'A server is named by a plain URL, such as https://brazier.example.org:8004.');
  return url.origin + url.pathname.replace(/(\/v1(\/[^/]*)?)?\/*$/, '');
}

/** Reaches one user's stacks through a server. It needs no state and no key. */
export async function connectStacks(options: ConnectOptions): Promise<ConnectedStacks> {
  const { env = process.env, clock = systemClock, debug, warn } = options;
  const url = baseUrl(options.server);
  const secret = (options.secret ?? env.BRAZIER_SECRET)?.trim();
  const ownCloud = once(async () => {
    const isSandbox = (options.cloud || env.OS_CLOUD) === 'sandbox';
    if (isSandbox)
      throw new CredentialError('A server cannot share the built-in sandbox. Set BRAZIER_SECRET, or name a cloud.');
    return openCloud(options);
  });
  const opened = secret ? undefined : await ownCloud();
  const signIn = async (): Promise<SignIn> =>
    opened
      ? { token: await opened.cloud.token(), region: (await opened.cloud.identity()).region }
      : { token: secret as string, region: env.OS_REGION_NAME };
  const transport = nodeTransport(opened?.tls ?? { caFile: env.OS_CACERT || undefined }, env);
  const connection = new ServerConnection({ url, clock, transport, signIn, debug, warn });
  return {
    stacks: remoteStacks(connection),
    cloud: async () => (await ownCloud()).cloud,
    close: async () => connection.close(),
  };
}
