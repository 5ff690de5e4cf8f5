import { onChange, traitsOf } from '../src/cli/render/types.ts';
import type { TypeRegistry } from '../src/engine/source/type-registry.ts';
import type { ResourceType } from '../src/provider/resource-type.ts';
import { DEFAULT_ALIASES } from '../src/template/environment/registry.ts';
import type { PropertySchemas } from '../src/template/schema/schema.ts';
import { passedOnLab } from '../test/contract/records.ts';

export const REFERENCE = new URL('../docs/resource-types.md', import.meta.url);

const INTRODUCTION = `# Resource types

<!-- Generated from the types' schemas by \`npm run docs:types\`. -->

\`brazier types TYPE\` shows the same for one type, a [plug-in](plugins.md)'s too. Every type also has the attribute
\`show\`. \`a.b\` is the key \`b\` of the map \`a\`, or of each map in the list \`a\`. Old spellings of properties are accepted
but not listed. "Lab" is the test cloud in \`tools/lab\`: real OpenStack services over drivers that do nothing.`;

const code = (text: string): string => `\`${text}\``;
const link = ({ type }: ResourceType): string =>
  `[${type.split('::').at(-1)}](#${type.toLowerCase().replaceAll(':', '')})`;
const familyOf = (type: string): string => type.split('::').slice(0, -1).join('::');

function table(heads: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return rows.length === 0 ? '' : [heads, heads.map(() => '---'), ...rows].map(line).join('\n');
}

function byFamily<T>(items: readonly T[], name: (item: T) => string, show: (item: T) => string): string {
  const families = [...new Set(items.map((item) => familyOf(name(item))))];
  const members = (family: string): T[] => items.filter((item) => familyOf(name(item)) === family);
  return table(
    ['Family', 'Types'],
    families.map((family) => [code(family), members(family).map(show).join(', ')]),
  );
}

function propertyRows(schemas: PropertySchemas, type?: ResourceType, prefix = ''): string[][] {
  return Object.entries(schemas).flatMap(([name, schema]) => {
    if (schema.support === 'HIDDEN') return [];
    if (schema.refused) return [[code(prefix + name), '', '', `**Refused:** ${schema.refused}.`]];
    return [
      [code(prefix + name), traitsOf(schema, code).join(', '), type ? onChange(schema, type) : '', schema.doc],
      ...propertyRows(schema.fields ?? schema.items?.fields ?? {}, undefined, `${prefix}${name}.`),
    ];
  });
}

function whereTested({ type }: ResourceType): string {
  const ran = Object.keys(passedOnLab.entries).some((title) => title.split(' ')[0] === type);
  return ran
    ? '**Tested** on the lab and on the sandbox.'
    : '**Tested** only on the sandbox: it has not passed on its real service.';
}

function section(type: ResourceType): string[] {
  const { doc, successor, caveat, extensions = [], properties, updatePolicy = {} } = type;
  const attributes = Object.entries(type.attributes).filter(([, { support }]) => support !== 'HIDDEN');
  return [
    `## ${type.type}`,
    [
      doc,
      successor && `Prefer ${code(successor)}.`,
      extensions.length > 0 && `It needs Neutron's ${extensions.map(code).join(' and ')} extension.`,
    ]
      .filter(Boolean)
      .join(' '),
    whereTested(type),
    caveat ? `**Limit:** ${caveat}` : '',
    table(['Property', 'Value', 'On change', 'Meaning'], propertyRows(properties, type)),
    table(
      ['Update policy', 'Value', 'Meaning'],
      propertyRows(updatePolicy).map((row) => row.toSpliced(2, 1)),
    ),
    table(
      ['Attribute', 'Meaning'],
      attributes.map(([name, attribute]) => [code(name), attribute.doc]),
    ),
  ];
}

export function typeReference(registry: TypeRegistry): string {
  const current = registry.all().filter(({ support }) => support !== 'HIDDEN');
  const hidden = registry.all().filter(({ support }) => support === 'HIDDEN');
  const old = hidden.filter(({ acceptsAnything }) => !acceptsAnything);
  const retired = hidden.filter(({ acceptsAnything }) => acceptsAnything);
  const withSuccessor = ({ type, successor }: ResourceType): string[] => [code(type), successor ? code(successor) : ''];
  const blocks = [
    INTRODUCTION,
    byFamily(current, ({ type }) => type, link),
    '## Old names',
    'These still work.',
    table(
      ['Name', 'Successor'],
      [...Array.from(DEFAULT_ALIASES, (names) => names.map(code)), ...old.map(withSuccessor)],
    ),
    '## Retired types',
    'As in Heat, these take any properties and create nothing. Using one gives a warning.',
    table(['Name', 'Successor'], retired.map(withSuccessor)),
    '## Unsupported types',
    'A template with one of these is refused before anything is created.',
    table(
      ['Name', 'Reason'],
      Array.from(registry.unsupported, ([name, reason]) => [code(name), reason]),
    ),
    ...current.flatMap(section),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
