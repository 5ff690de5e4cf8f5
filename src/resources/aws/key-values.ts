import { type Prop, prop } from '../../provider/schema-builders.ts';

export type KeyValue = { readonly Key: string; readonly Value: string };

export const keyValue: Prop<KeyValue | undefined> = prop.mapOf(
  { Key: prop.string({ required: true, doc: 'The key.' }), Value: prop.string({ required: true, doc: 'Its value.' }) },
  { doc: 'One key and its value.' },
);

export const mapOfTags = (tags: readonly KeyValue[] = []): Record<string, string> =>
  Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]));

export const tagsOfMap = (map: Readonly<Record<string, string>>): KeyValue[] =>
  Object.entries(map).map(([Key, Value]) => ({ Key, Value }));
