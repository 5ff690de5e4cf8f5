import { inputOptions, operationFlags, runOptions, templateOption } from './change.ts';
import { format, option, type Program, repeatable, yes } from './program.ts';

const HOOKS = ['pre-create', 'post-create', 'pre-update', 'post-update', 'pre-delete', 'post-delete'] as const;

const VERBS = {
  suspend: "Suspend a stack's resources",
  resume: 'Resume a suspended stack',
  check: 'Check that each resource exists and is healthy',
} as const;

function declareControls(program: Program): void {
  const commands = () => import('../commands/operate.ts');
  program.add({
    usage: 'continue <name>',
    summary: 'Carry on an interrupted operation, or follow a running one',
    options: [format()],
    examples: ['continue web'],
    load: async () => (await commands()).carryOn,
  });
  program.add({
    usage: 'cancel <name>',
    summary: 'Stop the running operation',
    options: [option('--rollback', 'and undo what it has done'), format()],
    examples: ['cancel web', 'cancel web --rollback'],
    load: async () => (await commands()).cancel,
  });
  for (const verb of ['suspend', 'resume', 'check'] as const) {
    program.add({
      usage: `${verb} <name>`,
      summary: VERBS[verb],
      options: [...operationFlags(), format()],
      examples: [`${verb} web`],
      load: async () => (await commands()).perform(verb),
    });
  }
  program.add({
    usage: 'mark-unhealthy <name> <resource> [reason]',
    summary: 'Mark a resource to be replaced by the next "up"',
    options: [option('--reset', 'remove the mark')],
    examples: ['mark-unhealthy web workers/2/server "does not answer"', 'mark-unhealthy web server --reset'],
    load: async () => (await commands()).markUnhealthy,
  });
  program.add({
    usage: 'clear-hook <name> [resources...]',
    summary: 'Resume resources that are paused on a hook',
    details:
      'A resource is named by its path, in which * stands for any text. By default all paused resources are resumed.',
    options: [option('--hook <hook>', 'only this hook').choices(HOOKS)],
    examples: ['clear-hook web server', "clear-hook web 'workers/*/server' --hook pre-update"],
    load: async () => (await commands()).clearHook,
  });
  program.add({
    usage: 'signal <name> <resource>',
    summary: 'Send a signal to a resource',
    options: [
      option('--data <json>', 'the payload').conflicts('dataFile'),
      option('--data-file <file>', 'the payload, read from a file'),
    ],
    examples: ['signal web scale_up', `signal web ready --data '{"status": "SUCCESS"}'`],
    load: async () => (await commands()).signal,
  });
}

function declareSnapshots(snapshot: Program): void {
  const commands = () => import('../commands/snapshot.ts');
  snapshot.add({
    usage: 'create <name> [label]',
    summary: "Record the stack's definition and copy its data",
    options: [...operationFlags(), format()],
    examples: ['snapshot create web before-upgrade'],
    load: async () => (await commands()).create,
  });
  snapshot.add({
    usage: 'list <name>',
    summary: "List a stack's snapshots",
    options: [format()],
    examples: ['snapshot list web'],
    load: async () => (await commands()).list,
  });
  snapshot.add({
    usage: 'restore <name> <snapshot>',
    summary: 'Take the stack back to a snapshot, given by id or label',
    options: [...operationFlags(), yes(), format()],
    examples: ['snapshot restore web before-upgrade'],
    load: async () => (await commands()).restore,
  });
  snapshot.add({
    usage: 'delete <name> <snapshot>',
    summary: 'Delete a snapshot and its copies',
    options: [yes()],
    examples: ['snapshot delete web before-upgrade'],
    load: async () => (await commands()).remove,
  });
}

export function declareOperations(program: Program): void {
  const commands = () => import('../commands/adopt.ts');
  program.section('Operate');
  declareControls(program);
  declareSnapshots(program.group('snapshot', 'Create, list, restore and delete snapshots'));
  program.add({
    usage: 'abandon <name>',
    summary: 'Forget a stack but leave its resources, and print what "adopt" needs',
    details: 'The data holds secrets, such as generated passwords.',
    options: [
      option('-o, --output-file <file>', 'write the data to a new private file instead'),
      ...operationFlags(),
      yes(),
      format('json'),
    ],
    examples: ['abandon web --output-file web.json'],
    load: async () => (await commands()).abandon,
  });
  program.add({
    usage: 'adopt <name>',
    summary: 'Make a stack of the resources that Brazier or Heat abandoned',
    options: [
      option('--adopt-file <file>', 'the file that "abandon" wrote').makeOptionMandatory(),
      templateOption(),
      ...inputOptions(),
      ...runOptions(),
      ...operationFlags(),
      format(),
    ],
    examples: ['adopt web --adopt-file web.json'],
    load: async () => (await commands()).adopt,
  });
  program.add({
    usage: 'import [name]',
    summary: "Take over a live stack from the cloud's Heat",
    details: 'It only reads from Heat and the cloud. It asks for hidden parameters that Heat does not show.',
    options: [
      option('--all', 'every stack of the project that has not been imported yet'),
      option('--dry-run', 'check and report, but store nothing'),
      repeatable('-e, --environment <file>', 'an environment file to take hidden parameters from'),
      repeatable('--parameter <key=value>', 'the value of a hidden parameter'),
      repeatable('--parameter-env <key=VARIABLE>', 'the same, from an environment variable'),
      format(),
    ],
    examples: ['import web --dry-run', 'import web -e production.yaml', 'import --all'],
    load: async () => (await import('../commands/import.ts')).importStacks,
  });
}
