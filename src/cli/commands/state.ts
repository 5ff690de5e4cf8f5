import { copyState, keyFileOf, openStore, type RowCounts, rotateKey, type StoreOptions } from '../../app/state.ts';
import { locateState, resolveLocation } from '../../app/state-location.ts';
import type { Context, FormatOptions } from '../context.ts';
import { count, strong } from '../render/text.ts';

const DAY_MILLISECONDS = 86_400_000;

function tally({ stacks, instances, events }: RowCounts): string {
  return `${count(stacks, 'stack')}, ${count(instances, 'resource')} and ${count(events, 'event')}`;
}

async function transfer(
  context: Context,
  options: FormatOptions,
  source: StoreOptions,
  destination: string,
): Promise<void> {
  const counts = await copyState(source, destination);
  const { stacks, instances: resources, events } = counts;
  await context.report(options, { stacks, resources, events }, () => `Copied ${tally(counts)}.`);
}

export async function copy(context: Context, destination: string, options: FormatOptions): Promise<void> {
  const state = locateState(context.settings);
  await transfer(context, options, state, resolveLocation(destination, context.cwd));
  const keyFile = keyFileOf(state.location, state);
  context.say(
    `The copy opens with the same key, which is not in it: ${strong(keyFile ? `--key-file ${keyFile}` : 'BRAZIER_KEY')}`,
  );
}

export function restore(context: Context, file: string, options: FormatOptions): Promise<void> {
  const state = locateState(context.settings);
  // The key is looked for where the restored state will look for it.
  const backup = { ...state, location: resolveLocation(file, context.cwd), keyFile: keyFileOf(state.location, state) };
  return transfer(context, options, backup, state.location);
}

export async function rotate(context: Context, options: FormatOptions & { readonly newKey: boolean }): Promise<void> {
  const state = locateState(context.settings);
  const { madeKey, reencrypted } = await rotateKey(state, options);
  await context.report(
    options,
    { new_key: madeKey, reencrypted },
    () => `Re-encrypted ${count(reencrypted, 'record')}.`,
  );
  if (madeKey) {
    context.say(
      `The new key is the first line of ${keyFileOf(state.location, state)}. Save it wherever you keep the old one.`,
    );
  } else if (options.newKey) {
    context.say('The keys come from BRAZIER_KEY, so none was made: put a new one first in it, as NEW,OLD.');
  }
}

export async function purge(
  context: Context,
  options: FormatOptions & { readonly deleted: number; readonly events?: number },
): Promise<void> {
  const ago = (days: number): number => context.clock.now() - days * DAY_MILLISECONDS + 1;
  const store = await openStore(locateState(context.settings));
  try {
    const events = options.events === undefined ? undefined : ago(options.events);
    const purged = await store.purge({ deletedStacks: ago(options.deleted), events });
    await context.report(
      options,
      purged,
      () => `Purged ${count(purged.stacks, 'stack')} and ${count(purged.events, 'event')}.`,
    );
  } finally {
    await store.close();
  }
}
