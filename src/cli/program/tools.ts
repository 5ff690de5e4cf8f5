import { format, option, type Program, wholeNumber } from './program.ts';

function declareState(state: Program): void {
  const commands = () => import('../commands/state.ts');
  state.add({
    usage: 'verify',
    summary: 'Read every record of the state, and name those that are damaged',
    details: 'Exits with 1 if any is. Nothing is changed, and the state may be in use.',
    options: [format()],
    examples: ['state verify', 'state verify --state monday.db --key-file saved.key'],
    load: async () => (await commands()).verify,
  });
  state.add({
    usage: 'backup <file>',
    summary: 'Copy one instant of the state into a new file, even while it is in use',
    details: 'The backup stays encrypted and does not hold the key: keep the key too, somewhere else.',
    options: [format()],
    examples: ['state backup monday.db'],
    load: async () => (await commands()).copy,
  });
  state.add({
    usage: 'restore <file>',
    summary: 'Fill an empty state from a backup',
    examples: ['state restore monday.db --state new.db --key-file saved.key'],
    options: [format()],
    load: async () => (await commands()).restore,
  });
  state.add({
    usage: 'copy <destination>',
    summary: 'Copy the state into an empty one, such as from SQLite into PostgreSQL',
    details: 'Stop whatever uses the state first: later changes are not copied.',
    options: [format()],
    examples: ['state copy postgres://brazier@db.example.com/brazier'],
    load: async () => (await commands()).copy,
  });
  state.add({
    usage: 'rotate-key',
    summary: 'Encrypt the state with a new key',
    details: 'The new key goes first in the key file. The old ones stay, for backups and for running workers.',
    options: [option('--no-new-key', 'only re-encrypt, with the key that is first already'), format()],
    examples: ['state rotate-key', 'state rotate-key --no-new-key'],
    load: async () => (await commands()).rotate,
  });
  state.add({
    usage: 'purge',
    summary: 'Remove the records of deleted stacks, and old events',
    options: [
      wholeNumber('--deleted <days>', 'remove stacks deleted at least this long ago').default(30),
      wholeNumber('--events <days>', 'also remove events this old, of any stack'),
      format(),
    ],
    examples: ['state purge', 'state purge --deleted 0 --events 90'],
    load: async () => (await commands()).purge,
  });
}

export function declareTools(program: Program): void {
  const completion = () => import('../commands/completion.ts');
  const sandbox = program.add({
    usage: 'sandbox',
    summary: 'Serve the built-in cloud to other OpenStack clients',
    details: 'It prints a clouds.yaml, and holds the same objects that --os-cloud sandbox sees.',
    options: [
      option('--listen <host:port>', 'where to listen; port 0 takes a free one').default('127.0.0.1:8800'),
      option('--fresh', 'start empty, and keep nothing'),
      format('yaml', 'json'),
    ],
    examples: ['sandbox > clouds.yaml', 'sandbox --fresh --listen 127.0.0.1:0 --faults faults.yaml'],
    isServer: true,
    load: async () => (await import('../commands/sandbox.ts')).sandbox,
  });
  sandbox.add({
    usage: 'capture',
    summary: 'Write settings that make the sandbox look like a real cloud',
    details: 'It only reads. Give the file to --faults, or as "cloud" in a test.',
    options: [option('-o, --output-file <file>', 'write to this file instead of stdout')],
    examples: ['sandbox capture --os-cloud production -o production-like.yaml'],
    load: async () => (await import('../commands/sandbox.ts')).capture,
  });
  program.add({
    usage: 'doctor',
    summary: 'Check what Brazier can do on a cloud',
    details:
      'It checks sign-in, endpoints, microversions, extensions, quotas and the clock, and says which resource types ' +
      'and guarantees the cloud supports. Nothing is changed. Exits with 1 if it finds a problem.',
    options: [format()],
    examples: ['doctor --os-cloud mycloud', 'doctor -f json'],
    load: async () => (await import('../commands/doctor.ts')).doctor,
  });
  declareState(program.group('state', 'Back up, restore, copy, re-encrypt and purge the state'));
  program.add({
    usage: 'completion <shell>',
    summary: 'Print the completion script for bash, zsh or fish',
    examples: [
      'completion bash > ~/.local/share/bash-completion/completions/brazier',
      'completion zsh > "$fpath[1]/_brazier"',
      'completion fish > ~/.config/fish/completions/brazier.fish',
    ],
    load: async () => (await completion()).completion,
  });
  program.add({
    usage: 'complete [words...]',
    summary: 'List what may complete the last word',
    examples: ['complete -- up --'],
    hidden: true,
    load: async () => (await completion()).complete(program.command),
  });
}
