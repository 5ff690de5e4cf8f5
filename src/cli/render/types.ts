import type { ResourceType } from '../../provider/resource-type.ts';
import type { Constraint, PropertySchema, PropertySchemas } from '../../template/schema/schema.ts';
import { fields } from './table.ts';
import { caution, faint, indent, paragraphs, section, strong } from './text.ts';

type Literal = (text: string) => string;

const MOST_CHOICES = 24;

function constraintText(constraint: Constraint, literal: Literal): string {
  switch (constraint.kind) {
    case 'length':
    case 'range':
      return `${constraint.kind} ${constraint.min ?? ''}..${constraint.max ?? ''}`;
    case 'modulo':
      return `${constraint.offset} modulo ${constraint.step}`;
    case 'allowed_values':
      if (constraint.values.length > MOST_CHOICES) return `one of ${constraint.values.length} values`;
      return `one of ${constraint.values.map((value) => literal(String(value))).join(' | ')}`;
    case 'allowed_pattern':
      return `matching ${literal(constraint.pattern)}`;
    case 'custom':
      return literal(constraint.name);
  }
}

export function traitsOf(schema: PropertySchema, literal: Literal = String): string[] {
  return [
    schema.items ? `list of ${schema.items.type}` : schema.type,
    ...(schema.required ? ['required'] : []),
    ...(schema.default === undefined ? [] : [`default ${literal(JSON.stringify(schema.default))}`]),
    ...(schema.constraints ?? []).map((constraint) => constraintText(constraint, literal)),
    ...(schema.support === 'DEPRECATED' ? ['deprecated'] : []),
  ];
}

export function onChange({ immutable, updatable }: PropertySchema, type: ResourceType): string {
  if (immutable) return 'cannot change';
  return updatable && (type.kind === 'composite' || type.update) ? 'updates in place' : 'a change replaces';
}

function renderProperties(schemas: PropertySchemas, type?: ResourceType): string {
  const blocks = Object.entries(schemas)
    .filter(([, { support }]) => support !== 'HIDDEN')
    .map(([name, schema]) => {
      const inner = schema.fields ?? schema.items?.fields;
      const lines = [
        schema.doc,
        schema.refused && `${caution('Refused:')} ${schema.refused}`,
        inner && renderProperties(inner),
      ];
      const traits = [...traitsOf(schema), ...(type ? [onChange(schema, type)] : [])];
      return `${strong(name)}  ${faint(traits.join(', '))}\n${indent(lines.filter(Boolean).join('\n'), 4)}`.trimEnd();
    });
  return blocks.join('\n');
}

export function renderType(found: ResourceType): string {
  const { type, doc, support, successor, caveat, properties, attributes, updatePolicy } = found;
  const shown = Object.entries(attributes).filter(([, attribute]) => attribute.support !== 'HIDDEN');
  return paragraphs(
    `${strong(type)}\n${doc}`,
    support &&
      support !== 'SUPPORTED' &&
      caution(`Status: ${support}.${successor ? ` Use ${successor} instead.` : ''}`),
    caveat,
    section('Properties', renderProperties(properties, found)),
    section('Update policy', renderProperties(updatePolicy ?? {})),
    section('Attributes', fields(shown.map(([name, attribute]) => [name, attribute.doc]))),
  );
}
