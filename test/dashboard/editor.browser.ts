import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import { loadSource } from '../../src/app/source-loader/load-source.ts';
import { type Client, hot, testResource } from '../api/server.ts';
import { Terminal } from '../cli/terminal.ts';
import { applyDraft, enterToken, field, follow, launch, openSite, press, textOf, upload, visitAs } from './browser.ts';

// The editor must never lose or change what the user gave it.

const browser = await launch();
const site = await openSite();
afterAll(async () => {
  await browser.close();
  await site.close();
});

const HEAD = 'heat_template_version: 2021-04-16\n';
const APP = {
  'app/main.yaml': `# brazier up -t main.yaml -e env.yaml
${HEAD}parameters: {size: {type: number, default: 1}}
resources: {node: {type: parts/node.yaml}}
outputs: {size: {value: {get_param: size}}, script: {value: {get_attr: [node, script]}}}
`,
  'app/parts/node.yaml': `${HEAD}description: A part of main.yaml\noutputs: {script: {value: {get_file: boot up.sh}}}\n`,
  'app/parts/boot up.sh': 'echo one\r\n',
  'app/env.yaml': 'parameters: {size: 2}\n',
};

/** A template whose outputs repeat its parameters. */
const echoing = (parameters: Record<string, object>) =>
  hot({
    parameters,
    outputs: Object.fromEntries(Object.keys(parameters).map((name) => [name, { value: { get_param: name } }])),
  });

async function outputsOf(page: Page, client: Client = site.demo) {
  const id = /stacks\/([^/]+)/.exec(page.url())?.[1];
  const { stack_name } = (await client.get(`stacks?id=${id}`)).stacks[0];
  const { outputs } = (await client.get(`stacks/${stack_name}/${id}`)).stack;
  return Object.fromEntries(outputs.map(({ output_key, output_value }) => [output_key, output_value]));
}

async function newStack(name: string) {
  const tab = await visitAs(browser, site);
  await follow(tab.page, 'New stack');
  await field(tab.page, 'Name').fill(name);
  return tab;
}

async function update(stack: string) {
  const tab = await visitAs(browser, site, stack);
  await follow(tab.page, 'Update');
  return tab;
}

const tabsOf = (page: Page) => () => page.locator('.files .tabs button').allInnerTexts();

test("a folder's environment is offered, and an edited one replaces it in an update", async () => {
  using home = new Terminal(APP);
  await using tab = await newStack('folder');
  const { page } = tab;
  await page.getByLabel('Add a folder').setInputFiles(join(home.folder, 'app'));
  await page.getByText('1 environment not applied').waitFor();
  await page.getByLabel('Apply env.yaml').check();
  await applyDraft(page, 'Create');
  expect(await outputsOf(page)).toEqual({ size: 2, script: 'echo one\r\n' });

  home.write('app/env.yaml', 'parameters: {size: 3}\n');
  await follow(page, 'Update');
  await page.getByLabel('Add a folder').setInputFiles(join(home.folder, 'app'));
  await expect.poll(() => field(page, 'size').inputValue()).toBe('3');
  await press(page, 'parts/boot up.sh');
  await page.getByLabel('Text of').press('Control+End');
  await page.keyboard.type('echo two\n');
  await applyDraft(page, 'Update');
  expect(await outputsOf(page)).toEqual({ size: 3, script: 'echo one\r\necho two\r\n' });
});

test('what a comment or a description mentions does not decide what a file is', async () => {
  await using tab = await newStack('mentions');
  const { page } = tab;
  const examples = join(import.meta.dirname, '../../examples');
  await page.getByLabel('Add files').setInputFiles([join(examples, 'parts/node.yaml'), join(examples, 'cluster.yaml')]);
  await page.getByText('cluster.yaml is the template').waitFor();
  await page.getByText('No errors').waitFor();
  await follow(page, 'Discard');

  await follow(page, 'New stack');
  const files = Object.entries(APP).map(([path, text]) => upload(path.split('/').at(-1), text));
  await page.getByLabel('Add files').setInputFiles(files);
  expect(await page.getByLabel('Apply env.yaml').isChecked()).toBe(true);
  await expect.poll(() => field(page, 'size').inputValue()).toBe('2');
});

test("an edited folder replaces the files of a stack that the command line's loader collected", async () => {
  using home = new Terminal(APP);
  const { caller } = await site.services.authenticator.authenticate(site.demo.headers);
  const source = await loadSource({ template: 'app/main.yaml', cwd: home.folder });
  const { id } = await (await site.services.brazier.as(caller).propose('from-cli', source)).apply();
  const stack = `stacks/from-cli/${id}`;
  await site.demo.settled(stack);

  home.write('app/parts/node.yaml', `${APP['app/parts/node.yaml']}resources: {new: {type: OS::Heat::None}}\n`);
  home.write('app/parts/boot up.sh', 'echo edited');
  await using tab = await update(stack);
  const { page } = tab;
  await page.getByLabel('Add a folder').setInputFiles(join(home.folder, 'app'));
  await page.getByText('Replaced').waitFor();
  await applyDraft(page, 'Update');
  expect(await outputsOf(page)).toMatchObject({ script: 'echo edited' });
  expect(Object.keys(await site.demo.get(`${stack}/files`))).toEqual(['app/parts/node.yaml', 'app/parts/boot up.sh']);
  expect((await site.demo.get(`${stack}/resources?nested_depth=1`)).resources).toHaveLength(2);
});

test('a dropped folder is read, with a script that has a space in its name', async () => {
  using home = new Terminal(APP);
  await using tab = await newStack('dropped');
  const { page } = tab;
  const devTools = await page.context().newCDPSession(page);
  const data = { items: [], files: [join(home.folder, 'app')], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await devTools.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data });
  await expect.poll(tabsOf(page)).toContain('parts/boot up.sh');
  await applyDraft(page, 'Create');
  expect(await outputsOf(page)).toEqual({ size: 1, script: 'echo one\r\n' });
});

test('a pasted key keeps its line breaks, and a secret that is typed over and taken back is kept', async () => {
  const key = '-----BEGIN-----\nabc\n def\n-----END-----\n';
  const secret = { type: 'string', hidden: true, default: 'default' };
  await using tab = await newStack('secrets');
  const { page } = tab;
  await page.getByLabel('Text of').fill(JSON.stringify(echoing({ key: secret, one: secret, two: secret })));
  await page.context().grantPermissions(['clipboard-write', 'clipboard-read']);
  await page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(key)})`);
  await field(page, 'key').press('Control+V');
  await page.getByText('4 lines').waitFor();
  await field(page, 'one').fill('first\nline');
  await field(page, 'two').fill('second');
  await applyDraft(page, 'Create');
  expect(await outputsOf(page)).toEqual({ key, one: 'first\nline', two: 'second' });

  await follow(page, 'Update');
  await field(page, 'one').fill('x');
  await press(page, 'Reset one');
  await field(page, 'two').fill('x');
  await page.keyboard.press('Backspace');
  await press(page, 'Unset key');
  await applyDraft(page, 'Update');
  expect(await outputsOf(page)).toEqual({ key: 'default', one: 'first\nline', two: 'second' });
});

test("a list's items may hold commas, and a boolean has two choices", async () => {
  const template = echoing({ names: { type: 'comma_delimited_list' }, on: { type: 'boolean' } });
  const parameters = { names: ['CN=a,O=b'], on: 'True' };
  await using tab = await update(await site.demo.create('lists', template, { parameters }));
  const { page } = tab;
  await press(page, 'Add an item to names');
  await field(page, 'names, item 2').fill('CN=c,O=d');
  expect(await field(page, 'on').locator('option').allInnerTexts()).toEqual(['true', 'false']);
  await applyDraft(page, 'Update');
  expect(await outputsOf(page)).toEqual({ names: ['CN=a,O=b', 'CN=c,O=d'], on: true });
});

test('a draft whose stack was changed elsewhere says so, in the editor and in the plan', async () => {
  const stack = await site.demo.create('stale', hot());
  await using tab = await update(stack);
  const { page } = tab;
  await page.getByLabel('Text of').fill(`${HEAD}description: mine`);
  await follow(page, 'Brazier');
  await site.demo.change('PUT', stack, { template: hot({ resources: { theirs: testResource() } }) });
  await follow(page, 'stale');
  await follow(page, 'Update');
  await page.getByText('The stack was changed after this draft').waitFor();
  await press(page, 'Review the plan');
  await expect.poll(textOf(page.getByRole('dialog'))).toMatch(/may undo that change.*1 to delete/s);
  await press(page, 'Back');
  await press(page, 'Load the current files');
  await expect.poll(textOf(page.getByLabel('Text of'))).toContain('theirs');
  await page.getByText('No errors').waitFor();
  expect(await page.getByText('The stack was changed').count()).toBe(0);
});

test('everything entered outlasts leaving the editor, and nothing outlasts signing out', async () => {
  await using tab = await newStack('1 bad name');
  const { page } = tab;
  await expect.poll(textOf(page.locator('.field [data-tone=failed]'))).toContain('A letter, and then');
  await page.getByLabel('Text of').fill(JSON.stringify(echoing({ password: { type: 'string', hidden: true } })));
  await field(page, 'password').fill('hunter2');
  await field(page, 'Time-out in minutes').fill('7');
  await page.getByLabel('Roll back if it fails').check();
  await follow(page, 'Brazier');
  await follow(page, 'New stack');
  const values = ['Name', 'password', 'Time-out in minutes'].map((label) => field(page, label).inputValue());
  expect(await Promise.all(values)).toEqual(['1 bad name', 'hunter2', '7']);
  expect(await page.getByLabel('Roll back if it fails').isChecked()).toBe(true);

  await press(page, 'Sign out');
  await enterToken(page, site.demo);
  await page.getByText('No template yet').waitFor();
  expect(await field(page, 'Name').inputValue()).toBe('');
});

test("a stored environment's error is fixed in the page, and its hidden values never arrive there", async () => {
  const password = { type: 'string', hidden: true };
  const environment = { parameters: { password: 'hunter2', old: 1 } };
  const stack = await site.demo.create('stored', echoing({ password, old: { type: 'number' } }), { environment });
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  const answers: Promise<string>[] = [];
  page.on('response', (one) => /draft|check|plan/.test(one.url()) && answers.push(one.text().catch(String)));
  await follow(page, 'Update');
  await page.getByLabel('Text of').fill(JSON.stringify(echoing({ password, new: { type: 'number' } })));
  await press(page, 'environment:3');
  await page.keyboard.type('new');
  await page.getByText('No errors').waitFor();
  await applyDraft(page, 'Update');
  expect(await outputsOf(page)).toEqual({ password: 'hunter2', new: 1 });
  expect((await Promise.all(answers)).join()).not.toContain('hunter2');
});

test('the editor highlights YAML, completes types and properties, and marks an unclosed quote where it opens', async () => {
  await using tab = await newStack('completed');
  const { page } = tab;
  const editor = page.getByLabel('Text of');
  const complete = async (typed: string, choice: string) => {
    await page.keyboard.type(typed);
    await page.getByRole('option').getByText(choice, { exact: true }).click();
  };
  await editor.fill(`${HEAD}resources:\n  vm:\n    type: `);
  await complete('NovaServ', 'OS::Nova::Server');
  await page.keyboard.insertText('\n    properties:\n      networks:\n        - ');
  await complete('fix', 'fixed_ip');
  expect(await editor.innerText()).toMatch(/type: OS::Nova::Server.*- fixed_ip: /s);
  expect(await editor.locator('span[class]', { hasText: 'resources' }).count()).toBe(1);

  await editor.fill(`${HEAD}description: "open\nresources:\n  one:\n    type: OS::Heat::None\n`);
  await page.getByRole('button', { name: 'template.yaml:2' }).waitFor();
});
