import { existsSync } from 'node:fs';
import type { Command, Option } from 'commander';
import type { Context } from '../context.ts';
import { UsageError } from '../exit.ts';

const SHELLS = new Map([
  [
    'bash',
    `_brazier() {
  local words current prefix
  read -ra words <<<"\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
  current=\${words[\${#words[@]}-1]}
  # Bash splits words at colons, and replaces only the last part of OS::Nova::.
  prefix=\${current%"\${current##*:}"}
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("\${word#"$prefix"}"); done < <(brazier complete -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _brazier brazier`,
  ],
  [
    'zsh',
    `#compdef brazier
_brazier() {
  local -a found
  found=(\${(f)"$(brazier complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _brazier ]]; then _brazier "$@"; else compdef _brazier brazier; fi`,
  ],
  [
    'fish',
    `function __brazier_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l found (brazier complete -- $words[2..] "$current" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$current"; end
end
complete -c brazier -f -a '(__brazier_complete)'`,
  ],
]);

export async function completion(context: Context, shell: string): Promise<void> {
  const script = SHELLS.get(shell);
  if (!script)
    throw new UsageError(`There is completion for ${[...SHELLS.keys()].join(', ')}, but not for "${shell}".`);
  context.print(script);
}

/** What the words before the cursor have selected. */
interface Position {
  readonly command: Command;
  readonly options: readonly Option[];
  /** How many arguments the command has so far. */
  readonly given: number;
  /** The option whose value comes next. */
  readonly awaiting?: Option;
}

function positionAfter(root: Command, words: readonly string[]): Position {
  let [command, options, given] = [root, root.options, 0];
  let awaiting: Option | undefined;
  for (const word of words) {
    const subcommand = command.commands.find((one) => one.name() === word);
    if (awaiting) awaiting = undefined;
    else if (word.startsWith('-'))
      awaiting = options.find((one) => one.required && [one.long, one.short].includes(word));
    else if (subcommand) [command, options] = [subcommand, [...subcommand.options, ...options]];
    else given++;
  }
  return { command, options, given, awaiting };
}

/** Reads only the state, because pressing Tab must not wait for a cloud or a server. */
async function stackNames(context: Context, words: readonly string[]): Promise<string[]> {
  const [{ locateState }, { openStore }] = await Promise.all([
    import('../../app/state-location.ts'),
    import('../../app/state.ts'),
  ]);
  const flag = (name: string): string | undefined =>
    words.includes(name) ? words[words.indexOf(name) + 1] : undefined;
  if (flag('--server') || (context.settings.server && !flag('--state'))) return [];
  const state = locateState({ ...context.settings, state: flag('--state'), keyFile: flag('--key-file') });
  if (!state.location.includes('://') && !existsSync(state.location)) return [];
  const store = await openStore({ ...state, patienceMilliseconds: 0 });
  const stacks = await store
    .listStacks({ sort: ['name'], direction: 'asc', includeDamaged: true })
    .finally(() => store.close());
  return [...new Set(stacks.map(({ name }) => name))];
}

async function candidates(
  context: Context,
  root: Command,
  before: readonly string[],
  word: string,
): Promise<readonly string[]> {
  const { command, options, given, awaiting } = positionAfter(root, before);
  if (awaiting) return awaiting.long === '--os-cloud' ? ['sandbox'] : (awaiting.argChoices ?? []);
  if (word.startsWith('-')) return [...options.flatMap(({ long }) => long ?? []), '--help'];
  if (command.commands.length > 0)
    return command
      .createHelp()
      .visibleCommands(command)
      .map((one) => one.name());
  switch (command.registeredArguments[given]?.name()) {
    case 'name':
      return stackNames(context, before);
    case 'shell':
      return [...SHELLS.keys()];
    case 'type':
      return (await (await import('./types.ts')).knownTypes(context)).names();
    default:
      return [];
  }
}

/** The hidden command that the completion scripts call. With no candidates, the shell offers files. */
export function complete(root: Command) {
  return async (context: Context, words: readonly string[]): Promise<void> => {
    const word = words.at(-1) ?? '';
    const found = (await candidates(context, root, words.slice(0, -1), word)).filter((one) => one.startsWith(word));
    if (found.length > 0) context.print(found.join('\n'));
  };
}
