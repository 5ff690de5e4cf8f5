import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core';
import { type Client, type Deployment, deploy } from '../api/server.ts';

export const SHOP = join(import.meta.dirname, 'shop');
export const PASSWORD = 'correct-horse';

export function launch(): Promise<Browser> {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('These tests need Chromium: install it, or name it in CHROMIUM.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

export interface Visit extends AsyncDisposable {
  readonly page: Page;
}

/** A fresh browser profile. Leaving it fails the test if the page threw, broke its policy or asked another site. */
export async function visit(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<Visit> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 860 }, ...options });
  const faults: string[] = [];
  context.on('weberror', (error) => faults.push(String(error.error())));
  context.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      faults.push(message.text());
  });
  context.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(`asked for ${request.url()}`);
  });
  const page = await context.newPage();
  await page.goto(url);
  return {
    page,
    async [Symbol.asyncDispose]() {
      await context.close();
      if (faults.length > 0) throw new Error(faults.join('\n'));
    },
  };
}

export interface Site extends Deployment {
  readonly url: string;
}

/** A listening server in Keystone mode, on a sandbox of its own. */
export async function openSite(...settings: Parameters<typeof deploy>): Promise<Site> {
  const deployment = await deploy(...settings);
  return { ...deployment, url: await deployment.listen({ host: '127.0.0.1', port: 0 }) };
}

export async function enterToken(page: Page, client: Client): Promise<void> {
  await page.getByLabel('Method').selectOption('Token');
  await page.getByLabel('Token', { exact: true }).fill(client.headers['x-auth-token'] as string);
  await press(page, 'Sign in');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
}

/** Signed in with a client's token, at the stack that has this path of the API, or else at the list. */
export async function visitAs(
  browser: Browser,
  site: Site,
  stack?: string,
  client: Client = site.demo,
): Promise<Visit> {
  const tab = await visit(browser, `${site.url}/dashboard/${stack ? `#/stacks/${stack.split('/')[2]}` : ''}`);
  await enterToken(tab.page, client);
  return tab;
}

export function startShop(client: Client, name: string, parameters: object = {}): Promise<string> {
  const read = (file: string): string => readFileSync(join(SHOP, file), 'utf8');
  return client.start(name, read('shop.yaml'), {
    files: { 'parts/database.yaml': read('parts/database.yaml') },
    parameters: { db_password: PASSWORD, ...parameters },
  });
}

export const press = (within: Page | Locator, name: string): Promise<void> =>
  within.getByRole('button', { name, exact: true }).click();

export const follow = (within: Page | Locator, name: string): Promise<void> =>
  within.getByRole('link', { name, exact: true }).click();

/** Waits until the stack's heading shows this status. */
export const reaches = (page: Page, status: string): Promise<void> =>
  page.locator('.heading .status', { hasText: status }).waitFor({ timeout: 90_000 });

export const field = (page: Page, label: string): Locator => page.getByLabel(label, { exact: true });

export const upload = (name: string, text: string | Buffer) => ({
  name,
  mimeType: 'text/plain',
  buffer: Buffer.from(text),
});

/** Reviews the editor's plan, approves it and waits for the operation to complete. */
export async function applyDraft(page: Page, verb: 'Create' | 'Update'): Promise<void> {
  await press(page, 'Review the plan');
  await press(page, `${verb} stack`);
  await reaches(page, `${verb} complete`);
}

export const box = (page: Page, ...path: string[]): Locator =>
  page.locator(`.item[data-key=${JSON.stringify(JSON.stringify(path))}]`);

export const textOf = (locator: Locator) => (): Promise<string> => locator.innerText();
