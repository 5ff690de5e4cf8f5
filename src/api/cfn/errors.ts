import { translateError } from '../heat/errors.ts';
import { ApiError } from '../http/api-error.ts';
import { codeOfStatus } from './format.ts';

/** An error whose type is already one of CloudFormation's codes. */
export class CfnError extends ApiError {}

export const invalidValue = (message: string): CfnError => new CfnError(400, 'InvalidParameterValue', message);

export const invalidCombination = (message: string): CfnError =>
  new CfnError(400, 'InvalidParameterCombination', message);

export const missingParameter = (message: string): CfnError => new CfnError(400, 'MissingParameter', message);

const CODE_OF_TYPE: Readonly<Record<string, string>> = {
  StackExists: 'AlreadyExists',
  ActionInProgress: 'InvalidAction',
  RequestLimitExceeded: 'RequestLimitExceeded',
  HTTPTooManyRequests: 'Throttling',
};

/** Any error under the status and code that Heat's CloudFormation API gives it. */
export function toCfnError(error: unknown): ApiError {
  if (error instanceof CfnError) return error;
  const { status, type, message } = translateError(error);
  const shown = status >= 500 ? status : status === 401 || status === 403 ? 403 : 400;
  return new CfnError(shown, CODE_OF_TYPE[type] ?? codeOfStatus(shown), message);
}
