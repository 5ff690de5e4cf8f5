// Checks the pipelines in docs/teams.md, and races twenty runners on one stack.
// Usage: BRAZIER_TEST_S3=$(scripts/private-s3.sh start) npm run test:team. It needs git, curl and actionlint.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import { type Job, openSite, outputOf } from './site.ts';

const RACING_RUNNERS = 20;
const CREATES = ['nova.createServer', 'cinder.createVolume'];
const TEMPLATE = new URL('../../examples/server-with-volume.yaml', import.meta.url).pathname;
const MANUAL = readFileSync(new URL('../../docs/teams.md', import.meta.url), 'utf8');

/** The manual's code block that starts with this file's name. */
const fileInManual = (name: string): string =>
  MANUAL.split('```yaml\n')
    .find((block) => block.startsWith(`# ${name}\n`))
    ?.split('```')[0] ?? assert.fail(name);

const site = await openSite();
const { sandbox, secrets } = site;
const objects = (kind: string) => sandbox.inventory().filter((item) => item.kind === kind);
const countObjects = (): number[] => ['nova.server', 'cinder.volume'].map((kind) => objects(kind).length);
const show = async (stack: string) =>
  JSON.parse(await outputOf(site.start([`brazier show ${stack} -f json`], secrets)));

/** Stands for GitLab's package registry. */
function servePlans(): Promise<string> {
  const files = new Map<string | undefined, Buffer>();
  return site.serve(async (request, response) => {
    if (request.method === 'PUT') files.set(request.url, await buffer(request));
    response.writeHead(files.has(request.url) ? 200 : 404).end(request.method === 'GET' ? files.get(request.url) : '');
  });
}

/** Makes a repository with the branches `first` and `second`, which ask for volumes of different sizes. */
async function makeRepository(): Promise<string> {
  const commit = 'git -c user.name=test -c user.email=test@example.org commit -qam';
  const job = site.start([
    'git init -q -b first . && mkdir infra',
    `cp "${TEMPLATE}" infra/stack.yaml`,
    "echo '{template: stack.yaml, steps: [{expect: {plan: {volume: create}}}]}' >infra/stack.test.yaml",
    `git add infra && ${commit} first`,
    `git checkout -qb second && sed -i 's/default: 1,/default: 2,/' infra/stack.yaml && ${commit} second`,
  ]);
  await outputOf(job);
  return job.folder;
}

async function playPipeline(): Promise<void> {
  const jobs = load(fileInManual('.gitlab-ci.yml')) as Record<string, { script: string[] }>;
  const [repository, PLANS] = [await makeRepository(), await servePlans()];
  const run = (branch: string, ...names: string[]): Job =>
    site.start(
      [
        `git clone -q -b ${branch} "${repository}" work && cd work`,
        ...names.flatMap((name) => jobs[name]?.script ?? assert.fail(name)),
      ],
      names.join() === 'test' ? {} : { ...secrets, PLANS, CI_JOB_TOKEN: 'token' },
    );

  const planner = run('first', 'test', 'plan');
  await Promise.all([planner, run('second', 'test'), run('second', 'plan')].map((job) => outputOf(job)));
  assert.match(readFileSync(join(planner.folder, 'work/plan.md'), 'utf8'), /OS::Nova::Server/);
  assert.deepEqual(countObjects(), [0, 0]);
  console.log('The first runner tested and saved a plan.');

  const killed = run('first', 'apply');
  let early: unknown;
  void killed.ended.then((result) => (early = result));
  while (objects('nova.server').length === 0) {
    assert.equal(early, undefined);
    await sleep(5);
  }
  killed.kill();
  assert.equal((await show('web')).stack_status, 'CREATE_IN_PROGRESS');
  console.log('The second was killed while it applied the plan.');

  const finisher = run('first', 'apply');
  assert.match(await outputOf(finisher), /Carrying on the unfinished operation/);
  const finished = await show('web');
  assert.equal(finished.stack_status, 'CREATE_COMPLETE');
  assert.deepEqual(countObjects(), [1, 1]);
  assert.deepEqual(readdirSync(finisher.folder), ['work']);
  console.log('The third finished it, and made no object twice.');

  assert.match(await outputOf(run('second', 'apply'), 2), /has created it since/);
  assert.deepEqual(await show('web'), finished);
  console.log('The fourth was refused a stale plan, and changed nothing.');
}

async function race(): Promise<void> {
  const creates = (): number[] => CREATES.map((name) => sandbox.callsTo(name).length);
  const before = creates();
  const up = `brazier up race -t "${TEMPLATE}" --yes --tags`;
  const runners = Array.from({ length: RACING_RUNNERS }, (_, number) =>
    site.start([`${up} runner-${number}`], secrets),
  );
  const results = await Promise.all(runners.map(({ ended }) => ended));
  const { stack_status, tags } = await show('race');
  for (const { status, output } of results)
    assert(status === 0 || /overtaken|superseded|took over/i.test(output), output);
  assert.match(stack_status, /^(CREATE|UPDATE)_COMPLETE$/);
  assert.equal(results[Number(tags[0].split('-')[1])]?.status, 0);
  // Requests are counted, because an object that a second owner had made could have been cleaned up since.
  assert.deepEqual(
    creates(),
    before.map((count) => count + 1),
  );
  console.log(`${RACING_RUNNERS} runners raced on one stack, and made each of its objects once.`);
}

try {
  execFileSync('actionlint', ['-'], {
    input: fileInManual('.github/workflows/infra.yml'),
    stdio: ['pipe', 'inherit', 'inherit'],
  });
  console.log('actionlint accepts the GitHub workflow.');
  await playPipeline();
  await race();
} finally {
  await site.close();
}
