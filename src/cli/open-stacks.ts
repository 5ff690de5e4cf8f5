import type { Stacks } from '../app/stacks.ts';
import type { Cloud } from '../openstack/cloud.ts';
import type { Clock } from '../runtime/clock.ts';
import { UsageError } from './exit.ts';
import type { GlobalOptions, Settings } from './settings.ts';

/** What a command works on. Commands do not know whether the engine is in this process or on a server. */
export interface StackAccess {
  readonly stacks: Stacks;
  cloud(): Promise<Cloud>;
  close(): Promise<void>;
}

async function openLocal(settings: Settings, { signalListen }: GlobalOptions, clock: Clock): Promise<StackAccess> {
  const opened = await (await clock.during(import('../app/open.ts'))).openStacks(settings);
  const url = settings.guests?.url();
  let stopListening: (() => Promise<void>) | undefined;
  const close = async (): Promise<void> => {
    await stopListening?.();
    await opened.close();
  };
  try {
    if (url) {
      const { listenForSignals } = await clock.during(import('./signal-listener.ts'));
      stopListening = await clock.during(listenForSignals(opened.brazier, settings, url, signalListen));
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { stacks: opened.stacks, cloud: async () => opened.cloud, close };
}

/** These flags set up the engine, so a client would have to ignore them. */
function refuseEngineFlags({ state, keyFile, plugin, faults, signalUrl }: GlobalOptions): void {
  const flags = {
    '--state': state,
    '--key-file': keyFile,
    '--plugin': plugin,
    '--faults': faults,
    '--signal-url': signalUrl,
  };
  const [given] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (given) throw new UsageError(`${given} has no effect through a server. Give it to "brazier serve" instead.`);
}

export async function openStackAccess(settings: Settings, flags: GlobalOptions, clock: Clock): Promise<StackAccess> {
  const { server } = settings;
  if (server === undefined) return openLocal(settings, flags, clock);
  refuseEngineFlags(flags);
  return (await clock.during(import('../api/remote/connect.ts'))).connectStacks({ ...settings, server });
}
