import { expect, test } from 'vitest';
import { validate } from '../../src/app/validate.ts';
import { type Diagnostic, isError } from '../../src/template/diagnostics/diagnostic.ts';
import { ENTRIES, type Entry, gather, listedIn } from './corpus.ts';

const CODES: Record<string, string> = {
  circular_dependency: 'dependency-cycle',
  missing_file: 'missing-file',
  unknown_resource_type: 'unknown-type',
  unknown_property: 'unknown-property',
};

/** Faults that Heat's validation passes over. Heat 19 meets each of them when it creates the stack. */
const REAL_FAULTS: Record<string, string> = {
  'WordPress_Single_Instance_With_Neutron.template': 'The Parameter (IPAddress) was not provided',
  'example-chef-template.yaml': 'is not a map',
  'autoscaling_using_mistral.yaml': 'NovaNetwork::Server',
};

const isNotBuilt = ({ code }: Diagnostic): boolean => code === 'unsupported-type';

async function errorsOf(entry: Entry): Promise<Diagnostic[]> {
  const { value: source, diagnostics } = await gather(entry);
  return [...diagnostics, ...(source ? (await validate(source)).diagnostics : [])].filter(isError);
}

const isSound = ({ valid, cause }: Entry): boolean => valid || cause === 'parameter_value_needed';

test.each(ENTRIES.filter(isSound).map((entry) => [entry.path, entry] as const))('%s is sound', async (_, entry) => {
  const faults = (await errorsOf(entry)).filter((error) => !isNotBuilt(error)).map(({ message }) => message);
  const known = listedIn(REAL_FAULTS, entry);
  expect(faults).toEqual(known ? [expect.stringContaining(known)] : []);
});

test.each(ENTRIES.filter((entry) => !isSound(entry)).map((entry) => [entry.path, entry] as const))(
  '%s is refused for the same cause',
  async (_, entry) => {
    const message = expect.stringContaining(entry.culprit ?? '');
    expect(await errorsOf(entry)).toContainEqual(expect.objectContaining({ code: CODES[entry.cause ?? ''], message }));
  },
);
