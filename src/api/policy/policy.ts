import type { Logger } from 'pino';
import type { ValidToken } from '../../app/credentials/token-validator.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { SettingsError } from '../config-files.ts';
import type { Settings } from '../settings.ts';
import { TYPE_RULE_PREFIX } from './default-rules.ts';
import { evaluator, type Facts, type Rules } from './evaluate.ts';
import { compilePolicy, readPolicyFiles } from './policy-files.ts';

/** What the policy lets one caller do. */
export interface Permissions {
  allows(rule: string): boolean;
  allowsType(type: string): boolean;
}

export const ALL_PERMISSIONS: Permissions = { allows: () => true, allowsType: () => true };

function credentialsOf(details: ValidToken['details']): Facts['credentials'] {
  const { user, project, roles = [], is_admin_project = true } = details;
  return {
    user_id: user.id,
    user: user.id,
    user_domain_id: user.domain?.id,
    project_id: project?.id,
    tenant: project?.id,
    project_domain_id: project?.domain?.id,
    domain_id: null,
    system_scope: null,
    roles: roles.map(({ name = '' }) => name),
    is_admin_project,
    auth_token_info: { token: details as unknown as JsonObject },
  };
}

/** `OS::Nova::Server` is governed by its own rule, by that of `OS::Nova::*` and by that of `OS::*`. */
function rulesForType(type: string): string[] {
  const parts = type.split('::');
  const families = parts.map((_, count) => [...parts.slice(0, count), '*'].join('::'));
  return [type, ...families].map((name) => TYPE_RULE_PREFIX + name);
}

const RELOAD_MILLISECONDS = 2000;

/** The rules in force. */
export class Policy {
  rules: Rules;

  constructor(rules: Rules) {
    this.rules = rules;
  }

  permissionsOf({ details }: ValidToken): Permissions {
    const { rules } = this;
    const credentials = credentialsOf(details);
    // As in Heat, the target is always the caller's own project. Which stacks a caller reaches is checked separately.
    const target = new Map([['project_id', details.project?.id ?? '']]);
    const is_admin = evaluator(rules, { credentials, target })('context_is_admin');
    const allows = evaluator(rules, { credentials: { ...credentials, is_admin }, target });
    return { allows, allowsType: (type) => rulesForType(type).every((name) => !rules.has(name) || allows(name)) };
  }

  /** Applies changes to the policy files until the server stops. While a file is faulty, the rules stay as they are. */
  async follow({
    settings,
    clock,
    log,
    stopping,
  }: {
    settings: Settings;
    clock: Clock;
    log: Logger;
    stopping: AbortSignal;
  }): Promise<void> {
    let [applied, reported] = ['', ''];
    while (!stopping.aborted) {
      try {
        const files = await clock.during(readPolicyFiles(settings));
        if (files.length === 0 && settings.policy_dirs.length === 0) return;
        if (JSON.stringify(files) !== applied) {
          const { rules, warnings } = compilePolicy(files, settings);
          this.rules = rules;
          [applied, reported] = [JSON.stringify(files), ''];
          for (const warning of warnings) log.warn(warning);
          log.info({ files: files.map(({ name }) => name) }, 'policy loaded');
        }
      } catch (error) {
        if (!(error instanceof SettingsError)) throw error;
        if (error.message !== reported) log.error(`${error.message}; the policy stays as it was`);
        reported = error.message;
      }
      await clock.sleep(RELOAD_MILLISECONDS, stopping).catch(() => undefined);
    }
  }
}
