/** Spaces that look like a plain one, or like nothing, and that YAML takes for text. */
export const ODD_SPACE = /[\u00a0\u2000-\u200b\u3000\ufeff]/;

/** Common causes of syntax errors in files that were copied through editors, web pages and chat. */
const USUAL_CAUSES: readonly (readonly [RegExp, string])[] = [
  [/\0/, 'seems to be binary or UTF-16; save the file as UTF-8'],
  [/^ *\t/, 'is indented with a tab; YAML allows only spaces'],
  [ODD_SPACE, 'has a non-breaking or zero-width space; use plain spaces'],
  [/^```/, 'is a Markdown code fence; remove it'],
  [/^\s*\/[/*]|[,{[]\s+\/\//, 'has a comment that neither JSON nor YAML allows; start it with "#"'],
  [/^(?:<{7}|={7}|>{7})/, 'is the marker of a merge conflict'],
];

/** The likely cause of a YAML syntax error on this line, counted from 1. A parser often stops a line or two after it. */
export function likelyYamlMistake(text: string, line: number): string | undefined {
  const lines = text.split('\n', line);
  for (let at = line; at > Math.max(0, line - 3); at--) {
    const cause = USUAL_CAUSES.find(([pattern]) => pattern.test(lines[at - 1] ?? ''))?.[1];
    if (cause) return `${at === line ? 'this line' : `line ${at}`} ${cause}`;
  }
  return undefined;
}
