import { type ChangeEvent, type ReactNode, useId } from 'react';
import type { FormField } from '../../src/api/dashboard/protocol.ts';
import { request } from '../lib/api.ts';
import { valueText } from '../lib/format.ts';
import { useLoad } from '../lib/use-load.ts';

type Constraint = FormField['constraints'][number];

interface FieldProps {
  readonly field: FormField;
  /** `null` once it has been reset. */
  readonly typed: string | null | undefined;
  readonly errors: readonly string[];
  readonly isLocked: boolean;
  onChange(value: string | null): void;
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
  const [allowed] = constraints.flatMap((each) => (each.kind === 'allowed_values' ? [each.values] : []));
  return allowed?.map(String) ?? (type === 'boolean' ? ['true', 'false'] : undefined);
}

/** The cloud's flavors, images and so on. They only suggest, so the field works without them. */
function Suggestions({ id, kind }: { id: string; kind: string }): ReactNode {
  const { value = [] } = useLoad(kind, (signal) =>
    request<string[]>(`choices/${encodeURIComponent(kind)}`, { signal }),
  );
  return (
    <datalist id={id}>
      {value.map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

function Control({ id, field, typed, errors, isLocked, onChange }: FieldProps & { id: string }): ReactNode {
  const { type, hidden, origin, constraints } = field;
  const value = typed ?? field.value ?? '';
  const common = {
    id,
    value,
    disabled: isLocked,
    required: origin === 'missing' && typeof typed !== 'string',
    'aria-invalid': errors.length > 0,
    'aria-describedby': `${id}-about`,
    onChange: ({ target }: ChangeEvent<{ value: string }>) => onChange(target.value),
  };
  const choices = choicesOf(field);
  if (choices) {
    return (
      <select {...common}>
        {[...new Set([...(choices.includes(value) ? [] : [value]), ...choices])].map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    );
  }
  if (hidden) {
    const placeholder = origin === 'missing' || typeof typed === 'string' ? '' : 'Set, and not shown';
    return <input {...common} type="password" autoComplete="new-password" placeholder={placeholder} />;
  }
  if (type === 'json' || value.includes('\n')) return <textarea {...common} rows={3} spellCheck={false} />;
  const [kind] = constraints.flatMap((each) => (each.kind === 'custom' && each.name.includes('.') ? each.name : []));
  return (
    <>
      <input
        {...common}
        inputMode={type === 'number' ? 'decimal' : undefined}
        list={kind && `${id}-choices`}
        spellCheck={false}
        onPaste={(event) => {
          // An input would drop the line breaks of a key or a certificate.
          const pasted = event.clipboardData.getData('text');
          if (!pasted.trim().includes('\n')) return;
          event.preventDefault();
          onChange(pasted);
        }}
      />
      {kind && <Suggestions id={`${id}-choices`} kind={kind} />}
    </>
  );
}

export function ParameterField(props: FieldProps): ReactNode {
  const { field, typed, errors, isLocked, onChange } = props;
  const { name, label = name, description, type, origin, constraints } = field;
  const id = useId();
  const rules = [
    type === 'comma_delimited_list' && 'separated by commas',
    type === 'json' && 'JSON',
    ...constraints.map((constraint) => ruleOf(constraint, field)),
    field.immutable && 'cannot be changed later',
  ].filter(Boolean);
  const isGiven = typeof typed === 'string' || (typed === undefined && origin === 'given');
  return (
    <div className="field">
      <div className="bar">
        <label className="grow" htmlFor={id} title={name}>
          {label}
        </label>
        {!isGiven && (
          <small>
            {{ missing: 'required', default: 'default', environment: 'from an environment', given: '' }[origin]}
          </small>
        )}
        {isGiven && !isLocked && (
          <button type="button" className="link" aria-label={`Reset ${label}`} onClick={() => onChange(null)}>
            reset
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
        {description && <small className="prose">{description.trim()}</small>}
        {rules.length > 0 && <small>{rules.join(' · ')}</small>}
      </div>
    </div>
  );
}
