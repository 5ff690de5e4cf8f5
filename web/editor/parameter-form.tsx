import type { ReactNode } from 'react';
import type { Diagnostic, Form, FormField, TypedValue } from '../../src/api/dashboard/protocol.ts';
import type { Typed } from './drafts.ts';
import { ParameterField } from './parameter-field.tsx';

interface FormProps {
  readonly form: Form;
  readonly typed: Typed;
  readonly diagnostics: readonly Diagnostic[];
  readonly isUpdate: boolean;
  onChange(typed: Typed): void;
}

/** An error in a typed value is reported at the parameter's declaration. */
export const isAbout = ({ span }: FormField, diagnostic: Diagnostic): boolean =>
  diagnostic.severity === 'error' && !!span && JSON.stringify(span) === JSON.stringify(diagnostic.span);

export function ParameterForm({
  form: { fields, groups },
  typed,
  diagnostics,
  isUpdate,
  onChange,
}: FormProps): ReactNode {
  const grouped = new Set(groups.flatMap(({ parameters }) => parameters));
  const rest = fields.map(({ name }) => name).filter((name) => !grouped.has(name));
  const sections = [
    ...groups,
    { label: groups.length > 0 ? 'Other parameters' : 'Parameters', parameters: rest, description: '' },
  ];
  const set = (name: string, value: TypedValue | undefined): void => {
    const next = new Map(typed);
    if (value === undefined) next.delete(name);
    else next.set(name, value);
    onChange(next);
  };
  const draw = (field: FormField): ReactNode => {
    const messages = diagnostics.filter((each) => isAbout(field, each)).map(({ message }) => message);
    return (
      <ParameterField
        key={field.name}
        field={field}
        typed={typed.get(field.name)}
        errors={[...new Set(messages.map((message) => message.replace(`Parameter '${field.name}' is invalid: `, '')))]}
        isLocked={isUpdate && field.immutable && field.origin !== 'missing' && !typed.has(field.name)}
        onChange={(value) => set(field.name, value)}
      />
    );
  };
  return sections
    .filter(({ parameters }) => parameters.length > 0)
    .map(({ label = 'Parameters', description, parameters }) => (
      <fieldset key={`${label} ${parameters[0]}`}>
        <legend>{label}</legend>
        {description && <p className="muted prose">{description.trim()}</p>}
        {[...new Set(parameters)].flatMap((name) => fields.find((field) => field.name === name) ?? []).map(draw)}
      </fieldset>
    ));
}
