import { autocompletion } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter } from '@codemirror/lint';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { completeTemplate } from './completion.ts';

const THEME = EditorView.theme({
  '&': { height: '100%', fontSize: '13px' },
  '&.cm-focused': { outline: 'none' },
  '&.cm-focused .cm-gutters': { borderRightColor: 'var(--link)' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '20px' },
  '.cm-content': { caretColor: 'var(--text)' },
  '.cm-gutters': { color: 'var(--muted)', background: 'var(--page)', borderRightColor: 'var(--line)' },
  '.cm-placeholder': { color: 'var(--muted)' },
  // CodeMirror draws these two with data: images, which the content security policy forbids.
  '.cm-lintRange': { backgroundImage: 'none', textDecoration: 'underline wavy var(--muted)' },
  '.cm-lint-marker': { content: 'normal', scale: '0.7', borderRadius: '50%', background: 'var(--muted)' },
  '.cm-lintRange-error': { textDecorationColor: 'var(--failed)' },
  '.cm-lint-marker-error': { background: 'var(--failed)' },
  '.cm-tooltip': { background: 'var(--surface)', border: '1px solid var(--edge)' },
});

const COLORS = HighlightStyle.define([
  { tag: tags.propertyName, color: 'var(--link)' },
  { tag: [tags.string, tags.special(tags.string)], color: 'light-dark(#15753a, #5fd08a)' },
  { tag: [tags.labelName, tags.typeName], color: 'var(--accent)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

/** CodeMirror would turn every line ending into `\n`, and so change a script throughout at the first keystroke. */
function keepLineEndings(text: string): Extension {
  const separator = text.includes('\r\n') && !/(?<!\r)\n/.test(text) ? '\r\n' : '\n';
  return [
    EditorState.lineSeparator.of(separator),
    EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r?\n/g, separator)),
  ];
}

/** Tab is not bound, so that the keyboard can leave the editor. */
export const editorExtensions = (name: string, text: string, isYaml: boolean): Extension => [
  THEME,
  lineNumbers(),
  lintGutter(),
  history(),
  highlightSpecialChars(),
  keepLineEndings(text),
  keymap.of([...defaultKeymap, ...historyKeymap]),
  placeholder('Paste a template here, or drop files or a folder.'),
  EditorView.contentAttributes.of({ 'aria-label': `Text of ${name}` }),
  isYaml ? [yaml(), syntaxHighlighting(COLORS), autocompletion({ override: [completeTemplate], icons: false })] : [],
];
