import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Bucket, Condition, ListedObject, StoredObject } from '../../src/store/s3/bucket/bucket.ts';

/** A bucket in memory, for tests in virtual time. */
export class MemoryBucket implements Bucket {
  readonly name = 's3://memory';
  readonly objects: Map<string, StoredObject>;
  /** Runs before each request, which it can count, delay or fail. */
  onRequest: (method: string, key: string) => unknown = () => undefined;

  /** Buckets that are given the same map are several clients of one bucket. */
  constructor(objects = new Map<string, StoredObject>()) {
    this.objects = objects;
  }

  async get(key: string): Promise<StoredObject | undefined> {
    await this.onRequest('GET', key);
    return this.objects.get(key);
  }

  async getIfChanged(key: string, etag: string): Promise<StoredObject | 'unchanged' | undefined> {
    const found = await this.get(key);
    return found?.etag === etag ? 'unchanged' : found;
  }

  async put(key: string, body: Buffer, condition?: Condition): Promise<string | undefined> {
    await this.onRequest('PUT', key);
    if (condition && this.objects.get(key)?.etag !== (condition === 'absent' ? undefined : condition.etag)) return;
    const etag = `"${createHash('md5').update(body).digest('hex')}"`;
    this.objects.set(key, { body, etag });
    return etag;
  }

  async *list(prefix: string): AsyncIterable<ListedObject[]> {
    await this.onRequest('LIST', prefix);
    const keys = [...this.objects.keys()].filter((key) => key.startsWith(prefix)).sort();
    yield keys.map((key) => ({ key, etag: this.objects.get(key)?.etag ?? '' }));
  }

  async delete(key: string): Promise<void> {
    await this.onRequest('DELETE', key);
    this.objects.delete(key);
  }

  close(): void {}
}

export const TEST_BUCKET = 'brazier-test';

/** Explicit credentials and a loopback endpoint, so that the S3 client looks for neither anywhere else. */
export const s3Variables = (endpoint: string): Record<string, string> => ({
  AWS_ENDPOINT_URL: endpoint,
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'made-up-secret',
});

export interface Answer {
  readonly status: number;
  readonly body?: string | Buffer;
  readonly etag?: string;
}

export const s3Error = (status: number, code: string): Answer => ({
  status,
  body: `<Error><Code>${code}</Code><Message>${code}.</Message></Error>`,
});

/** Small, so that tests read listings of several pages. */
const PAGE_SIZE = 20;

async function answerList(bucket: MemoryBucket, query: URLSearchParams): Promise<Answer> {
  const objects: ListedObject[] = [];
  for await (const all of bucket.list(query.get('prefix') ?? '')) objects.push(...all);
  const rest = objects.filter(({ key }) => key > (query.get('continuation-token') ?? ''));
  const page = rest.slice(0, PAGE_SIZE);
  const contents = page.map(({ key, etag }) => `<Contents><Key>${key}</Key><ETag>${etag}</ETag></Contents>`).join('');
  const next = `<IsTruncated>${rest.length > PAGE_SIZE}</IsTruncated><NextContinuationToken>${page.at(-1)?.key}</NextContinuationToken>`;
  return { status: 200, body: `<ListBucketResult>${next}${contents}</ListBucketResult>` };
}

async function answer(bucket: MemoryBucket, { method, url, headers }: IncomingMessage, body: Buffer): Promise<Answer> {
  const { pathname, searchParams } = new URL(url ?? '', 'http://127.0.0.1');
  const [, name, ...path] = decodeURIComponent(pathname).split('/');
  const key = path.join('/');
  if (name !== TEST_BUCKET) return s3Error(404, 'NoSuchBucket');
  if (!key) return answerList(bucket, searchParams);
  if (method === 'DELETE') return bucket.delete(key).then(() => ({ status: 204 }));
  if (method === 'PUT') {
    const etag = headers['if-match'];
    const written = await bucket.put(key, body, headers['if-none-match'] ? 'absent' : etag ? { etag } : undefined);
    return written ? { status: 200, etag: written } : s3Error(412, 'PreconditionFailed');
  }
  const found = await bucket.getIfChanged(key, headers['if-none-match'] ?? '');
  return found === 'unchanged' ? { status: 304 } : found ? { status: 200, ...found } : s3Error(404, 'NoSuchKey');
}

/** Stands between the client and the bucket. It may change the request; an undefined answer drops the connection. */
export type Middleman = (request: IncomingMessage, forward: () => Promise<Answer>) => Promise<Answer | undefined>;

/** Serves a memory bucket over S3's protocol on loopback, so that `npm test` needs no S3 server. */
export async function serveBucket() {
  const bucket = new MemoryBucket();
  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const body = await buffer(request);
    const reply = await served.middleman(request, () => answer(bucket, request, body));
    if (reply) response.writeHead(reply.status, reply.etag ? { etag: reply.etag } : {}).end(reply.body);
    else response.destroy();
  };
  const server = createServer((request, response) => void handle(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const served = {
    bucket,
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    middleman: ((_, forward) => forward()) as Middleman,
    [Symbol.dispose](): void {
      server.close().closeAllConnections();
    },
  };
  return served;
}
