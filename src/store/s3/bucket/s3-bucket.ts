import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type S3Client,
} from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import { type Clock, systemClock } from '../../../runtime/clock.ts';
import { StoreSettingError, unsupportedStoreError } from '../../contracts/errors.ts';
import {
  DEFAULT_PATIENCE_MILLISECONDS,
  FIRST_CONTACT_MILLISECONDS,
  type LocationOptions,
} from '../../contracts/location.ts';
import type { Bucket, Condition, ListedObject, StoredObject } from './bucket.ts';
import { createS3Client, endpointIn } from './s3-client.ts';
import { explain, isNoSuchKey, isTemporary, statusOf } from './s3-errors.ts';

const CONCURRENT_REQUESTS = 32;
const FIRST_RETRY_MILLISECONDS = 50;
const LONGEST_RETRY_MILLISECONDS = 2_000;

/** A proxy's page can have status 200, and the SDK then returns an empty result. */
function required<T>(field: T | undefined): T {
  if (field === undefined) throw new Error('the answer is not from S3');
  return field;
}

/** A prefix in a bucket on an S3 server. Requests that fail temporarily are repeated. */
export class S3Bucket implements Bucket {
  readonly name: string;
  readonly #bucket: string;
  readonly #prefix: string;
  readonly #endpoint: string | undefined;
  readonly #client: S3Client;
  readonly #clock: Clock;
  readonly #patience: number;
  readonly #limit = pLimit(CONCURRENT_REQUESTS);
  #hasAnswered = false;

  constructor({ location, clock, env = process.env, patienceMilliseconds }: LocationOptions) {
    const [bucket = '', ...folders] = location.slice('s3://'.length).split('/');
    const path = folders.filter(Boolean);
    if (!/^[\w.-]{3,255}$/.test(bucket) || path.some((folder) => /^\.\.?$|[?#]/.test(folder))) {
      throw new StoreSettingError(
        'A state in a bucket is named s3://BUCKET/PREFIX. Give the server in AWS_ENDPOINT_URL, and the credentials ' +
          'in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.',
      );
    }
    this.name = `s3://${[bucket, ...path].join('/')}`;
    this.#bucket = bucket;
    this.#prefix = path.map((folder) => `${folder}/`).join('');
    this.#client = createS3Client(env);
    const endpoint = endpointIn(env);
    if (endpoint && /\/v1\/AUTH_|\/swift\/v1/.test(endpoint)) {
      throw unsupportedStoreError(this.name, "AWS_ENDPOINT_URL names Swift's own API, which has no If-Match on PUT");
    }
    this.#endpoint = endpoint && new URL(endpoint).origin;
    this.#clock = clock;
    this.#patience = patienceMilliseconds ?? DEFAULT_PATIENCE_MILLISECONDS;
  }

  get(key: string): Promise<StoredObject | undefined> {
    return this.#withRetry(() => this.#get(key));
  }

  getIfChanged(key: string, etag: string): Promise<StoredObject | 'unchanged' | undefined> {
    return this.#withRetry(() =>
      this.#get(key, etag).catch((error: unknown) => {
        if (statusOf(error) === 304) return 'unchanged' as const;
        throw error;
      }),
    );
  }

  put(key: string, body: Buffer, condition?: Condition): Promise<string | undefined> {
    const header = condition === 'absent' ? { IfNoneMatch: '*' } : { IfMatch: condition?.etag };
    return this.#withRetry(async () => {
      try {
        const command = new PutObjectCommand({ ...this.#address(key), ...header, Body: body });
        return required((await this.#client.send(command)).ETag);
      } catch (error) {
        if (condition && (statusOf(error) === 412 || isNoSuchKey(error))) return undefined;
        throw error;
      }
    });
  }

  async *list(prefix: string): AsyncIterable<readonly ListedObject[]> {
    let token: string | undefined;
    do {
      const input = { Bucket: this.#bucket, Prefix: this.#prefix + prefix, ContinuationToken: token };
      const page = await this.#withRetry(async () => {
        const {
          IsTruncated,
          NextContinuationToken,
          Contents = [],
        } = await this.#client.send(new ListObjectsV2Command(input));
        return { objects: Contents, next: required(IsTruncated) ? required(NextContinuationToken) : undefined };
      });
      yield page.objects
        .map(({ Key = '', ETag = '' }) => ({ key: Key.slice(this.#prefix.length), etag: ETag }))
        // Some stores list folders as if they were objects.
        .filter(({ key }) => !key.endsWith('/'));
      token = page.next;
    } while (token);
  }

  async delete(key: string): Promise<void> {
    await this.#withRetry(() =>
      this.#client.send(new DeleteObjectCommand(this.#address(key))).catch((error: unknown) => {
        if (!isNoSuchKey(error)) throw error;
      }),
    );
  }

  close(): void {
    this.#client.destroy();
  }

  #address(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + key };
  }

  async #get(key: string, unlessEtag?: string): Promise<StoredObject | undefined> {
    try {
      const reply = await this.#client.send(new GetObjectCommand({ ...this.#address(key), IfNoneMatch: unlessEtag }));
      return { body: Buffer.from(await required(reply.Body).transformToByteArray()), etag: required(reply.ETag) };
    } catch (error) {
      if (isNoSuchKey(error)) return undefined;
      throw error;
    }
  }

  /** The server recovers in real time, so the waits between attempts are real too. */
  #withRetry<T>(attempt: () => Promise<T>): Promise<T> {
    const attempts = async (): Promise<T> => {
      let failingSince: number | undefined;
      for (let wait = FIRST_RETRY_MILLISECONDS; ; wait = Math.min(wait * 2, LONGEST_RETRY_MILLISECONDS)) {
        try {
          const result = await this.#limit(attempt);
          this.#hasAnswered = true;
          return result;
        } catch (error) {
          failingSince ??= performance.now();
          const patience = this.#hasAnswered ? this.#patience : Math.min(this.#patience, FIRST_CONTACT_MILLISECONDS);
          if (!isTemporary(error) || performance.now() - failingSince >= patience) {
            throw explain(error, this.name, this.#endpoint);
          }
        }
        await systemClock.sleep(wait);
      }
    };
    return this.#clock.during(attempts());
  }
}
