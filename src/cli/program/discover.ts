import { inputOptions, operationFlags, runOptions, templateOption } from './change.ts';
import { format, option, type Program, repeatable } from './program.ts';

export function declareDiscovery(program: Program): void {
  program.section('Start from what is in the cloud');
  program.add({
    usage: 'generate',
    summary: "Write a template for the project's objects, and the imports that take them over",
    details: 'It only reads. It leaves out what stacks own and what the cloud made itself, and lists what it skipped.',
    options: [
      option('-o, --output <folder>', 'where to write stack.yaml and imports.yaml').makeOptionMandatory(),
      repeatable('--tag <tag>', 'only objects with this tag, and their parts'),
      repeatable('--name <pattern>', 'only objects with this name, and their parts; * stands for any text'),
      repeatable('--from <id>', 'only this object, what uses it, and all that those need'),
      format(),
    ],
    examples: ['generate -o shop', "generate -o web --name 'web-*'", 'generate -o prod --tag production'],
    load: async () => (await import('../commands/generate.ts')).generate,
  });
  program.add({
    usage: 'recover <name>',
    summary: 'Rebuild a stack whose state is lost, from its objects in the cloud',
    details:
      'Give the template and parameters that the stack last had. It shows each match with its evidence and asks, and never chooses between two candidates.',
    options: [
      templateOption().makeOptionMandatory(),
      ...inputOptions(),
      repeatable('--import <path=id>', 'the object of a resource that is not found, or not certain'),
      repeatable('--create <path>', 'give this resource a new object, whatever is found for it'),
      option('--match-names', 'match objects without a label by name, although others of the stack have labels'),
      option('--dry-run', 'only show the matches'),
      ...runOptions(),
      ...operationFlags(),
      option('-y, --yes', 'accept the matches without being asked'),
      format(),
    ],
    examples: ['recover web -t stack.yaml -e production.yaml', 'recover web -t stack.yaml --dry-run -f json'],
    load: async () => (await import('../commands/recover.ts')).recover,
  });
}
