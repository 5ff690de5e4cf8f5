import { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import type { Io } from '../io.ts';
import { displayable } from '../render/text.ts';
import { LIMIT_NAMES } from '../settings.ts';
import { declareAuthoring } from './author.ts';
import { declareChanges } from './change.ts';
import { declareDiscovery } from './discover.ts';
import { declareOperations } from './operate.ts';
import { examplesText, type Invocation, Program, repeatable } from './program.ts';
import { declareReading } from './read.ts';
import { declareServe } from './serve.ts';
import { declareTools } from './tools.ts';

const EXAMPLES = [
  'init stack.yaml',
  'up web -t stack.yaml --os-cloud sandbox',
  'plan web -t stack.yaml --parameter flavor=m1.small --os-cloud sandbox',
  'down web --os-cloud sandbox',
  'up --help',
];

const EXIT_STATUSES =
  '\nExit status: 0 done, 1 the operation failed, 2 bad input, 3 drift or changes found, 130 interrupted.';

function rootCommand({ stdout, stderr }: Io): Command {
  return new Command('brazier')
    .description(manifest.description)
    .version(manifest.version)
    .option('--os-cloud <name>', 'a cloud in clouds.yaml, or "sandbox" for the built-in one [OS_CLOUD]')
    .option('--os-region-name <name>', 'the region [OS_REGION_NAME]')
    .option('--server <url>', 'work through this "brazier serve", with no state or key of your own [BRAZIER_SERVER]')
    .option(
      '--state <file|url>',
      'where stacks are recorded: a file, postgres://… or s3://BUCKET/PREFIX [BRAZIER_STATE]',
    )
    .option('--key-file <file>', 'the key that encrypts the state [BRAZIER_KEY_FILE, or the key in BRAZIER_KEY]')
    .addOption(repeatable('--plugin <module>', 'a file or package of additional resource types [BRAZIER_PLUGINS]'))
    .option(
      '--signal-url <url>',
      'where guests reach this machine; their callbacks are answered while the command runs',
    )
    .option('--signal-listen <host:port>', "where to listen for them (default: the URL's host and port)")
    .option('--faults <file>', 'a script of faults for the sandbox to simulate [BRAZIER_FAULTS]')
    .addOption(repeatable('--limit <name=number>', `change one of ${LIMIT_NAMES.join(', ')} [BRAZIER_LIMITS]`))
    .option('--mask-secrets', 'print secret outputs and attributes as ******, also in JSON')
    .option('--debug', 'show requests to the cloud, with secrets masked')
    .addHelpText('after', `${examplesText(EXAMPLES)}\n${EXIT_STATUSES}`)
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({
      writeOut: (text) => stdout.write(displayable(text, false)),
      writeErr: (text) => stderr.write(displayable(text, false)),
      getOutHelpWidth: () => stdout.columns || 100,
      getErrHelpWidth: () => stderr.columns || 100,
    })
    .exitOverride();
}

/** Throws `CommanderError` once it has printed help, the version or a usage error. */
export function parseCommandLine(args: readonly string[], io: Io): Invocation {
  let chosen: Invocation | undefined;
  const program = new Program(rootCommand(io), (invocation) => {
    chosen = invocation;
  });
  declareChanges(program);
  declareReading(program);
  declareOperations(program);
  declareDiscovery(program);
  declareAuthoring(program);
  declareServe(program);
  declareTools(program);
  program.command.helpCommand('help [command]', 'Show the help of a command');
  program.command.parse(args, { from: 'user' });
  return chosen as Invocation;
}
