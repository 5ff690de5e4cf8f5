import { isDeepStrictEqual } from 'node:util';
import { isEmpty, type LiveValue, Special, type Verbatim } from '../../provider/discovery.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { FUNCTIONS } from '../../template/functions/table.ts';
import { writeYaml } from '../../template/parse/write-yaml.ts';
import type { PropertySchema } from '../../template/schema/schema.ts';
import { fromPlain } from '../../template/value/plain.ts';
import type { Value } from '../../template/value/value.ts';

/** Gives the expression for a link or a setting, or `undefined` to leave it out. */
export type Resolve = (special: Exclude<Special['is'], Verbatim>) => Json | undefined;

/** A user's map whose only key is a function's name would be read as a call, so it is built by a call. */
function asData(map: JsonObject): Json {
  const [key, ...others] = Object.keys(map);
  if (key === undefined || others.length > 0 || !Object.hasOwn(FUNCTIONS, key)) return map;
  return { map_replace: [{ key: map[key] }, { keys: { key } }] };
}

/** A live value as a template writes it: links resolved, and nothing that is empty or the default. */
export function written(
  value: LiveValue,
  schema: PropertySchema | undefined,
  resolve: Resolve,
  keepsEmpty = false,
): Json | undefined {
  if (value instanceof Special) return value.is.as === 'verbatim' ? value.is.value : resolve(value.is);
  let result = value as Json | undefined;
  if (Array.isArray(value)) {
    // An item that has only defaults is still an item, such as a rule that allows everything.
    const items = value.map((item: LiveValue) => written(item, schema?.items, resolve, true));
    result = items.filter((item) => item !== undefined);
  } else if (isJsonObject(value)) {
    const entries = Object.entries(value).flatMap(([key, item]) => {
      const field = schema?.fields && Object.hasOwn(schema.fields, key) ? schema.fields[key] : undefined;
      const text = written(item, field, resolve, !schema?.fields);
      return text === undefined ? [] : [[key, text]];
    });
    result = asData(Object.fromEntries(entries));
  }
  if (keepsEmpty) return result ?? undefined;
  return isEmpty(result) || isDeepStrictEqual(result, schema?.default) ? undefined : result;
}

export interface Entry {
  readonly name: string;
  readonly definition: JsonObject;
  readonly comments?: readonly string[];
}

const isReference = (value: Value): boolean =>
  value.kind === 'map' &&
  value.entries.size === 1 &&
  /^get_(resource|param|attr)$/.test([...value.entries.keys()].join());

const yaml = (data: JsonObject): string => writeYaml(fromPlain(data), { readable: true, isInline: isReference });
const comment = (text: string): string => `# ${text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, ' ')}\n`;

function section(title: string, entries: readonly Entry[]): string[] {
  const blocks = entries.map(({ name, definition, comments = [] }) =>
    (comments.map(comment).join('') + yaml({ [name]: definition })).replace(/^(?=.)/gm, '  '),
  );
  return blocks.length > 0 ? [`${title}:\n${blocks.join('\n')}`] : [];
}

export function templateText(description: string, sections: Readonly<Record<string, readonly Entry[]>>): string {
  const body = Object.entries(sections).flatMap(([title, entries]) => section(title, entries));
  return ['heat_template_version: 2021-04-16\n', yaml({ description }), ...body].join('\n');
}

export function importsText(imports: JsonObject): string {
  const header = [
    'The objects that stack.yaml describes. Give this file to `up` with -e to take them over.',
    'Without it, `up` builds a copy.',
  ];
  return header.map(comment).join('') + yaml({ imports });
}
