export class NameTakenError extends Error {
  override readonly name = 'NameTakenError';
}

export class StackLimitError extends Error {
  override readonly name = 'StackLimitError';
  readonly maxStacks: number;

  constructor(maxStacks: number) {
    super(`The project has reached its limit of ${maxStacks} ${maxStacks === 1 ? 'stack' : 'stacks'}.`);
    this.maxStacks = maxStacks;
  }
}

export class ReservedError extends Error {
  override readonly name = 'ReservedError';
  readonly key: string;
  /** The root stack that has the key. The message leaves it out, because it may be in another project. */
  readonly rootId: string;

  constructor(key: string, rootId: string) {
    super('Another stack has reserved the same object.');
    this.key = key;
    this.rootId = rootId;
  }
}

export class LeaseLostError extends Error {
  override readonly name = 'LeaseLostError';
}

/** The state cannot be read or written (full disk, locked, unreachable, wrong key). The message says what to do. */
export class StoreError extends Error {
  override readonly name = 'StoreError';
}

/** The location or the key that the user gave is wrong, so trying again will not help. */
export class StoreSettingError extends StoreError {}

/** One record cannot be read. Other records, and so other stacks, are not affected. */
export class DamagedRecordError extends StoreError {}

export function notEmptyError(name: string, content: 'stacks' | 'documents'): StoreSettingError {
  return new StoreSettingError(`${name} already holds ${content}, and is never overwritten. Name an empty state.`);
}

export function newerFormatError(name: string, format: number, known: number): StoreSettingError {
  return new StoreSettingError(
    `The state ${name} is in format ${format}, written by a newer Brazier; ` +
      `this one reads up to format ${known}. Upgrade Brazier.`,
  );
}

export function unsupportedStoreError(name: string, reason: string): StoreSettingError {
  return new StoreSettingError(
    `${name} cannot hold a state: ${reason}, so two runners could overwrite each other's records. ` +
      'Use an S3 store with conditional writes (If-None-Match and If-Match on PUT), or PostgreSQL.',
  );
}

export function errorCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

export const isCertificateError = (error: unknown): boolean =>
  /CERT|UNABLE_TO_VERIFY|^ERR_(SSL|TLS)|^EPROTO$/.test(errorCode(error));

export function errorText(error: unknown): string {
  return error instanceof Error ? error.message || errorCode(error) : String(error);
}
