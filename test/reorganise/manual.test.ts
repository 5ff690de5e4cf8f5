import { readFileSync } from 'node:fs';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { Terminal } from '../cli/terminal.ts';

const page = readFileSync(new URL('../../docs/reorganising.md', import.meta.url), 'utf8');

// A `yaml` block that begins with a file's name is that file. In a `console` block, each command is followed by lines
// that it prints. A command must succeed unless it prints an error.
test('the examples in the manual run, and print what it shows', async () => {
  using terminal = new Terminal();
  const variables = new Map<string, string>();
  const expand = (text: string) => text.replace(/\$([A-Z]+)/g, (_, name) => variables.get(name) ?? name);
  const spaced = (text: string) => text.replace(/\s+/g, ' ').trim();
  let commands = 0;

  for (const [, language, body = ''] of page.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    const file = language === 'yaml' && /^# (\S+\.yaml)\n/.exec(body)?.[1];
    if (file) terminal.write(file, expand(body));
    if (language !== 'console') continue;
    for (const example of body.split(/^\$ /m).slice(1)) {
      const [line = '', ...shown] = expand(example).trimEnd().split('\n');
      const [, variable, command = line] = /^(\w+)=\$\((.*)\)$/.exec(line) ?? [];
      const { status, stdout, stderr } = await terminal.run(split(command).slice(1));
      commands++;
      expect(status, `${line}\n${stderr}`).toBe(shown.some((text) => text.startsWith('error')) ? 2 : 0);
      for (const part of shown.flatMap((text) => text.split('…')))
        expect(spaced(stderr + stdout), line).toContain(spaced(part));
      if (variable) variables.set(variable, stdout.trim());
    }
  }
  expect(commands).toBeGreaterThan(15);
});
