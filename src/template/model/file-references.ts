import type { Files } from './model.ts';

export const isTemplateName = (name: string): boolean => name.endsWith('.yaml') || name.endsWith('.template');

export const isWebAddress = (name: string): boolean => /^https?:/i.test(name);

/** The key of `files` for a name that was written in one of the files `from`, the likeliest first. */
export function resolveLink(
  { files, links }: Files,
  written: string,
  ...from: readonly (string | undefined)[]
): string {
  for (const file of from) {
    const key = file === undefined ? undefined : links?.get(file)?.get(written);
    if (key !== undefined) return key;
  }
  if (files.has(written)) return written;
  // A name can travel as a parameter, away from the file that it was written in.
  for (const names of links?.values() ?? []) if (names.has(written)) return names.get(written) as string;
  return written;
}
