import { Catalog } from './catalog.ts';
import type { Guard } from './cloud.ts';
import type { CloudConfig } from './config.ts';
import { RequestTracker } from './guard.ts';
import type { Sender } from './http/sender.ts';
import type { Poller } from './poller.ts';
import type { Session, Token } from './session.ts';
import type { VersionRange } from './versions.ts';

/** What all users of one session share within one region. */
export class Region {
  readonly session: Session;
  readonly sender: Sender;
  /** The requests for versions and extensions, which all callers share. */
  readonly requests = new RequestTracker();
  readonly versions = new Map<string, Promise<VersionRange>>();
  readonly extensions = new Map<string, Promise<ReadonlySet<string>>>();
  readonly pollers = new Map<string, Poller<unknown>>();
  readonly #config: CloudConfig;
  #known: { readonly token: Token; readonly catalog: Catalog } | undefined;
  #name: string | undefined;

  constructor(config: CloudConfig, session: Session, sender: Sender, name: string | undefined) {
    this.#config = config;
    this.session = session;
    this.sender = sender;
    this.#name = name;
  }

  async catalog(guard: Guard): Promise<Catalog> {
    const token = await this.session.token(guard);
    if (this.#known?.token !== token) {
      this.#known = { token, catalog: new Catalog(this.#config, token.details, this.#name) };
      // A default region stays the same, in whatever order the next token's catalog comes.
      this.#name ??= this.#known.catalog.region;
    }
    return this.#known.catalog;
  }
}
