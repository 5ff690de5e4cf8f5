import type { GuestSettings } from '../../app/guests/guests.ts';
import type { StackDomain } from '../../provider/host.ts';
import { SettingsError } from '../config-files.ts';
import type { Mode } from '../modes/mode.ts';
import type { Settings } from '../settings.ts';

const EVERY_ADDRESS = /^\w+:\/\/(0\.0\.0\.0|\[::\]):/;

function stackDomainOf(settings: Settings, { connectAs }: Mode): StackDomain | undefined {
  const { stack_domain: name, stack_domain_admin: admin, stack_domain_password: password } = settings;
  if (!name && !admin && !password) return undefined;
  if (!name || !admin || !password)
    throw new SettingsError('stack_domain, stack_domain_admin and stack_domain_password go together');
  if (!connectAs) throw new SettingsError('stack_domain is for "auth: keystone"');
  const domain = { name };
  const cloud = connectAs({ kind: 'password', user: { name: admin, domain }, password, scope: { domain } });
  return { cloud, role: settings.stack_user_role };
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
