import { posix } from 'node:path';
import { badRequest } from '../../http/api-error.ts';
import { locationOf } from './follow-references.ts';

// A browser tells only the last folders of a picked file's path. These functions work out where it belongs in a draft.

/** The two folders that remain of two paths once the ending that they share is taken off. */
function differingFolders(a: string, b: string): readonly [string, string] {
  if (posix.basename(a) !== posix.basename(b) || a === '/' || b === '/') return [a, b];
  return differingFolders(posix.dirname(a), posix.dirname(b));
}

/**
 * Gives the location of each path in a picked folder. The folder is laid over the draft's files in the position where
 * the most paths match, so that `main.yaml` and `parts/node.yaml` replace `app/main.yaml` and `app/parts/node.yaml`.
 */
export function placeFolder(paths: readonly string[], existing: readonly string[]): (path: string) => string {
  const votes = new Map<string, number>();
  const local = existing.filter((location) => location.startsWith('/'));
  const wanted = new Set(local.map((location) => posix.basename(location)));
  for (const path of paths.filter((each) => wanted.has(posix.basename(each)))) {
    for (const location of local.filter((each) => posix.basename(each) === posix.basename(path))) {
      const position = JSON.stringify(differingFolders(`/${path}`, location));
      votes.set(position, (votes.get(position) ?? 0) + 1);
    }
  }
  // In a tie the shortest wins, which is the position that leaves the least of either path unmatched.
  const [best] = [...votes].sort(([a, aVotes], [b, bVotes]) => bVotes - aVotes || a.length - b.length);
  const [from, to] = best ? (JSON.parse(best[0]) as [string, string]) : ['/', locationOf('.')];
  return (path) => posix.resolve(to, posix.relative(from, `/${path}`));
}

/** A file that was picked by itself replaces the draft's file of that name, unless a file of that name is missing. */
export function placeFile(name: string, existing: readonly string[], missing: readonly string[]): string {
  const hasName = (location: string): boolean => posix.basename(location) === name;
  const namesakes = existing.filter(hasName);
  const location = missing.find(hasName) ?? locationOf(name);
  if (missing.includes(location) || namesakes.length === 0 || namesakes.includes(location)) return location;
  if (namesakes.length === 1) return namesakes[0] as string;
  throw badRequest(`${namesakes.length} files are named ${name}. Add their folder instead. Nothing was added.`);
}
