import type { Files } from './model.ts';

export const isTemplateName = (name: string): boolean => name.endsWith('.yaml') || name.endsWith('.template');

export const isWebAddress = (name: string): boolean => /^https?:/i.test(name);

/** The key of `files` that a name refers to. `from` lists the files that it may be written in, likeliest first. */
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
  // The name may have been passed in as a parameter, so the links of the other files are searched too.
  for (const names of links?.values() ?? []) if (names.has(written)) return names.get(written) as string;
  return written;
}
