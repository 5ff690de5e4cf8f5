import { Refusal } from '../../app/errors.ts';
import { type ApprovalOptions, carryOut } from '../approval.ts';
import type { Context } from '../context.ts';
import { renderAmbiguous, renderRecovery } from '../render/recovery.ts';
import { caution, count } from '../render/text.ts';
import { type InputOptions, readSource } from '../source.ts';
import { changeOptions, type RunOptions } from './change.ts';

interface RecoverOptions extends InputOptions, RunOptions, ApprovalOptions {
  readonly template: string;
  readonly create?: readonly string[];
  readonly matchNames?: boolean;
  readonly dryRun?: boolean;
}

const secondOwner = (name: string): string =>
  `${caution('warning')}: If the state that had ${name} still exists, it is a second owner of these objects, and "down" there deletes them. Run "brazier abandon ${name}" on that state.`;

export async function recover(context: Context, name: string, options: RecoverOptions): Promise<number | undefined> {
  const source = await readSource(context, options.template, options);
  const change = changeOptions(options);
  const stacks = await context.stacks();
  const { create, matchNames } = options;
  const recovery = await stacks.planRecovery(name, source, { imports: change.imports, create, matchNames });
  const { imports, ambiguous } = recovery;
  const text = imports ? renderRecovery(recovery) : renderAmbiguous(recovery);
  if (options.dryRun) await context.report(options, recovery, () => text);
  else context.say(`${text}\n`);
  if (!imports) {
    throw new Refusal(
      'invalid',
      `The object of ${count(ambiguous.length, 'resource')} is not certain, so nothing was changed. Choose with --import PATH=ID, or ask for a new one with --create PATH. If the stack came from Heat, --match-names accepts objects without a label.`,
    );
  }
  if (options.dryRun) return undefined;
  context.say(`${secondOwner(name)}\n`);
  const question = `This takes ${count(recovery.matches.length, 'object')} into the stack ${name}`;
  return carryOut(context, { ...options, question }, name, () => stacks.propose(name, source, { ...change, imports }));
}
