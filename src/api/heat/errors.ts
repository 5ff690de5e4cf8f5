import { Refusal, type RefusalKind } from '../../app/errors.ts';
import { StoreError } from '../../app/state.ts';
import { CloudError, CredentialError, isOutage, LookupError } from '../../openstack/errors.ts';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { ApiError, httpError } from '../http/api-error.ts';
import { templateApiError } from './template-errors.ts';

const REFUSALS: Readonly<Record<RefusalKind, readonly [status: number, type: string]>> = {
  'stack-not-found': [404, 'EntityNotFound'],
  'resource-not-found': [404, 'ResourceNotFound'],
  'not-found': [404, 'NotFound'],
  'stack-exists': [409, 'StackExists'],
  'in-progress': [409, 'ActionInProgress'],
  stale: [409, 'Conflict'],
  'not-allowed': [409, 'Conflict'],
  'not-supported': [400, 'NotSupported'],
  'immutable-parameter': [400, 'ImmutableParameterModified'],
  limit: [400, 'RequestLimitExceeded'],
  invalid: [400, 'StackValidationFailed'],
};

/** Maps any error to the status and type that Heat's clients expect. An internal error's cause is not disclosed. */
export function translateError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof Refusal && error.message.startsWith('signal is not supported'))
    return new ApiError(400, 'ResourceActionNotSupported', error.message);
  if (error instanceof Refusal) return new ApiError(...REFUSALS[error.kind], error.message);
  if (error instanceof TemplateError) return templateApiError(error.diagnostics);
  if (error instanceof CredentialError) return new ApiError(400, 'MissingCredentialError', error.message);
  if (error instanceof LookupError) {
    const type = error.problem === 'no-service' ? 'ResourceTypeUnavailable' : 'StackValidationFailed';
    return new ApiError(400, type, error.message);
  }
  if (error instanceof CloudError) return httpError(isOutage(error) ? 503 : 400, error.message);
  if (error instanceof StoreError) return httpError(503, 'The database is unavailable.');
  // The framework's own refusals, such as a malformed address.
  const { statusCode = 500, message = '' } = Object(error);
  return statusCode >= 400 && statusCode < 500 ? httpError(statusCode, message) : httpError(500, 'Internal error.');
}
