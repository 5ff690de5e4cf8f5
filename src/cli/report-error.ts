import { StoreSettingError } from '../app/state.ts';
import { TemplateError } from '../template/diagnostics/diagnostic.ts';
import type { Context } from './context.ts';
import { EXIT } from './exit.ts';
import { renderDiagnostics } from './render/diagnostics.ts';
import { bad, strong } from './render/text.ts';

// Errors are matched by name, so that reporting an error does not load the modules that define them.
const BAD_INPUT = new Set([
  'UsageError',
  'Refusal',
  'CredentialError',
  'LookupError',
  'EncodingError',
  'FaultScriptError',
]);
const FAILURES = new Set(['CloudError', 'StoreError', 'LeaseLostError', 'SandboxFileError']);

/** Prints an error and returns the exit status for it. */
export function reportError(context: Context, thrown: unknown): number {
  if (thrown instanceof TemplateError) {
    context.say(renderDiagnostics(thrown.diagnostics, context.texts));
    return EXIT.badInput;
  }
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  const isBadInput = BAD_INPUT.has(error.name) || error instanceof StoreSettingError;
  const isExpected = isBadInput || FAILURES.has(error.name) || 'syscall' in error;
  context.say(`${bad('error')}: ${error.message}`);
  if (context.debug) context.say(error.stack ?? '');
  else if (!isExpected) context.say('This may be a bug in Brazier or a plug-in; --debug shows where it happened.');
  if (context.unfinished) context.say(`Carry on with:\n  ${strong(context.command('continue', context.unfinished))}`);
  return isBadInput && !context.unfinished ? EXIT.badInput : EXIT.failed;
}
