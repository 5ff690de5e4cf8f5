import type { Refusal } from '../app/errors.ts';
import { StoreSettingError } from '../app/state.ts';
import { isError, TemplateError } from '../template/diagnostics/diagnostic.ts';
import type { Context } from './context.ts';
import { EXIT } from './exit.ts';
import { renderDiagnostics } from './render/diagnostics.ts';
import { bad, strong } from './render/text.ts';

// Errors are matched by name, so that reporting an error does not load the modules that define them. Each name has the
// `kind` that JSON output gives it.
const BAD_INPUT = new Map([
  ['UsageError', 'usage'],
  ['Refusal', 'invalid'],
  ['CredentialError', 'credentials'],
  ['LookupError', 'not-found'],
  ['EncodingError', 'encoding'],
  ['FaultScriptError', 'sandbox'],
]);
const FAILURES = new Map([
  ['CloudError', 'cloud'],
  ['ServerError', 'server'],
  ['StoreError', 'state'],
  ['LeaseLostError', 'state'],
  ['SandboxFileError', 'sandbox'],
]);

const asError = (thrown: unknown): Error => (thrown instanceof Error ? thrown : new Error(String(thrown)));

function kindOf(error: Error): string {
  if (error.name === 'Refusal') return (error as Refusal).kind;
  if (error instanceof StoreSettingError) return 'state';
  return BAD_INPUT.get(error.name) ?? FAILURES.get(error.name) ?? 'other';
}

/** What `-f json` prints in place of a result. */
export function errorJson(thrown: unknown): object {
  if (thrown instanceof TemplateError) {
    const { diagnostics } = thrown;
    const messages = diagnostics.filter(isError).map(({ message }) => message);
    return { error: { kind: 'template', message: messages.join('\n'), diagnostics } };
  }
  const error = asError(thrown);
  return { error: { kind: kindOf(error), message: error.message } };
}

/** Prints an error and returns the exit status for it. */
export function reportError(context: Context, thrown: unknown): number {
  if (thrown instanceof TemplateError) {
    context.say(renderDiagnostics(thrown.diagnostics, context.texts));
    return EXIT.badInput;
  }
  const error = asError(thrown);
  const isBadInput = BAD_INPUT.has(error.name) || error instanceof StoreSettingError;
  const isExpected = isBadInput || FAILURES.has(error.name) || 'syscall' in error;
  context.say(`${bad('error')}: ${error.message}`);
  if (context.debug) context.say(error.stack ?? '');
  else if (!isExpected) context.say('This may be a bug in Brazier or a plug-in; --debug shows where it happened.');
  if (context.unfinished) context.say(`Carry on with:\n  ${strong(context.command('continue', context.unfinished))}`);
  return isBadInput && !context.unfinished ? EXIT.badInput : EXIT.failed;
}
