import { connect } from 'node:net';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROUTES } from '../../src/api/heat/routes/index.ts';
import { ProjectLimiter } from '../../src/api/http/project-limiter.ts';
import { type Answer, type Deployment, deploy, hot, testResource } from './server.ts';

let server: Deployment;
let path: string;
beforeAll(async () => {
  server = await deploy({ max_request_bytes: '400000', max_template_values: '20000', max_resources_per_stack: '1000' });
  path = await server.demo.create('target', hot({ resources: { r: testResource() } }));
});
afterAll(() => server.close());

function expectRefusal({ status, body, text }: Answer, complaint = ''): void {
  expect(status, text).toBe(400);
  expect(body).toMatchObject({
    code: 400,
    title: 'Bad Request',
    error: { message: expect.stringContaining(complaint) },
  });
}

const ids = () =>
  ({ stack_name: 'target', stack_id: path.split('/')[2], resource_name: 'r' }) as Record<string, string>;
const urlOf = (route: string) => route.slice(1).replace(/:(\w+)/g, (_, name) => ids()[name] ?? 'unknown');

test.each([
  ['cut short', '{"template": ', 'not valid JSON'],
  ['not UTF-8', Buffer.from([0x22, 0xff, 0x22]), 'UTF-8'],
  ['deep', '['.repeat(100_000), 'levels deep'],
  ['of too many values', `[${'0,'.repeat(30_000)}0]`, 'more than 20000 values'],
  ['huge', ' '.repeat(2_000_000), 'exceeds maximum allowed size'],
])('a body that is %s is refused by every route that takes one', async (_, body, complaint) => {
  for (const route of ROUTES.filter((each) => each.body))
    expectRefusal(await server.demo.send(route.method, urlOf(route.path), body), complaint);
});

const laughs = Array.from({ length: 12 }, (_, n) => `  l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`).join('\n');
const output = (value: unknown) => hot({ outputs: { o: { value } } });
const many = Array.from({ length: 100 }, (_, n) => `${n}`);
const group = (resource_def: object) => ({
  type: 'OS::Heat::ResourceGroup',
  properties: { count: 500, resource_def },
});

test.each([
  ['aliases that multiply', `heat_template_version: 2021-04-16\noutputs:\n  l0: &l0 x\n${laughs}`],
  ['deep YAML', `heat_template_version: 2021-04-16\noutputs: ${'['.repeat(50_000)}`],
  [
    'a repeat that multiplies',
    output({ repeat: { for_each: { a: many, b: many, c: many, d: many }, template: 'abcd' } }),
  ],
  ['a template that includes itself', hot({ resources: { r: { type: 'self.yaml' } } })],
  ['groups that multiply', hot({ resources: { g: group(group({ type: 'OS::Heat::None' })) } })],
])('%s: refused, and nothing is made', async (_, template) => {
  const files = { 'self.yaml': hot({ resources: { r: { type: 'self.yaml' } } }) };
  expectRefusal(await server.demo.send('POST', 'stacks', { stack_name: 'bomb', template, files }));
  expect((await server.demo.send('GET', 'stacks/bomb')).status).toBe(404);
});

test('an environment file that is named again and again counts each time', async () => {
  const environments = { environment_files: Array(5000).fill('e'), files: { e: `# ${'x'.repeat(1000)}` } };
  expectRefusal(await server.demo.send('POST', 'validate', { template: hot(), ...environments }), 'exceed maximum');
});

test('no value of any member of a query or a body is a fault of the server', async () => {
  const awkward = fc.constantFrom('', '\0', '\ud800', '__proto__', '-1', '1e99', '9'.repeat(30), 'true', '{', '../x');
  const values = fc.sample(fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 })), { seed: 5, numRuns: 997 });
  let turn = 0;
  const faults = [];
  for (const route of ROUTES) {
    const url = urlOf(route.path);
    const valid = route.heavy ? { stack_name: 'target', template: hot({ resources: { r: testResource() } }) } : {};
    for (let round = 0; round < 3; round++) {
      for (const name of [...Object.keys(route.query ?? {}), ...Object.keys(route.body ?? {})]) {
        const value = values[turn++ % values.length];
        const query = new URLSearchParams(
          route.query?.[name] ? { [name]: String(JSON.stringify(value)).replace(/^"|"$/g, '') } : {},
        );
        const answer = await server.demo.send(
          route.method,
          `${url}?${query}`,
          route.body && { ...valid, [name]: value },
        );
        if (answer.status >= 500) faults.push([route.method, url, name, value]);
      }
    }
  }
  expect(turn).toBeGreaterThan(300);
  expect([faults, server.lines.filter(({ level }) => level === 'error')]).toEqual([[], []]);
});

test('odd addresses, methods and bytes get an error in the same shape', async () => {
  const { demo } = server;
  for (const [method, url, code] of [
    ['GET', 'stacks/%ff', 400],
    ['GET', 'stacks/a%00b', 400],
    ['GET', 'nothing', 404],
    ['DELETE', 'stacks', 405],
  ] as const)
    expect((await demo.send(method, url)).body).toMatchObject({ code, error: { traceback: null } });

  const { port } = new URL(await server.listen({ host: '127.0.0.1', port: 0 }));
  const reply = await connect(Number(port), '127.0.0.1').end('NOT HTTP\r\n\r\n').toArray();
  expect(reply.join('')).toMatch(/^HTTP\/1.1 400 .*"type":"HTTPBadRequest"/s);
});

test("one project's queue of costly requests does not hold up another's", async () => {
  const gate = new ProjectLimiter(1);
  const order: string[] = [];
  const pass = (project: string) => gate.run(project, async () => void order.push(project));
  await Promise.all([pass('busy'), pass('busy'), pass('busy'), pass('other')]);
  expect(order).toEqual(['busy', 'other', 'busy', 'busy']);
});
