import { configCodec } from '../engine/index.ts';
import type { SoftwareConfig, SoftwareConfigs } from '../provider/host.ts';
import type { DocumentRecord, Store } from '../store/contracts/store.ts';
import { Refusal } from './errors.ts';

const KIND = 'software-config';

export interface ConfigQuery {
  readonly limit?: number;
  readonly marker?: string;
  readonly allProjects?: boolean;
}

const configIn = ({ body, id }: DocumentRecord): SoftwareConfig => configCodec.decode(body, id);

export class ProjectConfigs implements SoftwareConfigs {
  readonly #store: Store;
  readonly #projectId: string;

  constructor(store: Store, projectId: string) {
    this.#store = store;
    this.#projectId = projectId;
  }

  async get(id: string): Promise<SoftwareConfig | undefined> {
    const document = await this.#store.getDocument(KIND, id);
    return document?.projectId === this.#projectId ? configIn(document) : undefined;
  }

  async put(config: SoftwareConfig): Promise<void> {
    const { id, createdAt } = config;
    // An adopted config's id is whatever the tenant said it was.
    const owner = (await this.#store.getDocument(KIND, id))?.projectId ?? this.#projectId;
    if (owner !== this.#projectId) throw new Refusal('invalid', `The id ${id} is taken.`);
    const body = configCodec.encode(config);
    return this.#store.putDocument({ kind: KIND, id, projectId: this.#projectId, createdAt, body });
  }

  async delete(id: string): Promise<void> {
    if (await this.get(id)) await this.#store.deleteDocument(KIND, id);
  }

  async list({ limit, marker, allProjects }: ConfigQuery = {}): Promise<(SoftwareConfig & { projectId: string })[]> {
    const projectId = allProjects ? undefined : this.#projectId;
    const documents = await this.#store.listDocuments({ kind: KIND, projectId, limit, marker });
    return documents.map((document) => ({ ...configIn(document), projectId: document.projectId }));
  }

  count(): Promise<number> {
    return this.#store.countDocuments({ kind: KIND, projectId: this.#projectId });
  }
}
