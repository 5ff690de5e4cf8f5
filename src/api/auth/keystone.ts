import type { IncomingHttpHeaders } from 'node:http';
import type { ApplicationCredential, Delegations } from '../../app/credentials/delegations.ts';
import type { TokenValidator, ValidToken } from '../../app/credentials/token-validator.ts';
import { CloudError, CredentialError } from '../../openstack/errors.ts';
import { badRequest, httpError } from '../http/api-error.ts';
import type { Permissions, Policy } from '../policy/policy.ts';
import type { Settings } from '../settings.ts';
import { type Authenticator, headerText, unauthorized } from './authenticator.ts';
import type { AccessLevel, Principal } from './policy.ts';

export interface KeystoneAuthOptions {
  readonly authUrl: string;
  readonly validator: TokenValidator;
  readonly delegations: Delegations;
  readonly settings: Settings;
  readonly policy: Policy;
}

function accessLevelOf({ details }: ValidToken, permissions: Permissions, settings: Settings): AccessLevel {
  const guestRole = settings.stack_user_role.toLowerCase();
  if (details.roles?.some(({ name }) => name?.toLowerCase() === guestRole)) return 'guest';
  return permissions.allows('context_is_admin') ? 'admin' : 'user';
}

/** Answers 503 and not 401: the caller's credentials may be valid, and the server just cannot check them. */
function keystoneUnavailable(cause: unknown): never {
  if (!(cause instanceof CloudError || cause instanceof CredentialError)) throw cause;
  throw Object.assign(httpError(503, 'Keystone could not be asked about the token.'), { cause });
}

function offeredCredential(headers: IncomingHttpHeaders): ApplicationCredential | undefined {
  const id = headerText(headers, 'x-application-credential-id');
  const secret = headerText(headers, 'x-application-credential-secret');
  if (id && secret) return { id, secret };
  if (id || secret) throw badRequest('X-Application-Credential-Id and X-Application-Credential-Secret go together.');
  return undefined;
}

/** Keystone mode: every tenant comes with a token of their own. */
export function keystoneAuthenticator({
  authUrl,
  validator,
  delegations,
  settings,
  policy,
}: KeystoneAuthOptions): Authenticator {
  return {
    async authenticate(headers, { fresh = false } = {}): Promise<Principal> {
      const token = await validator
        .validate(headerText(headers, 'x-auth-token') ?? '', { fresh })
        .catch(keystoneUnavailable);
      if (!token) throw unauthorized(`Keystone uri="${authUrl}"`);
      if (!token.details.project)
        throw httpError(403, 'The token is not scoped to a project. Ask Keystone for one with --os-project-name.');
      const permissions = policy.permissionsOf(token);
      const accessLevel = accessLevelOf(token, permissions, settings);
      const offered = offeredCredential(headers);
      return {
        userId: token.details.user.id ?? '',
        userName: token.details.user.name ?? '',
        projectId: token.details.project.id ?? '',
        accessLevel,
        permissions,
        caller: {
          cloud: token.cloud,
          credential: (stored, rootId) => delegations.obtain(token, rootId, stored, offered),
          allProjects: accessLevel === 'admin',
        },
      };
    },
    exchangeSignature: (request) => validator.exchangeSignature(request).catch(keystoneUnavailable),
  };
}
