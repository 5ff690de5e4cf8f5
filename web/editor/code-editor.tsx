import { setDiagnostics } from '@codemirror/lint';
import { EditorState, type Text } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import type { Diagnostic } from '../../src/api/dashboard/protocol.ts';
import { distinct } from '../components/diagnostics.tsx';
import { editorExtensions } from './code-setup.ts';

export type Span = NonNullable<Diagnostic['span']>;

interface CodeEditorProps {
  readonly name: string;
  readonly text: string;
  readonly isYaml: boolean;
  readonly diagnostics: readonly Diagnostic[];
  /** A place to select and scroll to. */
  readonly target?: Span;
  onChange(text: string): void;
}

function rangeOf(document: Text, { line, column, length }: Span): { from: number; to: number } {
  const row = document.line(Math.min(line, document.lines));
  const from = Math.min(row.from + column - 1, row.to);
  return { from, to: Math.min(from + length, row.to) };
}

/** CodeMirror. It lives in a shadow root, where it can add its styles without breaking the content security policy. */
export function CodeEditor({ name, text, isYaml, diagnostics, target, onChange }: CodeEditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const report = useEffectEvent(onChange);

  useEffect(() => {
    const root = host.current?.attachShadow({ mode: 'open' });
    view.current = new EditorView({ parent: root, root });
    return () => view.current?.destroy();
  }, []);

  const shown = useRef<{ text: string; isYaml: boolean }>(undefined);
  useEffect(() => {
    // The editor has this text already, unless a picked file has just replaced it.
    if (shown.current?.text === text && shown.current.isYaml === isYaml) return;
    shown.current = { text, isYaml };
    const listener = EditorView.updateListener.of(({ docChanged, state }) => {
      if (!docChanged) return;
      shown.current = { text: state.sliceDoc(), isYaml };
      report(shown.current.text);
    });
    view.current?.setState(
      EditorState.create({ doc: text, extensions: [editorExtensions(name, text, isYaml), listener] }),
    );
  }, [name, text, isYaml]);

  const marks = JSON.stringify(distinct(diagnostics).flatMap(([, each]) => (each.span?.file === name ? each : [])));
  useEffect(() => {
    const editor = view.current as EditorView;
    const marked = (JSON.parse(marks) as Diagnostic[]).map(({ span, severity, message, help }) => ({
      ...rangeOf(editor.state.doc, span as Span),
      severity: severity === 'error' || severity === 'warning' ? severity : ('info' as const),
      message: help ? `${message} (${help})` : message,
    }));
    editor.dispatch(setDiagnostics(editor.state, marked));
  }, [marks]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !target) return;
    const { from, to } = rangeOf(editor.state.doc, target);
    editor.dispatch({
      selection: { anchor: from, head: to },
      effects: EditorView.scrollIntoView(from, { y: 'center' }),
    });
    editor.focus();
  }, [target]);

  return <div className="code" ref={host} />;
}
