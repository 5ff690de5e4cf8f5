import {
  errorText,
  isCertificateError,
  StoreError,
  StoreSettingError,
  unsupportedStoreError,
} from '../../contracts/errors.ts';

/** S3's own errors below status 500 that go away by themselves. The SDK corrects its clock after a skew error. */
const TEMPORARY_NAMES = /^(ConditionalRequestConflict|OperationAborted|RequestTimeout|RequestTimeTooSkewed|SlowDown)$/;

export const statusOf = (error: unknown): number | undefined => Object(error).$metadata?.httpStatusCode;
const nameOf = (error: unknown): string => Object(error).name ?? '';

/** Only S3's own answer counts: a proxy's page with status 404 does not say that the object is missing. */
export const isNoSuchKey = (error: unknown): boolean => nameOf(error) === 'NoSuchKey';

/** True if S3 itself answered with an error document, as opposed to no answer or a proxy's page. */
const isFromS3 = (error: unknown): boolean => typeof Object(error).Code === 'string';

export function isTemporary(error: unknown): boolean {
  const status = statusOf(error) ?? 0;
  if (nameOf(error) === 'CredentialsProviderError' || isCertificateError(error)) return false;
  if (status === 501) return false;
  return !isFromS3(error) || status >= 500 || status === 429 || TEMPORARY_NAMES.test(nameOf(error));
}

export function explain(error: unknown, name: string, endpoint = 'Amazon S3'): StoreError {
  const status = statusOf(error);
  const cause = isFromS3(error)
    ? `${nameOf(error)}: ${errorText(error)}`
    : status
      ? `status ${status}, in an answer that is not from S3`
      : errorText(error);
  const refuse = (advice: string): StoreError =>
    new StoreSettingError(`The state ${name} at ${endpoint} cannot be used (${cause}). ${advice}`, { cause: error });
  if (status === 501) return unsupportedStoreError(name, `its server does not implement a request (${cause})`);
  if (isTemporary(error)) {
    return new StoreError(`The state ${name} at ${endpoint} cannot be reached (${cause}).`, { cause: error });
  }
  if (nameOf(error) === 'CredentialsProviderError') {
    return refuse('Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.');
  }
  if (nameOf(error) === 'NoSuchBucket') return refuse('Check the name, or create the bucket first.');
  if (!status) return refuse('Check AWS_ENDPOINT_URL, and name a private authority in AWS_CA_BUNDLE.');
  return refuse('Check the AWS_* variables, and that these credentials may list, get, put and delete objects there.');
}
