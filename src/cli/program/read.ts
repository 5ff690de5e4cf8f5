import { format, option, type Program, repeatable, wholeNumber } from './program.ts';

export function declareReading(program: Program): void {
  const commands = () => import('../commands/read.ts');
  const nestedDepth = () => wholeNumber('-n, --nested-depth <levels>', 'include nested stacks, this many levels down');
  program.section('Look at stacks');
  program.add({
    usage: 'list',
    summary: "List the project's stacks",
    options: [
      option('--deleted', 'include deleted stacks'),
      option('--nested', 'include nested stacks'),
      option('--tags <a,b>', 'only stacks that have all these tags'),
      format(),
    ],
    examples: ['list', 'list --tags production -f json'],
    load: async () => (await commands()).list,
  });
  program.add({
    usage: 'show <name> [resource]',
    summary: 'Show a stack, or one of its resources',
    details: 'A resource in a nested stack is named by its path: workers/0/server.',
    options: [
      repeatable('--with-attr <name>', 'also read this attribute of the resource, even if it is secret'),
      format(),
    ],
    examples: ['show web', 'show web server -f json'],
    load: async () => (await commands()).show,
  });
  program.add({
    usage: 'resources <name>',
    summary: "List a stack's resources",
    options: [nestedDepth(), format()],
    examples: ['resources web', 'resources web --nested-depth 3 -f json'],
    load: async () => (await commands()).resources,
  });
  program.add({
    usage: 'events <name>',
    summary: "List a stack's events, oldest first",
    options: [
      nestedDepth(),
      repeatable('--resource <name>', 'only events of this resource'),
      wholeNumber('--last <number>', 'only the latest events', 1),
      option('--follow', 'keep printing until the operation ends; JSON is then one event per line'),
      format(),
    ],
    examples: ['events web --last 20', 'events web --follow --nested-depth 3'],
    load: async () => (await commands()).events,
  });
  program.add({
    usage: 'outputs <name> [key]',
    summary: "Show a stack's outputs, or the bare value of one",
    options: [format()],
    examples: ['outputs web -f json', 'outputs web private_key > web.pem'],
    load: async () => (await commands()).outputs,
  });
  program.add({
    usage: 'history <name>',
    summary: "List a stack's revisions, oldest first, or compare two",
    options: [option('--diff <revisions...>', 'compare the sources of two revisions'), format()],
    examples: ['history web', 'history web --diff 3 5'],
    load: async () => (await import('../commands/history.ts')).history,
  });
  program.add({
    usage: 'template <name>',
    summary: "Print a stack's stored template, with hidden values masked",
    details: 'JSON output also has its other files and its environment.',
    options: [
      wholeNumber('--revision <number>', 'a revision that "history" lists (default: the latest)', 1),
      option('--file <name>', 'print this nested template or other file instead').conflicts('environment'),
      option('--environment', 'print its merged environment and parameters instead'),
      format(),
    ],
    examples: ['template web', 'template web --revision 3 --environment'],
    load: async () => (await import('../commands/history.ts')).template,
  });
  program.add({
    usage: 'why <name>',
    summary: 'Say what a stack is waiting for, or why it failed',
    options: [format()],
    examples: ['why web'],
    load: async () => (await commands()).why,
  });
}
