import { Refusal, type RefusalKind } from '../../app/errors.ts';
import { CloudError, type CloudErrorDetails, LookupError } from '../../openstack/errors.ts';
import { type Diagnostic, TemplateError } from '../../template/diagnostics/diagnostic.ts';

/** An error that a method of `Stacks` is expected to throw, as data, so that the client can throw the same. */
export type Failure =
  | { readonly name: 'Refusal'; readonly message: string; readonly kind: RefusalKind }
  | { readonly name: 'TemplateError'; readonly diagnostics: readonly Diagnostic[] }
  | { readonly name: 'LookupError'; readonly message: string; readonly problem: LookupError['problem'] }
  | {
      readonly name: 'CloudError';
      readonly message: string;
      readonly details: Pick<CloudErrorDetails, 'service' | 'method' | 'status' | 'type'>;
    }
  | { readonly name: 'ServerError'; readonly message: string };

/** The server could not be reached, or could not answer. */
export class ServerError extends Error {
  override readonly name = 'ServerError';
}

export function failureOf(error: unknown): Failure | undefined {
  if (error instanceof Refusal) return { name: error.name, message: error.message, kind: error.kind };
  if (error instanceof TemplateError) return { name: error.name, diagnostics: error.diagnostics };
  if (error instanceof LookupError) return { name: error.name, message: error.message, problem: error.problem };
  if (!(error instanceof CloudError)) return undefined;
  // Secrets are masked only in the message, so the URL and the service's own words are left out.
  const { service, method, status, type } = error.details;
  return { name: error.name, message: error.message, details: { service, method, status, type } };
}

export function errorOf(failure: Failure): Error {
  switch (failure.name) {
    case 'Refusal':
      return new Refusal(failure.kind, failure.message);
    case 'TemplateError':
      return new TemplateError(failure.diagnostics);
    case 'LookupError':
      return new LookupError(failure.problem, failure.message);
    case 'CloudError': {
      const { details, message } = failure;
      return Object.assign(new CloudError({ ...details, url: '', reason: message }), { message });
    }
    default:
      return new ServerError(failure.message);
  }
}
