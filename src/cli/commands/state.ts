import { recordValidator } from '../../app/model.ts';
import {
  type AuditReport,
  copyState,
  keyFileOf,
  openStore,
  rotateKey,
  type StoreOptions,
  verifyState,
} from '../../app/state.ts';
import { locateState, resolveLocation } from '../../app/state-location.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT, UsageError } from '../exit.ts';
import { count, strong } from '../render/text.ts';

const DAY_MILLISECONDS = 86_400_000;

function ownState({ settings }: Context): StoreOptions {
  if (settings.server === undefined) return locateState(settings);
  throw new UsageError(
    'The state commands do not work through a server. Name its state with --state, and no --server.',
  );
}

async function reportAudit(
  context: Context,
  options: FormatOptions,
  verb: 'Checked' | 'Copied',
  { counts: { stacks, instances: resources, events }, damage }: AuditReport,
): Promise<number> {
  const damaged = damage.map(({ kind, id, rootId, stackName, problem }) => ({
    kind,
    id,
    root_stack_id: rootId,
    stack_name: stackName,
    problem,
  }));
  await context.report(options, { stacks, resources, events, damaged }, () =>
    [
      `${verb} ${count(stacks, 'stack')}, ${count(resources, 'resource')} and ${count(events, 'event')}.`,
      ...(damage.length > 0 ? [`Found ${count(damage.length, 'problem')}:`] : []),
      ...damage.map(({ stackName, problem }) => `  ${stackName ? `${strong(stackName)}: ` : ''}${problem}`),
    ].join('\n'),
  );
  if (damage.length === 0) return EXIT.done;
  context.say(
    verb === 'Copied'
      ? 'The copy was made, and has the same damage. Keep your earlier backups.'
      : 'To repair the state, restore a backup from before the damage.',
  );
  return EXIT.failed;
}

export async function verify(context: Context, options: FormatOptions): Promise<number> {
  return reportAudit(context, options, 'Checked', await verifyState(ownState(context), recordValidator));
}

export async function copy(context: Context, destination: string, options: FormatOptions): Promise<number> {
  const state = ownState(context);
  const report = await copyState(state, resolveLocation(destination, context.cwd), recordValidator);
  const status = await reportAudit(context, options, 'Copied', report);
  const keyFile = keyFileOf(state.location, state);
  context.say(
    `The copy opens with the same key, which is not in it: ${strong(keyFile ? `--key-file ${keyFile}` : 'BRAZIER_KEY')}`,
  );
  return status;
}

export async function restore(context: Context, file: string, options: FormatOptions): Promise<number> {
  const state = ownState(context);
  // The key is looked for where the restored state will look for it.
  const backup = { ...state, location: resolveLocation(file, context.cwd), keyFile: keyFileOf(state.location, state) };
  return reportAudit(context, options, 'Copied', await copyState(backup, state.location, recordValidator));
}

export async function rotate(context: Context, options: FormatOptions & { readonly newKey: boolean }): Promise<number> {
  const state = ownState(context);
  const { madeKey, reencrypted, damaged } = await rotateKey(state, options);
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
    context.say(
      "No key was made: you supply this state's keys. Put a new one first in BRAZIER_KEY (NEW,OLD) or the key file.",
    );
  }
  if (damaged === 0) return EXIT.done;
  context.say(
    `Could not decrypt ${count(damaged, 'record')}. See which: ${strong(context.command('state', 'verify'))}`,
  );
  return EXIT.failed;
}

export async function purge(
  context: Context,
  options: FormatOptions & { readonly deleted: number; readonly events?: number },
): Promise<void> {
  const ago = (days: number): number => context.clock.now() - days * DAY_MILLISECONDS + 1;
  const store = await openStore(ownState(context));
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
