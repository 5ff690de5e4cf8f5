import type { RequestOptions } from '../../openstack/cloud.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';

/** Where an object carries its marker, by which a create with a lost reply is recognised. `sent` is the create's body. */
export interface Marker {
  /** The fields to add to a create's body. */
  mark(body: JsonObject, marker: string): JsonObject;
  /** The fields to add to an update's body, if the update would otherwise remove the marker. */
  keep?(body: JsonObject, marker: string): JsonObject;
  /** The fields to replace in a live object, so that users do not see the marker. */
  hide?(live: JsonObject): JsonObject;
  /** The query that narrows the list in which the marker is searched for. */
  query?(marker: string, sent: JsonObject): RequestOptions['query'];
  carries(live: JsonObject, marker: string, sent: JsonObject): boolean;
  /** The id that the client chose: the object is then read, not searched for. */
  id?(marker: string): string;
  /** A field of the user's that holds the marker at first. The user's value is written once the id is stored. */
  readonly borrows?: string;
  readonly naturalKey?: boolean;
}

export const MARKER_KEY = 'brazier-marker';

export const isMarker = (value: unknown): boolean => typeof value === 'string' && /^brazier-[0-9a-f]{32}$/.test(value);

const listOf = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : []);
const mapOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

/** The marker is sent in a text field. The user's own text, if any, replaces it once the id is stored. */
export const inText = (field: string, query?: Marker['query']): Marker => ({
  borrows: field,
  mark: (_body, marker) => ({ [field]: marker }),
  hide: (live) => (isMarker(live[field]) ? { [field]: '' } : {}),
  query: query ?? ((marker) => ({ [field]: marker })),
  carries: (live, marker) => live[field] === marker,
});

export const inDescription: Marker = inText('description');

const addTag = (body: JsonObject, marker: string): JsonObject => ({ tags: [...listOf(body.tags), marker] });

export const inTags: Marker = {
  mark: addTag,
  keep: (body, marker) => ('tags' in body ? addTag(body, marker) : {}),
  hide: (live) => ('tags' in live ? { tags: listOf(live.tags).filter((tag) => !isMarker(tag)) } : {}),
  query: (marker) => ({ tags: marker }),
  carries: (live, marker) => listOf(live.tags).includes(marker),
};

const addMetadata = (body: JsonObject, marker: string): JsonObject => ({
  metadata: { ...mapOf(body.metadata), [MARKER_KEY]: marker },
});

export const inMetadata: Marker = {
  mark: addMetadata,
  keep: (body, marker) => ('metadata' in body ? addMetadata(body, marker) : {}),
  hide: ({ metadata }) => {
    const { [MARKER_KEY]: _marker, ...rest } = mapOf(metadata);
    return metadata === undefined ? {} : { metadata: rest };
  },
  query: (marker) => ({ metadata: JSON.stringify({ [MARKER_KEY]: marker }) }),
  carries: (live, marker) => mapOf(live.metadata)[MARKER_KEY] === marker,
};

/** The marker's 32 digits as a UUID. */
export const markerUuid = (marker: string): string =>
  marker.slice(-32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

/** The client chooses the id, and sends it in this field. */
export const asId = (field = 'id', id: (marker: string) => string = markerUuid): Marker => ({
  id,
  mark: (_body, marker) => ({ [field]: id(marker) }),
  carries: () => true,
});

/**
 * The object is found by its name. A generated name is as good as a marker, because it has a random part and is stored
 * before the create. If users can choose the name, add the handlers of `recoveryByName`.
 */
export const byName: Marker = {
  mark: () => ({}),
  query: (_marker, { name }) => ({ name: String(name) }),
  carries: (live, _marker, { name }) => live.name === name,
};

/** The object cannot carry a marker, and is identified by these fields. */
export const naturalKey = (...fields: string[]): Marker => ({
  naturalKey: true,
  mark: () => ({}),
  query: (_marker, sent) =>
    Object.fromEntries(fields.map((field) => [field, (sent[field] ?? undefined) as string | undefined])),
  carries: (live, _marker, sent) => fields.every((field) => sent[field] === undefined || sent[field] === live[field]),
});
