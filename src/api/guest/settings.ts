import { LRUCache } from 'lru-cache';
import type { GuestSettings } from '../../app/guests/guests.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import type { GuestUser, StackDomain } from '../../provider/host.ts';
import { SettingsError } from '../config-files.ts';
import type { Mode } from '../modes/mode.ts';
import type { Settings } from '../settings.ts';

const GUEST_SESSIONS_KEPT = 500;
const EVERY_ADDRESS = /^\w+:\/\/(0\.0\.0\.0|\[::\]):/;

function stackDomainOf(settings: Settings, { connectAs }: Mode): StackDomain | undefined {
  const { stack_domain: name, stack_domain_admin: admin, stack_domain_password: password } = settings;
  if (!name && !admin && !password) return undefined;
  if (!name || !admin || !password)
    throw new SettingsError('stack_domain, stack_domain_admin and stack_domain_password go together');
  if (!connectAs) throw new SettingsError('stack_domain is for "auth: keystone"');
  const domain = { name };
  const cloud = connectAs({ kind: 'password', user: { name: admin, domain }, password, scope: { domain } });
  const sessions = new LRUCache<string, Cloud, GuestUser>({
    max: GUEST_SESSIONS_KEPT,
    memoMethod: (_key, _stale, { context: { userId, password, projectId } }) =>
      connectAs({ kind: 'password', user: { id: userId }, password, scope: { project: { id: projectId } } }),
  });
  return {
    cloud,
    role: settings.stack_user_role,
    // Adopted data may name any user, so a session is shared only with those who have its password.
    connectAs: (user) => sessions.memo(JSON.stringify([user.userId, user.password, user.projectId]), { context: user }),
  };
}

/** How guests reach a server: as its settings say, or else at the address that it listens on. */
export class ServerGuests implements GuestSettings {
  readonly stackDomain: StackDomain | undefined;
  /** Exact only once the server listens, since the port may be left to the system. */
  listensAt: string;
  readonly #published: string | undefined;

  constructor(settings: Settings, mode: Mode) {
    this.stackDomain = stackDomainOf(settings, mode);
    this.listensAt = `${settings.tls_cert ? 'https' : 'http'}://${settings.listen.replace(/^:?(?=\d+$)/, '127.0.0.1:')}`;
    this.#published = settings.signal_url ?? settings.public_url;
  }

  url(): string | undefined {
    return this.#published ?? (EVERY_ADDRESS.test(this.listensAt) ? undefined : this.listensAt);
  }
}
