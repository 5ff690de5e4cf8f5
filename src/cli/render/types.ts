import type { TypeSchema } from '../../engine/resource-type.ts';
import type { Constraint, PropertySchema, PropertySchemas } from '../../template/schema.ts';
import { fields } from './table.ts';
import { caution, faint, indent, paragraphs, strong } from './text.ts';

function constraintText(constraint: Constraint): string {
  switch (constraint.kind) {
    case 'length':
    case 'range':
      return `${constraint.kind} ${constraint.min ?? ''}..${constraint.max ?? ''}`;
    case 'modulo':
      return `${constraint.offset} modulo ${constraint.step}`;
    case 'allowed_values':
      return `one of ${constraint.values.map(String).join(' | ')}`;
    case 'allowed_pattern':
      return `matching ${constraint.pattern}`;
    case 'custom':
      return constraint.name;
  }
}

function traits(schema: PropertySchema, isTop: boolean): string {
  const onChange = schema.immutable ? 'cannot change' : schema.updatable ? 'updates in place' : 'a change replaces';
  return [
    schema.items ? `list of ${schema.items.type}` : schema.type,
    schema.required && 'required',
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
    ...(schema.constraints ?? []).map(constraintText),
    isTop && onChange,
    schema.support === 'DEPRECATED' && 'deprecated',
  ]
    .filter(Boolean)
    .join(', ');
}

function renderProperties(schemas: PropertySchemas, isTop: boolean): string {
  const blocks = Object.entries(schemas)
    .filter(([, { support }]) => support !== 'HIDDEN')
    .map(([name, schema]) => {
      const inner = schema.fields ?? schema.items?.fields;
      const lines = [
        schema.doc,
        schema.refused && `${caution('Refused:')} ${schema.refused}`,
        inner && renderProperties(inner, false),
      ];
      return `${strong(name)}  ${faint(traits(schema, isTop))}\n${indent(lines.filter(Boolean).join('\n'), 4)}`.trimEnd();
    });
  return blocks.join('\n');
}

export function renderType({
  type,
  doc,
  support,
  successor,
  caveat,
  properties,
  attributes,
  updatePolicy,
}: TypeSchema): string {
  const section = (title: string, body: string): string => body && `${title}\n${indent(body, 2)}`;
  const shown = Object.entries(attributes).filter(([, attribute]) => attribute.support !== 'HIDDEN');
  return paragraphs(
    `${strong(type)}\n${doc}`,
    support &&
      support !== 'SUPPORTED' &&
      caution(`Status: ${support}.${successor ? ` Use ${successor} instead.` : ''}`),
    caveat,
    section('Properties', renderProperties(properties, true)),
    section('Update policy', renderProperties(updatePolicy ?? {}, false)),
    section('Attributes', fields(shown.map(([name, attribute]) => [name, attribute.doc]))),
  );
}
