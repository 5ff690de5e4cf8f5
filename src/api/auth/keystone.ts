import type { IncomingHttpHeaders } from 'node:http';
import type { ApplicationCredential, Delegations } from '../../app/credentials/delegations.ts';
import type { TokenValidator, ValidToken } from '../../app/credentials/token-validator.ts';
import { CloudError, CredentialError } from '../../openstack/errors.ts';
import { badRequest, httpError } from '../http/api-error.ts';
import type { Settings } from '../settings.ts';
import { type Authenticator, headerText, unauthorized } from './authenticator.ts';
import type { AccessLevel, Principal } from './policy.ts';

export interface KeystoneAuthOptions {
  readonly authUrl: string;
  readonly validator: TokenValidator;
  readonly delegations: Delegations;
  readonly settings: Settings;
}

function accessLevelOf({ details }: ValidToken, settings: Settings): AccessLevel {
  const held = new Set(details.roles?.map(({ name }) => name?.toLowerCase()));
  const has = (roles: readonly string[]): boolean => roles.some((role) => held.has(role.toLowerCase()));
  if (!details.project) return 'none';
  if (has([settings.stack_user_role])) return 'guest';
  if (has(settings.admin_roles)) return details.is_admin_project === false ? 'member' : 'admin';
  if (has(settings.member_roles)) return 'member';
  return has(settings.reader_roles) ? 'reader' : 'none';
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
}: KeystoneAuthOptions): Authenticator {
  async function validate(token: string | undefined): Promise<ValidToken | undefined> {
    try {
      return token === undefined ? undefined : await validator.validate(token);
    } catch (cause) {
      // 503 and not 401: the caller's token may be valid, and the server just cannot check it.
      if (!(cause instanceof CloudError || cause instanceof CredentialError)) throw cause;
      throw Object.assign(httpError(503, 'Keystone could not be asked about the token.'), { cause });
    }
  }

  return {
    async authenticate(headers): Promise<Principal> {
      const token = await validate(headerText(headers, 'x-auth-token'));
      if (!token) throw unauthorized(`Keystone uri="${authUrl}"`);
      const accessLevel = accessLevelOf(token, settings);
      const offered = offeredCredential(headers);
      return {
        userId: token.details.user.id ?? '',
        userName: token.details.user.name ?? '',
        projectId: token.details.project?.id ?? '',
        accessLevel,
        caller: {
          cloud: token.cloud,
          credential: (stored) => delegations.obtain(token, stored, offered),
          allProjects: accessLevel === 'admin',
        },
      };
    },
  };
}
