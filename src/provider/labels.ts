import { createHash } from 'node:crypto';
import { isJsonObject, type Json, type JsonObject } from '../runtime/json.ts';

// Brazier writes two things on the objects that it makes. The marker is random, and finds an object whose create had
// no reply. The label says whose object it is, and finds it when the state is lost: `brazier-STATE:STACK:PATH`.

export const MARKER_KEY = 'brazier-marker';
export const LABEL_KEY = 'brazier-label';

const MARKER = 'brazier-[0-9a-f]{32}';
const LABEL = 'brazier-([0-9a-f]{8}):([\\w.%~-]+):([\\w.%~:-]+)';
const OWN_TEXT = new RegExp(`^(?:(${MARKER})|(?:(${MARKER}) )?(${LABEL}))$`);

/** The longest text that most services take in a description, a tag or a metadata value. */
const USUAL_LENGTH = 255;

/** Whose an object is. */
export interface Label {
  /** Eight hex digits that stand for the state. */
  readonly state: string;
  /** The root stack's name. */
  readonly stack: string;
  /** Resource names from the root stack down. */
  readonly path: readonly string[];
}

/** A label as it was found on an object. A stack or path that was too long for the field is a digest, after a `~`. */
export interface FoundLabel {
  readonly text: string;
  readonly state: string;
  readonly stack: string;
  readonly path: string;
}

const percent = (character: string): string => Buffer.from(character).toString('hex').replace(/../g, '%$&');
const escaped = (name: string): string => name.replace(/[^\w.-]/gu, percent);
const digest = (text: string): string => `~${createHash('sha256').update(text).digest('hex').slice(0, 12)}`;
const spellings = (names: readonly string[]): [string, string] => {
  const text = names.map(escaped).join(':');
  return [text, digest(text)];
};

/** The label in at most `length` characters, which must be 44 or more. The path stays readable for as long as it can. */
export function labelText({ state, stack, path }: Label, length = USUAL_LENGTH): string {
  const texts = spellings(path).flatMap((at) => spellings([stack]).map((name) => `brazier-${state}:${name}:${at}`));
  return texts.find((text) => text.length <= length) ?? (texts.at(-1) as string);
}

export const isOfStack = (label: FoundLabel, stack: string): boolean => spellings([stack]).includes(label.stack);
export const isOfPath = (label: FoundLabel, path: readonly string[]): boolean => spellings(path).includes(label.path);

/** The name that follows `parent` in a label's path, if the label is of something inside `parent`. */
export function memberInLabel({ path }: FoundLabel, parent: readonly string[]): string | undefined {
  const prefix = `${spellings(parent)[0]}:`;
  return path.startsWith(prefix) ? /^[\w-]+(?=:|$)/.exec(path.slice(prefix.length))?.[0] : undefined;
}

/** Whether a text is a marker, a label, or both, and so is not the user's. */
export const isOwnText = (value: unknown): value is string => typeof value === 'string' && OWN_TEXT.test(value);

export function markerIn(value: unknown): string | undefined {
  const [, alone, beforeLabel] = OWN_TEXT.exec(String(value)) ?? [];
  return alone ?? beforeLabel;
}

export function labelIn(value: unknown): FoundLabel | undefined {
  const [, , , text, state = '', stack = '', path = ''] = OWN_TEXT.exec(String(value)) ?? [];
  return text === undefined ? undefined : { text, state, stack, path };
}

/** What a description holds when the user has none: the marker, and the label if there is one. */
export const markedText = (marker: string, label: Label | undefined, length = USUAL_LENGTH): string =>
  label ? `${marker} ${labelText(label, length - marker.length - 1)}` : marker;

/**
 * A live description with another label, or with nothing of Brazier's if `label` is `undefined`. A user's own
 * description is returned as it is.
 */
export function relabelledText(text: string, label: Label | undefined, length = USUAL_LENGTH): string {
  if (text && !isOwnText(text)) return text;
  const marker = markerIn(text);
  return !label ? '' : marker ? markedText(marker, label, length) : labelText(label, length);
}

/** Live tags with another label, or with nothing of Brazier's if `label` is `undefined`. */
export const relabelledTags = (tags: readonly string[], label: Label | undefined): string[] =>
  label ? [...tags.filter((tag) => !labelIn(tag)), labelText(label)] : tags.filter((tag) => !isOwnText(tag));

/** The texts of Brazier's own on an object, wherever its service keeps them. */
export function ownTextsOf({ description, tags, metadata }: JsonObject): string[] {
  const entries = isJsonObject(metadata) ? [metadata[MARKER_KEY], metadata[LABEL_KEY]] : [];
  return [description, ...(Array.isArray(tags) ? tags : []), ...entries].filter(isOwnText);
}

export const labelOn = (object: JsonObject): FoundLabel | undefined => ownTextsOf(object).map(labelIn).find(Boolean);

/**
 * Whether `relabel` has to leave an object alone: it is asked to remove the label, but another stack has taken the
 * object over and written its own.
 */
export function isTakenOver(object: JsonObject, own: Label | undefined, wanted: Label | undefined): boolean {
  const found = labelOn(object);
  return !wanted && !!own && !!found && !(found.state === own.state && isOfStack(found, own.stack));
}

/** The object as its user sees it. */
export function withoutLabels(object: JsonObject): JsonObject {
  const { description, tags, metadata } = object;
  const shown: Record<string, Json | undefined> = { ...object };
  if (isOwnText(description)) shown.description = '';
  if (Array.isArray(tags)) shown.tags = tags.filter((tag) => !isOwnText(tag));
  if (isJsonObject(metadata)) {
    const { [MARKER_KEY]: _marker, [LABEL_KEY]: _label, ...users } = metadata;
    shown.metadata = users;
  }
  return shown;
}
