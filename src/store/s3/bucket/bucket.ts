export interface StoredObject {
  readonly body: Buffer;
  readonly etag: string;
}

export interface ListedObject {
  readonly key: string;
  readonly etag: string;
}

/** S3's two conditional writes: `If-None-Match: *` and `If-Match`. */
export type Condition = 'absent' | { readonly etag: string };

/** The part of S3 that a state needs. Keys are relative to the state's prefix. A failure is a `StoreError`. */
export interface Bucket {
  /** The location, for messages. */
  readonly name: string;
  get(key: string): Promise<StoredObject | undefined>;
  getIfChanged(key: string, etag: string): Promise<StoredObject | 'unchanged' | undefined>;
  /**
   * Returns the new ETag, or undefined if the condition failed. It also fails when the request was repeated after a
   * first attempt that took effect but was not answered.
   */
  put(key: string, body: Buffer, condition?: Condition): Promise<string | undefined>;
  /** Yields pages, in the order of the keys. */
  list(prefix: string): AsyncIterable<readonly ListedObject[]>;
  delete(key: string): Promise<void>;
  close(): void;
}

export async function listAll(bucket: Bucket, prefix: string): Promise<ListedObject[]> {
  const objects: ListedObject[] = [];
  for await (const page of bucket.list(prefix)) objects.push(...page);
  return objects;
}

export async function hasObjects(bucket: Bucket, prefix: string): Promise<boolean> {
  for await (const page of bucket.list(prefix)) if (page.length > 0) return true;
  return false;
}

export async function deleteAll(bucket: Bucket, prefix: string): Promise<void> {
  await Promise.all((await listAll(bucket, prefix)).map(({ key }) => bucket.delete(key)));
}
