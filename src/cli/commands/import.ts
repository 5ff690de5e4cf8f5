import { Refusal } from '../../app/errors.ts';
import type { HiddenValues } from '../../app/import/heat-source.ts';
import { type HeatStack, heatStacks } from '../../app/import/heat-stack.ts';
import { type Imported, type Importer, importStack } from '../../app/import/import-stack.ts';
import { isError, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { string, type Value } from '../../template/value/value.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT, UsageError } from '../exit.ts';
import { askSecret } from '../prompt.ts';
import { renderDrift } from '../render/drift.ts';
import { caution, count, good, paragraphs, strong } from '../render/text.ts';
import { reportError } from '../report-error.ts';
import { collectInputs, type InputOptions, textsOf } from '../source.ts';
import { knownTypes } from './types.ts';

interface ImportOptions extends FormatOptions, Pick<InputOptions, 'environment' | 'parameter' | 'parameterEnv'> {
  readonly all?: boolean;
  readonly dryRun?: boolean;
}

const HOW_TO_RELEASE_FROM_HEAT = `Heat still counts these resources as its own, and deleting its stack would delete them. To make it let go:
  openstack stack abandon NAME
or, where that is switched off, add "deletion_policy: Retain" to every resource of the top template, and then:
  openstack stack update --existing --wait -t TEMPLATE NAME
  openstack stack delete NAME
Heat then keeps the records of nested stacks, out of sight. Leave those alone: deleting one deletes its resources.`;

function givenValues(assignments: readonly string[] = []): Map<string, Value> {
  return new Map(
    assignments.map((text, index) => {
      const equals = text.indexOf('=');
      if (equals < 1) throw new UsageError(`Malformed parameter (number ${index + 1}). Use the key=value format.`);
      return [text.slice(0, equals), string(text.slice(equals + 1))];
    }),
  );
}

/** A `--parameter` is one hidden value here, so it is not split at `;` as that of `up` is. */
async function readHiddenValues(context: Context, options: ImportOptions): Promise<Omit<HiddenValues, 'ask'>> {
  const { environment, parameterEnv, parameter } = options;
  // The files that an environment's registry names come from Heat, so they need not exist here.
  const { value, diagnostics } = await collectInputs(context, { name: '', text: '' }, { environment, parameterEnv });
  if (!value) throw new TemplateError(diagnostics.filter(isError));
  const parameters = new Map([...value.parameters, ...givenValues(parameter)]);
  return { parameters, environments: value.environments, limits: context.settings.limits };
}

function render({ stack_name, resources, left_behind, differing_parameters, drift }: Imported): string {
  const done = `${good('✓')} ${strong(stack_name)} ${drift ? 'is' : 'can be'} imported: ${count(resources.length, 'resource')}.`;
  const leftBehind = left_behind.map(({ path, message }) => `  ${caution('!')} ${path.join('/')}: ${message}`);
  const differing = differing_parameters.map(
    (name) => `  ${caution('!')} parameter ${name}: Heat has another value than the one given, and Heat's is kept`,
  );
  return paragraphs([done, ...differing, ...leftBehind].join('\n'), !!drift?.length && renderDrift(stack_name, drift));
}

async function chosenStacks(context: Context, name: string | undefined): Promise<HeatStack[]> {
  const [stacks, cloud] = [await context.stacks(), await context.cloud()];
  const inHeat = await heatStacks(cloud);
  if (name !== undefined) {
    const found = inHeat.filter(({ id, stack_name }) => name === id || name === stack_name);
    if (found.length === 0) throw new Refusal('stack-not-found', `Heat has no stack ${name} in this project.`);
    return found;
  }
  const here = (await stacks.list()).filter(({ stack_status }) => stack_status !== 'ADOPT_IN_PROGRESS');
  const names = new Set(here.map(({ stack_name }) => stack_name));
  for (const { stack_name } of inHeat) if (names.has(stack_name)) context.say(`${strong(stack_name)} is here already.`);
  return inHeat.filter(({ stack_name }) => !names.has(stack_name));
}

export async function importStacks(
  context: Context,
  name: string | undefined,
  options: ImportOptions,
): Promise<number> {
  if ((name === undefined) !== (options.all === true)) throw new UsageError('Name one stack, or give --all.');
  const given = await readHiddenValues(context, options);
  const [stacks, cloud, types] = [await context.stacks(), await context.cloud(), await knownTypes(context)];
  const imported: Imported[] = [];
  let status: number = EXIT.done;
  for (const stack of await chosenStacks(context, name)) {
    const importer: Importer = {
      stacks,
      cloud,
      types,
      dryRun: options.dryRun,
      hidden: { ...given, ask: (key) => askSecret(context.io, `Hidden parameter ${key} of ${stack.stack_name}: `) },
      onSource(source) {
        context.texts = textsOf(source);
      },
    };
    try {
      imported.push(await importStack(importer, stack));
    } catch (error) {
      if (!options.all || context.signal.aborted) throw error;
      context.say(`${strong(stack.stack_name)} was not imported:`);
      status = Math.max(status, reportError(context, error));
    }
  }
  await context.report(options, options.all ? imported : imported[0], () => imported.map(render).join('\n'));
  if (imported.length > 0) context.say(`\n${HOW_TO_RELEASE_FROM_HEAT}`);
  return status;
}
