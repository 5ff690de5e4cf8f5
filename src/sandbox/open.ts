import type { Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import { type FaultScript, readFaultScript } from './faults/script.ts';
import { Sandbox, type Storage } from './sandbox.ts';
import { VOCABULARY } from './services.ts';

export interface OpenSandboxOptions {
  readonly clock: Clock;
  readonly random: Random;
  /** Where the cloud is kept between commands. Without it, the cloud ends with the process. */
  readonly file?: string;
  readonly faultsFile?: string;
}

const CALLS_KEPT = 1000;

async function openFile(file: string): Promise<Storage> {
  const { FileStorage } = await import('./file-storage.ts');
  return new FileStorage(file);
}

/** A sandbox for long use. Throws `FaultScriptError` or `SandboxFileError`. Close it when done. */
export async function openSandbox({ clock, random, file, faultsFile }: OpenSandboxOptions): Promise<Sandbox> {
  const script: FaultScript =
    faultsFile === undefined
      ? { settings: {}, faults: [] }
      : await clock.during(readFaultScript(faultsFile, VOCABULARY));
  const storage = file === undefined ? undefined : await clock.during(openFile(file));
  try {
    const sandbox = new Sandbox({ clock, random, storage, callsKept: CALLS_KEPT, settings: script.settings });
    for (const fault of script.faults) sandbox.faults.add(fault);
    return sandbox;
  } catch (error) {
    storage?.close();
    throw error;
  }
}
