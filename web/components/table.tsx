import { type ReactNode, useEffect, useRef, useState } from 'react';

const PAGE = 100;

/** The first page of a long list, and a button for more. */
export function usePage<T>(items: readonly T[]): [shown: readonly T[], more: ReactNode] {
  const [limit, setLimit] = useState(PAGE);
  const more = items.length > limit && (
    <p className="more muted">
      {limit.toLocaleString('en')} of {items.length.toLocaleString('en')}
      <button type="button" onClick={() => setLimit(limit * 2)}>
        Show more
      </button>
    </p>
  );
  return [items.slice(0, limit), more];
}

interface TableProps<T> {
  readonly className: string;
  readonly headings: readonly string[];
  readonly items: readonly T[];
  row(item: T): ReactNode;
}

export function Table<T>({ className, headings, items, row }: TableProps<T>): ReactNode {
  const [shown, more] = usePage(items);
  if (items.length === 0) return <p className="empty">Nothing matches.</p>;
  return (
    <div className="card">
      <table className={className}>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>{shown.map(row)}</tbody>
      </table>
      {more}
    </div>
  );
}

interface SearchProps {
  readonly label: string;
  readonly value: string;
  onChange(value: string): void;
}

/** A filter box, which the `/` key focuses. */
export function Search({ label, value, onChange }: SearchProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== '/' || (event.target as Element).closest('input, textarea, select, dialog')) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focus);
    return () => removeEventListener('keydown', focus);
  }, []);
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={`${label}  ( / )`}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}
