import type { RequestOptions } from '../../openstack/cloud.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import {
  isOwnText,
  type Label,
  labelText,
  MARKER_KEY,
  markedText,
  markerIn,
  relabelledTags,
  relabelledText,
} from '../labels.ts';

/** Where an object carries its marker, by which a create with a lost reply is recognised. `sent` is the create's body. */
export interface Marker {
  /** The fields to add to a create's body. */
  mark(body: JsonObject, marker: string, label?: Label): JsonObject;
  /** The fields to add to an update's body, if the update would otherwise remove the marker. */
  keep?(body: JsonObject, marker: string, label?: Label): JsonObject;
  /** The fields to replace in a live object, so that users do not see the marker. */
  hide?(live: JsonObject): JsonObject;
  /** The query that narrows the list in which the marker is searched for. */
  query?(marker: string, sent: JsonObject, label?: Label): RequestOptions['query'];
  carries(live: JsonObject, marker: string, sent: JsonObject): boolean;
  /** The fields that give a live object this label, or remove it. Without this, objects get no label. */
  relabel?(live: JsonObject, label: Label | undefined): JsonObject;
  /** The id that the client chose: the object is then read, not searched for. */
  id?(marker: string): string;
  /** A field of the user's that holds the marker at first. The user's value is written once the id is stored. */
  readonly borrows?: string;
  readonly naturalKey?: boolean;
}

const listOf = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : []);
const mapOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

/** The marker is sent in a text field. The user's own text, if any, replaces it once the id is stored. */
export const inText = (field: string, query?: Marker['query']): Marker => ({
  borrows: field,
  mark: (_body, marker) => ({ [field]: marker }),
  hide: (live) => (isOwnText(live[field]) ? { [field]: '' } : {}),
  query: query ?? ((marker) => ({ [field]: marker })),
  carries: (live, marker) => live[field] === marker,
});

export const inDescription: Marker = inText('description');

/** Like `inDescription`, with the label after the marker. `length` is the most that the service takes. */
export const inLabelledDescription = (length?: number): Marker => ({
  ...inDescription,
  mark: (_body, marker, label) => ({ description: markedText(marker, label, length) }),
  keep: (body, _marker, label) =>
    label && body.description !== undefined && !body.description ? { description: labelText(label, length) } : {},
  query: (marker, _sent, label) => ({ description: markedText(marker, label, length) }),
  carries: (live, marker) => markerIn(live.description) === marker,
  relabel(live, label) {
    const before = String(live.description ?? '');
    const description = relabelledText(before, label, length);
    return description === before ? {} : { description };
  },
});

const addTag = (body: JsonObject, marker: string, label?: Label): JsonObject => ({
  tags: [...listOf(body.tags), marker, ...(label ? [labelText(label)] : [])],
});

export const inTags: Marker = {
  mark: addTag,
  keep: (body, marker, label) => ('tags' in body ? addTag(body, marker, label) : {}),
  hide: (live) => ('tags' in live ? { tags: listOf(live.tags).filter((tag) => !isOwnText(tag)) } : {}),
  query: (marker) => ({ tags: marker }),
  carries: (live, marker) => listOf(live.tags).includes(marker),
};

/** Like `inTags`, with the label as a second tag. */
export const inLabelledTags: Marker = {
  ...inTags,
  relabel(live, label) {
    const before = listOf(live.tags).map(String);
    const tags = relabelledTags(before, label);
    return tags.length === before.length && tags.every((tag) => before.includes(tag)) ? {} : { tags };
  },
};

/** The marker is one more entry of a map field. */
export function inMap(field: string): Marker {
  const mark: Marker['mark'] = (body, marker) => ({ [field]: { ...mapOf(body[field]), [MARKER_KEY]: marker } });
  return {
    mark,
    keep: (body, marker) => (field in body ? mark(body, marker) : {}),
    hide(live) {
      const { [MARKER_KEY]: _marker, ...rest } = mapOf(live[field]);
      return live[field] === undefined ? {} : { [field]: rest };
    },
    carries: (live, marker) => mapOf(live[field])[MARKER_KEY] === marker,
  };
}

export const inMetadata: Marker = {
  ...inMap('metadata'),
  query: (marker) => ({ metadata: JSON.stringify({ [MARKER_KEY]: marker }) }),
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
