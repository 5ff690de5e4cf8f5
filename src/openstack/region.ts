import { Catalog } from './catalog.ts';
import type { Guard } from './cloud.ts';
import type { CloudConfig } from './config.ts';
import { RequestTracker } from './guard.ts';
import type { Sender } from './http/sender.ts';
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
  readonly #config: CloudConfig;
  #known: { readonly token: Token; readonly catalog: Catalog } | undefined;
  #name: string | undefined;
  readonly #warn: ((message: string) => void) | undefined;

  constructor(
    config: CloudConfig,
    session: Session,
    sender: Sender,
    name: string | undefined,
    warn?: (message: string) => void,
  ) {
    this.#config = config;
    this.session = session;
    this.sender = sender;
    this.#name = name;
    this.#warn = warn;
  }

  async catalog(guard: Guard): Promise<Catalog> {
    const token = await this.session.token(guard);
    if (this.#known?.token !== token) {
      const catalog = new Catalog(this.#config, token.details, this.#name);
      if (!this.#known) this.#warnIfNotChosen(catalog);
      this.#known = { token, catalog };
      // A default region stays the same, in whatever order the next token's catalog comes.
      this.#name ??= catalog.region;
    }
    return this.#known.catalog;
  }

  #warnIfNotChosen({ region, regions }: Catalog): void {
    const { region: configured, listedRegions = [] } = this.#config;
    const others = (configured === undefined ? regions : listedRegions).filter((name) => name !== region);
    if (this.#name !== configured || others.length === 0) return;
    this.#warn?.(
      `no region is chosen, so ${region} is used. The cloud also has ${others.join(', ')}: choose one with ` +
        '--os-region-name, OS_REGION_NAME or region_name.',
    );
  }
}
