/** `*` stands for any text. */
export function globMatcher(patterns: string | readonly string[]): (text: string) => boolean {
  const sources = [patterns].flat().map((glob) => glob.replace(/[.+?^${}()|[\]\\]/g, '\\$&').replace(/\*+/g, '.*'));
  const pattern = new RegExp(`^(?:${sources.join('|')})$`, 's');
  return (text) => pattern.test(text);
}
