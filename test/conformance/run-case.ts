import type { Json } from '../../src/runtime/json.ts';
import { TemplateError } from '../../src/template/diagnostics/diagnostic.ts';
import { sourceOf, type World } from '../support/world.ts';

/** A line of `data/functions.jsonl`. */
export interface Case {
  readonly id: string;
  readonly template: string;
  readonly parameters?: Record<string, Json>;
  readonly environment?: readonly string[];
  readonly files?: Record<string, string>;
  readonly outputs?: Record<string, Json>;
  readonly error?: true;
  readonly mentions?: readonly string[];
  readonly phase?: 'validate' | 'create' | 'output';
  readonly quirk?: true;
}

export interface Outcome {
  readonly outputs?: Record<string, Json>;
  readonly phase?: Case['phase'];
  readonly message?: string;
}

const NAME = 'teststack';
const AS_THE_API = { only: 'create', failLate: true } as const;

/** Creates the case's stack, reads its outputs and deletes it. */
export async function runCase(world: World, { template, parameters, files, environment = [] }: Case): Promise<Outcome> {
  const environments = environment.map((text, index) => ({ name: `env${index}.yaml`, text }));
  try {
    await (
      await world.stacks.propose(NAME, { ...sourceOf(template, { parameters, files }), environments }, AS_THE_API)
    ).apply();
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return { phase: 'validate', message: error.message };
  }
  const { stack_status, stack_status_reason } = await world.stacks.wait(NAME);
  const outputs = await world.stacks.outputs(NAME);
  await world.down(NAME);
  if (stack_status !== 'CREATE_COMPLETE') return { phase: 'create', message: stack_status_reason };
  const errors = outputs.flatMap(({ output_error }) => output_error ?? []);
  if (errors.length > 0) return { phase: 'output', message: errors.join('; ') };
  return { outputs: Object.fromEntries(outputs.map((one) => [one.output_key, one.output_value.toJSON()])) };
}
