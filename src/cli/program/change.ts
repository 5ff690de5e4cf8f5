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

function reorganiseOptions(): Option[] {
  return [
    repeatable('--move <old=new>', 'keep an object under a new path; OLD may be STACK:PATH in another stack'),
    option('--detect-moves', 'also make the moves that the plan is certain of'),
    repeatable('--import <path=id>', 'take an existing object into the stack'),
    repeatable('--target <path>', 'change only this resource and what it needs'),
  ];
}

const retainOption = (): Option =>
  repeatable('--retain <path>', 'leave this resource in the cloud, with what it needs');

const timeoutOption = (): Option =>
  wholeNumber('--timeout <minutes>', 'fail if it takes longer (default: as before, else 60)', 1);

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
    timeoutOption(),
    option('--rollback', 'roll back if it fails'),
    option('--no-rollback', 'leave it as it is if it fails (default: as before, else this)'),
    option('--tags <a,b>', "the stack's tags"),
  ];
}

export function declareChanges(program: Program): void {
  const commands = () => import('../commands/change.ts');
  const inputs = (): Option[] => [...sourceOptions(), ...runOptions(), refreshOption(), ...reorganiseOptions()];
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
      'up web -t stack.yaml --move db_data=database/data',
      'up web --plan web.plan',
    ],
    load: async () => (await commands()).up,
  });
  program.add({
    usage: 'plan <name>',
    summary: 'Show what "up" will and may do, changing nothing',
    options: [
      ...inputs(),
      excluding(
        option('--destroy', 'plan "down" instead'),
        inputs().filter(({ long }) => long !== '--timeout'),
      ),
      retainOption(),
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
    options: [
      retainOption(),
      timeoutOption(),
      savedPlanOption([retainOption(), timeoutOption()]),
      ...operationFlags(),
      yes(),
      format(),
    ],
    examples: ['down web', 'down web --yes', 'down web --retain database/data'],
    load: async () => (await commands()).down,
  });
  program.add({
    usage: 'rollback <name>',
    summary: 'Go back to the last source that was applied in full, or to an earlier revision',
    details: 'Moves are reversed, and imported objects are left in the cloud.',
    options: [
      wholeNumber('--to <revision>', 'a revision that "history" lists', 1),
      ...operationFlags(),
      yes(),
      format(),
    ],
    examples: ['rollback web', 'rollback web --to 3'],
    load: async () => (await commands()).rollback,
  });
  program.add({
    usage: 'forget <name> <resources...>',
    summary: 'Drop resources from a stack, and leave their objects in the cloud',
    details: 'Remove them from the template too, or the next "up" creates new ones.',
    options: [...operationFlags(), yes(), format()],
    examples: ['forget web database/data'],
    load: async () => (await commands()).forget,
  });
  for (const isProtected of [true, false]) {
    const name = isProtected ? 'protect' : 'unprotect';
    program.add({
      usage: `${name} <name> [resources...]`,
      summary: isProtected
        ? 'Refuse whatever would delete, replace or wipe resources'
        : 'End the protection of resources',
      details: 'A resource is named by its path. By default it is the whole stack.',
      options: [messageOption()],
      examples: [`${name} web`, `${name} web database/data`],
      load: async () => (await import('../commands/protect.ts')).setProtection(isProtected),
    });
  }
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
