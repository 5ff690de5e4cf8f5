import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  type CollectedSource,
  type CollectRequest,
  collectSource,
} from '../../src/app/source-loader/collect-source.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { parseYaml } from '../../src/template/parse/yaml.ts';
import { toPlain } from '../../src/template/value/plain.ts';
import { map } from '../../src/template/value/value.ts';
import { HEAD, places } from './evaluate.ts';

async function gather(
  files: Record<string, string | Buffer>,
  request: Partial<CollectRequest> = {},
): Promise<CollectedSource> {
  const cwd = await mkdtemp(join(tmpdir(), 'brazier-gather-'));
  onTestFinished(() => rm(cwd, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(cwd, name)), { recursive: true });
    await writeFile(join(cwd, name), content);
  }
  return collectSource({ template: 'main.yaml', cwd, limits: DEFAULT_LIMITS, ...request });
}

async function serve(pages: Record<string, string>): Promise<string> {
  const server = createServer(({ url = '' }, reply) => reply.writeHead(url in pages ? 200 : 404).end(pages[url]));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const uses = (type: string): string => `${HEAD}resources:\n  a: {type: "${type}"}\n`;
const reads = (file: string): string => `${HEAD}outputs:\n  a: {value: {get_file: "${file}"}}\n`;

test('names are relative to the file that holds them', async () => {
  const { value, diagnostics } = await gather(
    {
      'main.yaml': `${HEAD}resources:\n  g: {type: OS::Heat::ResourceGroup, properties: {resource_def: {type: lib/db.yaml}}}\n`,
      'lib/db.yaml': reads('set up #1.sh'),
      'lib/set up #1.sh': 'echo é\r\n',
      'env/prod.yaml': 'resource_registry:\n  My::Web: ../lib/web.yaml\n  My::None: OS::Heat::None\n',
      'lib/web.yaml': uses('web.yaml'),
    },
    { environments: ['env/prod.yaml'] },
  );
  expect(diagnostics).toEqual([]);
  expect([...(value?.files.keys() ?? [])]).toEqual(['lib/db.yaml', 'lib/set up #1.sh', 'lib/web.yaml']);
  expect(value?.files.get('lib/set up #1.sh')).toBe('echo é\r\n');
  expect(value?.links?.get('env/prod.yaml')).toEqual(new Map([['../lib/web.yaml', 'lib/web.yaml']]));
});

test('templates come from URLs, and from a registry with a base URL', async () => {
  const url = await serve({
    '/t/main.yaml': uses('../db.yaml'),
    '/db.yaml': reads('x.sh'),
    '/x.sh': 'x',
    '/lib/web.yaml': HEAD,
  });
  const environment = `resource_registry: {base_url: "${url}/lib", My::Web: web.yaml}`;
  const { value, diagnostics } = await gather(
    { 'env.yaml': environment },
    { template: `${url}/t/main.yaml`, environments: ['env.yaml'] },
  );
  expect(diagnostics).toEqual([]);
  expect([...(value?.files.keys() ?? [])]).toEqual([`${url}/db.yaml`, `${url}/x.sh`, `${url}/lib/web.yaml`]);
});

test('neither a remote template nor one given as text can read a local file', async () => {
  const local = new URL(import.meta.url).href;
  const remote = await gather({}, { template: `${await serve({ '/a.yaml': reads(local) })}/a.yaml` });
  expect(remote.diagnostics).toMatchObject([
    { message: expect.stringContaining('a remote file cannot name a local one') },
  ]);
  const given = await gather({ 'db.yaml': HEAD }, { template: { name: 'template', text: uses('db.yaml') } });
  expect([remote.value?.files.size, given.value?.files.size]).toEqual([0, 0]);
});

test('each file that cannot be read is reported where it is named', async () => {
  const url = await serve({});
  const main = `${uses('absent.yaml')}  b: {type: "${url}/b.yaml"}\n  c: {type: big.yaml}\n  d: {type: latin.yaml}\n`;
  const files = {
    'main.yaml': main,
    'big.yaml': '#'.repeat(501),
    'latin.yaml': Buffer.from(`${HEAD}description: é`, 'latin1'),
  };
  const { diagnostics } = await gather(files, { limits: { ...DEFAULT_LIMITS, fileBytes: 500 } });
  expect(places(diagnostics)).toEqual([
    '3:13 missing-file',
    '4:13 missing-file',
    '5:13 limit-exceeded',
    '6:13 bad-encoding',
  ]);
  expect(diagnostics.map(({ message }) => message).join()).toMatch(/no such file.*404.*fileBytes.*line 2.*Latin-1/);
});

test('a binary file is passed on in base64', async () => {
  const { value, diagnostics } = await gather({ 'main.yaml': reads('logo'), logo: Buffer.from([0xff, 0, 1]) });
  expect([value?.files.get('logo'), diagnostics[0]?.severity]).toEqual(['/wAB\n', 'warning']);
});

test('parameters come from arguments and from files beside the template', async () => {
  const request = { template: 'app/main.yaml', parameters: ['a=1;b=x=y;a=2'], parameterFiles: ['key=id.pub'] };
  const files = { 'app/main.yaml': HEAD, 'app/id.pub': 'ssh\n' };
  expect(toPlain(map((await gather(files, request)).value?.parameters))).toEqual({
    a: ['1', '2'],
    b: 'x=y',
    key: 'ssh\n',
  });
  const malformed = await gather(files, { ...request, parameters: ['password=one;hunter2'] });
  expect(malformed).toMatchObject({
    value: undefined,
    diagnostics: [{ message: expect.not.stringContaining('hunter2') }],
  });
});

const CLEAN = `${HEAD}description: |\n  Café\n  crème\n`;

test.each([
  ['UTF-8 with a mark', Buffer.from(`\ufeff${CLEAN}`)],
  ['CRLF', Buffer.from(CLEAN.replaceAll('\n', '\r\n'))],
  ['CR', Buffer.from(CLEAN.replaceAll('\n', '\r'))],
  ['UTF-16LE', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
  ['blanks at line ends', Buffer.from(CLEAN.replace('16\n', '16 \t\n\t\n').replace('|', '|  '))],
])('a template saved with %s reads like a clean one', async (_, bytes) => {
  const { value } = await gather({ 'main.yaml': bytes });
  const document = value && toPlain(parseYaml(value.template, DEFAULT_LIMITS).value);
  expect(document).toEqual({ heat_template_version: '2021-04-16', description: 'Café\ncrème\n' });
});

test('a template that a parameter names is read too', async () => {
  const group = (name: string): string => `{resource_def: {type: {get_param: ${name}}}}`;
  const text = `parameters: {a: {default: usual.yaml}, b: {default: unused.yaml}, c: {}}
resources: {a: ${group('a')}, b: ${group('b')}, c: ${group('c')}}`;
  const read = async (url: URL) => Buffer.from(url.pathname === '/main.yaml' ? text : '{}');
  const { value } = await collectSource({
    template: 'main.yaml',
    cwd: '/',
    read,
    limits: DEFAULT_LIMITS,
    parameters: ['b=given.yaml'],
    environments: [{ name: 'env', text: 'parameters: {c: inherited.yaml}' }],
  });
  expect([...(value?.files.keys() ?? [])]).toEqual(['usual.yaml', 'given.yaml', 'inherited.yaml']);
});
