import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { Refusal } from '../../app/errors.ts';
import { patchSource } from '../../app/source-loader/patch-source.ts';
import { isJsonObject } from '../../runtime/json.ts';
import type { StackSource } from '../../template/model/model.ts';
import { parseJsonText, toJsonText } from '../../template/value/plain.ts';
import type { MapValue } from '../../template/value/value.ts';
import { type ApprovalOptions, announceWait, carryOut, confirm, operationOptions } from '../approval.ts';
import type { Context } from '../context.ts';
import { EXIT, UsageError } from '../exit.ts';
import { parseJson, readText, writeNewFile } from '../files.ts';
import { displayableJson, strong } from '../render/text.ts';
import { type InputOptions, readPatch, readSource } from '../source.ts';
import { changeOptions, type RunOptions } from './change.ts';

const PRIVATE = 0o600;

function printFully({ io }: Context, text: string): Promise<void> {
  return new Promise((done, fail) => io.stdout.write(text, (error) => (error ? fail(error) : done())));
}

export async function abandon(
  context: Context,
  name: string,
  options: ApprovalOptions & { readonly outputFile?: string },
): Promise<number> {
  const { yes, outputFile } = options;
  if (context.masksSecrets && outputFile === undefined)
    throw new UsageError(
      'The data holds secrets that "adopt" needs. Under --mask-secrets, write it to a file with --output-file.',
    );
  const stacks = await context.stacks();
  await announceWait(context, name, options);
  // The data is written before the stack is forgotten, so the request is bound to the revision that was written.
  const expected = await (options.ifBusy === 'wait' ? stacks.wait(name) : stacks.get(name));
  const data = `${displayableJson(toJsonText(await stacks.export(name)))}\n`;
  if (!yes && !(await confirm(context, `This forgets ${name}, and leaves its resources in the cloud`)))
    return EXIT.failed;
  // The data is the only way back, so it is safely out before the stack is forgotten.
  if (outputFile === undefined) await printFully(context, data);
  else writeNewFile(context, outputFile, data, PRIVATE);
  await stacks.abandon(name, { ...operationOptions(options), expected }).catch((error: unknown) => {
    if (error instanceof Refusal && outputFile !== undefined) rmSync(resolve(context.cwd, outputFile));
    throw error;
  });
  context.say(`Abandoned ${strong(name)}. Its resources are still in the cloud.`);
  return EXIT.done;
}

/** Read again as template values, which keep `1.0` and the order of keys. */
function sourceIn(text: string, file: string): StackSource | undefined {
  const { entries } = parseJsonText(text) as MapValue;
  const [template, environment, files] = ['template', 'environment', 'files'].map((key) => entries.get(key));
  if (template?.kind !== 'map') return undefined;
  const included = files?.kind === 'map' ? [...files.entries] : [];
  return {
    template: { name: `${file} (template)`, text: toJsonText(template) },
    environments: environment?.kind === 'map' ? [{ name: `${file} (environment)`, text: toJsonText(environment) }] : [],
    files: new Map(included.map(([key, value]) => [key, value.kind === 'string' ? value.value : toJsonText(value)])),
    parameters: new Map(),
  };
}

export async function adopt(
  context: Context,
  name: string,
  options: InputOptions & RunOptions & ApprovalOptions & { readonly adoptFile: string; readonly template?: string },
): Promise<number> {
  const file = options.adoptFile;
  const text = readText(context, file);
  const data = parseJson(text, file);
  if (!isJsonObject(data) || !isJsonObject(data.resources)) {
    throw new UsageError(`${file} is not what "abandon" gives: it has no "resources".`);
  }
  const abandoned = sourceIn(text, file);
  const template = options.template ?? abandoned?.template;
  if (template === undefined) throw new UsageError(`${file} holds no template: name one with -t FILE.`);
  const source = abandoned
    ? patchSource(abandoned, await readPatch(context, abandoned, options), { limits: context.settings.limits })
    : await readSource(context, template, options);
  const stacks = await context.stacks();
  return carryOut(context, options, name, () =>
    stacks.propose(name, source, { ...changeOptions(options), adopt: data, only: 'create' }),
  );
}
