import type { JsonObject } from '../../runtime/json.ts';
import { type CloudState, defineTable, notFound, type TableOf, timestamp } from '../kit/index.ts';

export type Noun = 'secret' | 'container' | 'order';

export interface Owner {
  readonly project_id: string;
  readonly creator_id: string;
}

/** `shown` is the API's representation without its URLs, which depend on the address that a request was sent to. */
export interface Stored extends Owner {
  readonly id: string;
  readonly name: string | null;
  readonly shown: JsonObject;
  readonly payload?: string;
  /** A container's secrets, by name. */
  readonly holds?: readonly { readonly name: string | null; readonly id: string }[];
  /** What an order generated. */
  readonly made?: { readonly noun: Noun; readonly id: string };
}

const table = (noun: Noun): TableOf<Stored> =>
  defineTable<Stored>(`barbican.${noun}`, {
    missing: () => notFound(`No such ${noun} was found.`),
  });

export const TABLES: Readonly<Record<Noun, TableOf<Stored>>> = {
  secret: table('secret'),
  container: table('container'),
  order: table('order'),
};

export const idIn = (reference: unknown): string => String(reference).split('/').at(-1) as string;

export const isStored = (cloud: CloudState, reference: string): boolean =>
  [TABLES.secret, TABLES.container].some((each) => each(cloud).get(idIn(reference)));

export function store(
  cloud: CloudState,
  noun: Noun,
  { project_id, creator_id }: Owner,
  content: Omit<Stored, 'id' | keyof Owner>,
): Stored {
  const now = timestamp(cloud).slice(0, -1);
  const shown = { status: 'ACTIVE', created: now, updated: now, ...content.shown };
  return TABLES[noun](cloud).put({ ...content, id: cloud.random.uuid(), project_id, creator_id, shown });
}
