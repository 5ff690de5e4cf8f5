// Times `up` of the server example on SQLite, and in a bucket that is 50 ms away.
// Usage: BRAZIER_TEST_S3=$(scripts/private-s3.sh start) npm run bench:bucket
import { request as send } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { openSite, outputOf, type Variables } from './site.ts';

const LATENCY_MILLISECONDS = 50;
const ROUNDS = 5;
const TEMPLATE = new URL('../../examples/server-with-volume.yaml', import.meta.url).pathname;

const site = await openSite();
let requests = 0;
const distant = await site.serve(async (request, response) => {
  requests++;
  await sleep(LATENCY_MILLISECONDS);
  const { method, headers, url } = request;
  const forwarded = send(site.s3 + url, { method, headers }, (reply) =>
    reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
  );
  request.pipe(forwarded.on('error', () => response.destroy()));
});

async function secondsOfUp(variables: Variables): Promise<number> {
  const env = { ...site.secrets, ...variables };
  const start = performance.now();
  await outputOf(site.start([`brazier up demo -t "${TEMPLATE}"`], env));
  const seconds = (performance.now() - start) / 1000;
  await outputOf(site.start(['brazier down demo --yes'], { ...env, AWS_ENDPOINT_URL: site.s3 }));
  return seconds;
}

const median = (times: number[]): string => `${times.toSorted((a, b) => a - b)[times.length >> 1]?.toFixed(1)} s`;

try {
  const [inFile, inBucket]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    inFile.push(await secondsOfUp({ BRAZIER_STATE: `${site.folder}/state.db` }));
    inBucket.push(await secondsOfUp({ AWS_ENDPOINT_URL: distant }));
  }
  console.log(`Median of ${ROUNDS}: ${median(inFile)} on SQLite, ${median(inBucket)} in the bucket.`);
  console.log(`Each run made about ${Math.round(requests / ROUNDS)} requests to the bucket.`);
} finally {
  await site.close();
}
