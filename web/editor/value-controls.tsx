import { type InputEvent, type ReactNode, useLayoutEffect, useRef } from 'react';
import { IconButton } from '../components/icon.tsx';
import { request } from '../lib/api.ts';
import { count } from '../lib/format.ts';
import { useLoad } from '../lib/use-load.ts';

/** The attributes that every control of the form has. */
export interface ControlAttributes {
  readonly id?: string;
  readonly disabled: boolean;
  readonly required?: boolean;
  readonly 'aria-label'?: string;
  readonly 'aria-invalid': boolean;
  readonly 'aria-describedby': string;
}

interface TextControlProps {
  readonly attributes: ControlAttributes;
  readonly value: string;
  readonly kind: 'text' | 'number' | 'json' | 'secret';
  /** The id of a list of suggestions. */
  readonly list?: string;
  readonly placeholder?: string;
  onChange(value: string): void;
}

/** An input that becomes a text area when it is given several lines, whose line breaks an input would drop. */
export function TextControl({ attributes, value, kind, list, placeholder, onChange }: TextControlProps): ReactNode {
  const element = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const caret = useRef<number>(undefined);
  const isMultiline = useRef(false);
  isMultiline.current ||= kind === 'json' || value.includes('\n');
  useLayoutEffect(() => {
    if (caret.current === undefined) return;
    element.current?.focus();
    element.current?.setSelectionRange(caret.current, caret.current);
    caret.current = undefined;
  });
  const common = { ...attributes, ref: element, value, placeholder, spellCheck: false };

  if (isMultiline.current) {
    const lines = value.replace(/\n$/, '').split('\n').length;
    return (
      <>
        <textarea {...common} rows={3} className={kind} onChange={({ target }) => onChange(target.value)} />
        {kind === 'secret' && value !== '' && <small>{count(lines, 'line')}</small>}
      </>
    );
  }
  const keepLineBreaks = (event: InputEvent<HTMLInputElement>): void => {
    if (!event.data?.trim().includes('\n')) return;
    event.preventDefault();
    const { selectionStart, selectionEnd } = event.currentTarget;
    const head = value.slice(0, selectionStart ?? 0) + event.data.replaceAll('\r\n', '\n');
    caret.current = head.length;
    onChange(head + value.slice(selectionEnd ?? 0));
  };
  return (
    <input
      {...common}
      type={kind === 'secret' ? 'password' : 'text'}
      autoComplete={kind === 'secret' ? 'new-password' : 'off'}
      inputMode={kind === 'number' ? 'decimal' : undefined}
      list={list}
      onBeforeInput={keepLineBreaks}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

interface ListControlProps {
  readonly attributes: ControlAttributes;
  readonly label: string;
  readonly items: readonly string[];
  readonly list?: string;
  onChange(items: readonly string[]): void;
}

/** One input for each item, so that an item can contain a comma. */
export function ListControl({
  attributes: { id, ...attributes },
  label,
  items,
  list,
  onChange,
}: ListControlProps): ReactNode {
  return (
    <div className="items">
      {items.map((item, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: items can repeat, and change as they are typed
        <div key={at} className="bar">
          <TextControl
            attributes={{ ...attributes, required: false, 'aria-label': `${label}, item ${at + 1}` }}
            kind="text"
            value={item}
            list={list}
            onChange={(text) => onChange(items.with(at, text))}
          />
          {!attributes.disabled && (
            <IconButton
              icon="minus"
              label={`Remove item ${at + 1} of ${label}`}
              onClick={() => onChange(items.toSpliced(at, 1))}
            />
          )}
        </div>
      ))}
      <button
        id={id}
        type="button"
        aria-label={`Add an item to ${label}`}
        disabled={attributes.disabled}
        onClick={() => onChange([...items, ''])}
      >
        Add an item
      </button>
    </div>
  );
}

/** The cloud's flavors, images and so on. They are only suggestions, so the field works without them. */
export function Suggestions({ id, constraint }: { id: string; constraint: string }): ReactNode {
  const { value = [] } = useLoad(constraint, (signal) =>
    request<string[]>(`choices/${encodeURIComponent(constraint)}`, { signal }),
  );
  return (
    <datalist id={id}>
      {value.map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}
