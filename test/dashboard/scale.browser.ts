import { afterAll, expect, test } from 'vitest';
import { hot } from '../api/server.ts';
import { follow, launch, openSite, press, reaches, textOf, visitAs } from './browser.ts';

const browser = await launch();
afterAll(() => browser.close());

const SIZE = 2000;
/** However large the stack, the page draws only about a screenful. */
const MOST_ELEMENTS = 4000;
const NONE = { type: 'OS::Heat::None' };

const numbered = (needs: (at: number) => number[]) =>
  Object.fromEntries(
    Array.from({ length: SIZE }, (_, at) => {
      const depends_on = needs(at).flatMap((need) => (need < 0 ? [] : `r${need}`));
      return [`r${at}`, { ...NONE, depends_on }];
    }),
  );

const SHAPES = {
  'one group': { r: { type: 'OS::Heat::ResourceGroup', properties: { count: SIZE - 1, resource_def: NONE } } },
  'ten layers': numbered((at) =>
    [at - 200, at - 200 - (at % 200)].filter((need, place, all) => all.indexOf(need) === place),
  ),
  'one chain': numbered((at) => [at - 1]),
};

test.each(Object.entries(SHAPES))(
  '2,000 resources in %s can be followed, searched and opened',
  async (shape, resources) => {
    await using site = await openSite();
    const stack = await site.demo.start('large', hot({ resources }));
    await using tab = await visitAs(browser, site, stack);
    const { page } = tab;
    await reaches(page, 'Create complete');
    await expect.poll(textOf(page.locator('.heading'))).toContain('2,000 resources');

    // Processor time of the page's thread, which a busy machine distorts less than it does the clock's.
    const devTools = await page.context().newCDPSession(page);
    await devTools.send('Performance.enable');
    const spent = async () => {
      const { metrics } = await devTools.send('Performance.getMetrics');
      return 1000 * Number(metrics.find(({ name }) => name === 'ThreadTime')?.value);
    };
    const times: string[] = [];
    const step = async (name: string, act: () => Promise<unknown>, shown: string) => {
      const began = await spent();
      await act();
      await page.locator(shown).first().waitFor();
      times.push(`${name} ${Math.round((await spent()) - began)} ms`);
      expect(await page.locator('*').count(), name).toBeLessThan(MOST_ELEMENTS);
    };
    await step('load', () => page.reload(), '.item');
    const opener = page.getByRole('button', { name: /^Open / }).first();
    if (shape !== 'one chain') await step('open', () => opener.click(), '[data-open=true]');
    await step('show all', () => press(page, 'Show all'), '.overview path');
    await step('timeline', () => follow(page, 'Timeline'), '[data-critical=true]');
    await step('events', () => follow(page, 'Events'), '.events tbody tr');
    await step('earlier', () => press(page, 'Load earlier events'), 'text=/^39\\d events|^400 events/');
    await step('table', () => follow(page, 'Resources'), '.resources tbody tr');
    await step('search', () => page.getByLabel('Filter resources').fill('1777 none'), 'tbody a:text("1777")');
    await step('select', () => page.locator('tbody a:text("1777")').click(), '.panel h3');
    await step('locate', () => follow(page, 'Graph'), '.item [aria-current=true]');
    await page.locator('.item [aria-current=true]').click({ trial: true });
    await step('plan', () => press(page, 'Delete'), 'text=2,000 to delete');
    console.log(`${shape}: ${times.join(', ')}`);
  },
);
