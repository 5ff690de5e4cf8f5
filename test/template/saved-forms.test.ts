import { expect, test } from 'vitest';
import { collectSource } from '../../src/app/source-loader/collect-source.ts';
import { validate } from '../../src/app/validate.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { toPlain } from '../../src/template/value/plain.ts';
import { HEAD } from './evaluate.ts';

const FILES: Record<string, string> = {
  '/main.yaml': `${HEAD}parameters:\n  name:\n    type: string\nresources:\n  inner:\n    type: My::Inner\n    properties:\n      text: {get_param: name}\n`,
  '/env.yaml': 'parameters:\n  name: Zoë\nresource_registry:\n  My::Inner: inner.yaml\n',
  '/inner.yaml': `${HEAD}parameters:\n  text:\n    type: string\nresources:\n  held:\n    type: OS::Heat::Value\n    properties:\n      value:\n        - {get_param: text}\n        - |\n          größe\n          2\n`,
};

type Save = (text: string) => string | Buffer;

async function read(save: Save, only?: string) {
  const { value: source, diagnostics: unread } = await collectSource({
    template: 'main.yaml',
    environments: ['env.yaml'],
    cwd: '/',
    limits: DEFAULT_LIMITS,
    read: async ({ pathname }) => Buffer.from((only && only !== pathname ? String : save)(FILES[pathname] as string)),
  });
  const { diagnostics = [], changes = [], bound } = source ? await validate(source) : {};
  const name = bound?.parameters.get('name');
  return {
    told: [...unread, ...diagnostics].map(({ message, help }) => `${message} ${help}`).join('\n'),
    values: [name && toPlain(name), changes.at(-1)?.properties?.value],
  };
}

test.each<[string, Save]>([
  ['a byte order mark', (text) => `\ufeff${text}`],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['CR', (text) => text.replaceAll('\n', '\r')],
  ['UTF-16 with CRLF', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['big-endian UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ['trailing blanks', (text) => text.replace(/(:.*)\n/g, '$1 \t\n')],
  ['document markers', (text) => `---\n${text}...\n`],
])('files with %s read the same', async (_, save) => {
  expect(await read(save)).toEqual({ told: '', values: ['Zoë', ['Zoë', 'größe\n2\n']] });
});

test.each<[string, Save]>([
  ['tab', (text) => text.replace(/^ {2}/gm, '\t')],
  ['save it as UTF-8', (text) => Buffer.from(`# é\n${text}`, 'latin1')],
  ['UTF-16', (text) => Buffer.from(text, 'utf16le').swap16()],
  ['UTF-32', (text) => Buffer.from(Uint32Array.from(`\ufeff${text}`, (each) => each.charCodeAt(0)).buffer)],
  ['non-breaking', (text) => text.replace(/(type|name): (?=\w)/, '$1:\u00a0')],
  ['non-breaking', (text) => text.replace(/^ {2}(?=\w)/gm, '\u00a0\u00a0')],
  ['code fence', (text) => `\`\`\`yaml\n${text}\`\`\`\n`],
  ['merge conflict', (text) => text.replace('parameters:', '<<<<<<< HEAD\nparameters:')],
])('a damaged file is refused with its cause: %s', async (cause, save) => {
  for (const file of Object.keys(FILES)) expect((await read(save, file)).told, file).toContain(cause);
});
