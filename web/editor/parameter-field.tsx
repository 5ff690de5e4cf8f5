import { type ReactNode, useId } from 'react';
import type { FormField, TypedValue } from '../../src/api/dashboard/protocol.ts';
import { valueText } from '../lib/format.ts';
import { ListControl, Suggestions, TextControl } from './value-controls.tsx';

type Constraint = FormField['constraints'][number];

interface FieldProps {
  readonly field: FormField;
  /** Undefined if the user has left the field alone. */
  readonly typed: TypedValue | undefined;
  readonly errors: readonly string[];
  readonly isLocked: boolean;
  onChange(value: TypedValue | undefined): void;
}

function bounds(min: number | undefined, max: number | undefined): string {
  if (min === undefined) return `at most ${max}`;
  return max === undefined ? `at least ${min}` : `${min} to ${max}`;
}

function ruleOf(constraint: Constraint, { type }: FormField): string | undefined {
  if (constraint.description) return constraint.description;
  switch (constraint.kind) {
    case 'range':
      return bounds(constraint.min, constraint.max);
    case 'length':
      return `${bounds(constraint.min, constraint.max)} ${type === 'string' ? 'characters' : 'items'}`;
    case 'modulo':
      return `${constraint.offset} plus a multiple of ${constraint.step}`;
    case 'allowed_pattern':
      return `matching ${constraint.pattern}`;
    case 'allowed_values':
      return type === 'comma_delimited_list' ? `any of ${constraint.values.map(valueText).join(', ')}` : undefined;
    case 'custom':
      return constraint.name;
  }
}

function choicesOf({ type, constraints, hidden }: FormField): string[] | undefined {
  if (hidden || type === 'comma_delimited_list') return undefined;
  if (type === 'boolean') return ['true', 'false'];
  return constraints.flatMap((each) => (each.kind === 'allowed_values' ? [each.values.map(String)] : []))[0];
}

const ORIGINS: Readonly<Record<FormField['origin'], string>> = {
  missing: 'required',
  default: 'default',
  environment: 'from an environment',
  stack: '',
};

function Control({ id, field, typed, errors, isLocked, onChange }: FieldProps & { id: string }): ReactNode {
  const { name, label = name, type, hidden, origin, constraints } = field;
  const value = typed ?? field.value ?? '';
  const attributes = {
    id,
    disabled: isLocked,
    required: origin === 'missing' && typeof typed !== 'string',
    'aria-invalid': errors.length > 0,
    'aria-describedby': `${id}-about`,
  };
  const text = typeof value === 'string' ? value : value.join(',');
  const choices = choicesOf(field);
  if (choices) {
    return (
      <select {...attributes} value={text} onChange={({ target }) => onChange(target.value)}>
        {[...new Set([...(choices.includes(text) ? [] : [text]), ...choices])].map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    );
  }
  if (hidden) {
    return (
      <TextControl
        attributes={attributes}
        kind="secret"
        value={text}
        placeholder={origin === 'missing' ? undefined : 'Set, and not shown'}
        // An untouched secret looks empty too, so emptying the field means "leave it as it is".
        onChange={(secret) => onChange(secret === '' ? undefined : secret)}
      />
    );
  }
  const [constraint] = constraints.flatMap((each) =>
    each.kind === 'custom' && each.name.includes('.') ? each.name : [],
  );
  const list = constraint && `${id}-choices`;
  const items = typeof value === 'string' ? value.split(',').filter(Boolean) : value;
  const kind = type === 'number' || type === 'json' ? type : 'text';
  return (
    <>
      {type === 'comma_delimited_list' ? (
        <ListControl attributes={attributes} label={label} items={items} list={list} onChange={onChange} />
      ) : (
        <TextControl attributes={attributes} kind={kind} value={text} list={list} onChange={onChange} />
      )}
      {constraint && list && <Suggestions id={list} constraint={constraint} />}
    </>
  );
}

export function ParameterField(props: FieldProps): ReactNode {
  const { field, typed, errors, isLocked, onChange } = props;
  const { name, label = name, description, type, origin, constraints } = field;
  const id = useId();
  const rules = [
    type === 'comma_delimited_list' && field.hidden && 'separated by commas',
    type === 'json' && 'JSON',
    ...constraints.map((constraint) => ruleOf(constraint, field)),
    field.immutable && 'cannot be changed later',
  ].filter(Boolean);
  return (
    <div className="field">
      <div className="bar">
        <label className="grow" htmlFor={id} title={name}>
          {label}
        </label>
        {(typed ?? null) === null && <small>{ORIGINS[origin]}</small>}
        {typed !== undefined && (
          <button type="button" className="link" aria-label={`Reset ${label}`} onClick={() => onChange(undefined)}>
            reset
          </button>
        )}
        {typed === undefined && origin === 'stack' && !isLocked && (
          <button type="button" className="link" aria-label={`Unset ${label}`} onClick={() => onChange(null)}>
            unset
          </button>
        )}
      </div>
      <Control {...props} id={id} />
      <div id={`${id}-about`}>
        {errors.map((error) => (
          <small key={error} data-tone="failed">
            {error}
          </small>
        ))}
        {typed === null && <small data-tone="warning">The stack's value will be dropped.</small>}
        {description && <small className="prose">{description.trim()}</small>}
        {rules.length > 0 && <small>{rules.join(' · ')}</small>}
      </div>
    </div>
  );
}
