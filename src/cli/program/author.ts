import { filesRootOption, inputOptions, templateOption } from './change.ts';
import { format, option, type Program } from './program.ts';

export function declareAuthoring(program: Program): void {
  program.section('Write templates');
  program.add({
    usage: 'init [file]',
    summary: 'Write a starter template (default: stack.yaml)',
    examples: ['init', 'init web.yaml'],
    load: async () => (await import('../commands/init.ts')).init,
  });
  program.add({
    usage: 'validate <files...>',
    summary: 'Check templates, with no cloud and no parameter values',
    details: 'Every problem is reported in one run, through nested files.',
    options: [
      ...inputOptions(),
      option('--strict', 'fail on warnings too'),
      format('table', 'json', 'github', 'sarif'),
    ],
    examples: ['validate stack.yaml', 'validate templates/*.yaml -e production.yaml -f json'],
    load: async () => (await import('../commands/validate.ts')).validateFiles,
  });
  program.add({
    usage: 'test [paths...]',
    summary: 'Run *.test.yaml files on a fresh sandbox',
    details: 'Each path is a test, or a folder to search (default: this one). The exit status is 1 if a test fails.',
    options: [option('--junit <file>', 'also write the results as JUnit XML'), filesRootOption(), format()],
    examples: ['test', 'test stack.test.yaml', 'test tests --junit report.xml --files-root .'],
    load: async () => (await import('../commands/test.ts')).test,
  });
  program.add({
    usage: 'graph [name]',
    summary: "Draw a stack's or a template's dependencies",
    options: [templateOption(), ...inputOptions(), format('mermaid', 'dot', 'json')],
    examples: ['graph -t stack.yaml', 'graph web -f dot | dot -Tsvg > web.svg'],
    load: async () => (await import('../commands/graph.ts')).graph,
  });
  program.add({
    usage: 'types [type]',
    summary: 'List the resource types, or describe one',
    options: [format()],
    examples: ['types', 'types OS::Nova::Server'],
    load: async () => (await import('../commands/types.ts')).types,
  });
  program.add({
    usage: 'schema',
    summary: 'Print a JSON Schema with which editors complete templates',
    options: [format('json')],
    examples: ['schema > hot.schema.json'],
    load: async () => (await import('../commands/types.ts')).schema,
  });
}
