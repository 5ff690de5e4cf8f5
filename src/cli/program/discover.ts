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
}
