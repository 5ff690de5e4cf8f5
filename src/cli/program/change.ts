import type { Option } from 'commander';
import { format, option, type Program, repeatable, wholeNumber, yes } from './program.ts';

export const filesRootOption = (): Option =>
  option('--files-root <dir>', 'templates may read only files inside this folder, and no URLs');

export function inputOptions(): Option[] {
  return [
    repeatable('-e, --environment <file>', 'an environment file or URL; later ones win'),
    repeatable('--parameter <key=value>', "a parameter's value; several may be joined with semicolons"),
    repeatable('--parameter-file <key=file>', "a parameter's value, read from a file"),
    repeatable('--parameter-env <key=variable>', "a parameter's value, read from an environment variable"),
    filesRootOption(),
  ];
}

export const templateOption = (): Option => option('-t, --template <file>', 'the template: a file or a URL');

function sourceOptions(): Option[] {
  return [
    templateOption(),
    ...inputOptions(),
    option('--existing', "keep the stack's template, environments and parameters, except those given"),
  ];
}

const messageOption = (): Option => option('-m, --message <text>', "a note for the stack's history");

/** The flags of every command that begins an operation. */
export function operationFlags(): Option[] {
  const ifBusy = option(
    '--if-busy <choice>',
    'if another operation is running (default: supersede; a terminal asks first)',
  );
  return [ifBusy.choices(['supersede', 'wait', 'fail']), messageOption()];
}

const refreshOption = (): Option => option('--refresh', 'read the live cloud first, and also undo any drift');

/** Makes a flag exclude these others. */
const excluding = (flag: Option, others: readonly Option[]): Option =>
  flag.conflicts(others.map((other) => other.attributeName()));

function savedPlanOption(inputs: readonly Option[]): Option {
  return excluding(option('--plan <file>', 'apply exactly this saved plan, without asking'), [
    ...inputs,
    messageOption(),
  ]);
}

export function runOptions(): Option[] {
  return [
    wholeNumber('--timeout <minutes>', 'fail if it takes longer (default: as before, else 60)', 1),
    option('--rollback', 'roll back if it fails'),
    option('--no-rollback', 'leave it as it is if it fails (default: as before, else this)'),
    option('--tags <a,b>', "the stack's tags"),
  ];
}

export function declareChanges(program: Program): void {
  const commands = () => import('../commands/change.ts');
  const inputs = (): Option[] => [...sourceOptions(), ...runOptions(), refreshOption()];
  program.section('Change a stack');
  program.add({
    usage: 'up <name>',
    summary: 'Create or update a stack, or carry on an interrupted operation',
    details: 'It asks before destroying anything, and destroys no more than was approved.',
    options: [...inputs(), savedPlanOption(inputs()), ...operationFlags(), yes(), format()],
    examples: [
      'up web -t stack.yaml --os-cloud sandbox',
      'up web -t stack.yaml -e production.yaml --parameter image=fedora --rollback --yes',
      'up web --existing --parameter flavor=m1.medium',
      'up web --plan web.plan',
    ],
    load: async () => (await commands()).up,
  });
  program.add({
    usage: 'plan <name>',
    summary: 'Show what "up" will and may do, changing nothing',
    options: [
      ...inputs(),
      excluding(option('--destroy', 'plan "down" instead'), inputs()),
      option('-o, --out <file>', 'save the plan, encrypted, for "up --plan" or "down --plan"'),
      messageOption(),
      option('--properties', 'also show the properties of new resources'),
      option('--detailed-exitcode', 'exit with status 3 if anything would change'),
      format('table', 'json', 'markdown'),
    ],
    examples: [
      'plan web -t stack.yaml --parameter image=fedora',
      'plan web -t stack.yaml -f json',
      'plan web -t stack.yaml -o web.plan',
      'plan web -t stack.yaml -f markdown --detailed-exitcode',
    ],
    load: async () => (await commands()).plan,
  });
  program.add({
    usage: 'down <name>',
    summary: 'Delete a stack and its resources',
    options: [savedPlanOption([]), ...operationFlags(), yes(), format()],
    examples: ['down web', 'down web --yes'],
    load: async () => (await commands()).down,
  });
  program.add({
    usage: 'rollback <name>',
    summary: 'Go back to the last template and parameters that were applied in full',
    options: [...operationFlags(), yes(), format()],
    examples: ['rollback web'],
    load: async () => (await commands()).rollback,
  });
  program.add({
    usage: 'drift <name>',
    summary: 'Compare a stack with the live cloud',
    details: 'The exit status is 3 if they differ. It also says what it could not compare, and notes a stopped server.',
    options: [
      option('--repair', 'bring the cloud back in line with the stack'),
      option('--all', 'in JSON, also list the resources that have not drifted'),
      ...operationFlags(),
      yes(),
      format(),
    ],
    examples: ['drift web', 'drift web --repair'],
    load: async () => (await import('../commands/drift.ts')).drift,
  });
}
