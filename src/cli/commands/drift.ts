import { isDrifted } from '../../app/model.ts';
import { type ApprovalOptions, carryOut, operationOptions } from '../approval.ts';
import type { Context } from '../context.ts';
import { EXIT } from '../exit.ts';
import { renderDrift, renderDriftNotes } from '../render/drift.ts';
import { renderPath } from '../render/status.ts';
import { caution, strong } from '../render/text.ts';
import { textsOf } from '../source.ts';

interface DriftOptions extends ApprovalOptions {
  readonly repair?: boolean;
  readonly all?: boolean;
}

async function repair(context: Context, name: string, options: DriftOptions): Promise<number> {
  const stacks = await context.stacks();
  return carryOut(context, options, name, async () => {
    context.texts = textsOf(await stacks.files(name));
    const nothing = { environments: [], files: new Map(), parameters: new Map() };
    return stacks.proposePatch(name, nothing, { ...operationOptions(options), repair: true, only: 'update' });
  });
}

export async function drift(context: Context, name: string, options: DriftOptions): Promise<number> {
  const compared = await (await context.stacks()).drift(name, { all: true });
  const drifts = compared.filter(isDrifted);
  const missing = drifts.filter(({ external }) => external);
  const isRepairable = drifts.length > missing.length;
  if (isRepairable && options.repair) {
    context.say(renderDrift(name, compared));
    const status = await repair(context, name, options);
    if (status !== EXIT.done || missing.length === 0) return status;
    const paths = missing.map(({ path }) => renderPath(path)).join(', ');
    context.say(`${caution('Still missing')}, because the stack only refers to them: ${paths}.`);
    return EXIT.drift;
  }
  await context.report(options, options.all ? compared : drifts, () => renderDrift(name, compared));
  const notes = options.format === 'json' && renderDriftNotes(compared);
  if (notes) context.say(notes);
  if (isRepairable) context.say(`Mend it with:\n  ${strong(context.command('drift', name, '--repair'))}`);
  return drifts.length > 0 ? EXIT.drift : EXIT.done;
}
