import { type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import type { Diagnostic } from '../../src/api/dashboard/protocol.ts';
import { distinct, severityTone } from '../components/diagnostics.tsx';

export type Span = NonNullable<Diagnostic['span']>;

interface CodeEditorProps {
  readonly name: string;
  readonly text: string;
  readonly diagnostics: readonly Diagnostic[];
  /** A place to put the cursor. */
  readonly target?: Span;
  onChange(text: string): void;
}

/** Enter keeps the indentation. Tab is left alone, so that the keyboard can get out again. */
function keepIndent(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
  const { value, selectionStart } = event.currentTarget;
  const line = value.slice(0, selectionStart).split('\n').at(-1) ?? '';
  // Unlike setting the value, this can be undone.
  if (document.execCommand('insertText', false, `\n${/^ */.exec(line)?.[0]}`)) event.preventDefault();
}

/** A plain text area over a layer that underlines each diagnostic and writes it beside its line. */
export function CodeEditor({ name, text, diagnostics, target, onChange }: CodeEditorProps): ReactNode {
  const area = useRef<HTMLTextAreaElement>(null);
  const lines = text.split(/\r?\n/);
  useEffect(() => {
    const element = area.current;
    if (!element || !target) return;
    const before = element.value.split('\n', target.line - 1);
    const start = before.reduce((sum, line) => sum + line.length + 1, target.column - 1);
    element.setSelectionRange(start, start + target.length);
    element.focus({ preventScroll: true });
    const scroller = element.closest('.code') as HTMLElement;
    scroller.scrollTop =
      target.line * Number.parseFloat(getComputedStyle(element).lineHeight) - scroller.clientHeight / 2;
  }, [target]);

  const told = new Set<number>();
  const marks = distinct(diagnostics).map(([key, diagnostic]) => {
    if (diagnostic.span?.file !== name) return null;
    const { line, column, length } = diagnostic.span;
    const row = Math.min(line, lines.length) - 1;
    const isFirst = !told.has(row);
    told.add(row);
    return (
      <div key={key} className="mark" data-tone={severityTone(diagnostic)} style={{ top: `${row}lh` }}>
        <u style={{ left: `${column - 1}ch`, width: `${Math.max(1, length)}ch` }} />
        {isFirst && <i style={{ left: `${(lines[row]?.length ?? 0) + 2}ch` }}>{diagnostic.message}</i>}
      </div>
    );
  });
  const longest = lines.reduce((most, line) => Math.max(most, line.length), 0);
  return (
    <div className="code">
      <pre aria-hidden="true">{lines.map((_, at) => at + 1).join('\n')}</pre>
      <div style={{ minWidth: `${longest + 4}ch`, minHeight: `${lines.length + 1}lh` }}>
        <div aria-hidden="true">{marks}</div>
        <textarea
          ref={area}
          aria-label={`Text of ${name}`}
          placeholder="Paste a template here, or drop files."
          value={text}
          wrap="off"
          spellCheck={false}
          autoCapitalize="off"
          onKeyDown={keepIndent}
          onChange={(event) => onChange(event.target.value)}
        />
      </div>
    </div>
  );
}
