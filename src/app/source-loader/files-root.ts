import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type Read, RefusedRead } from './read-bytes.ts';

function isWithin(root: string, path: string): boolean {
  const way = relative(root, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** Whether a folder on the way to `path` is inside `root`, whose author could then have put a link there. */
async function passesThrough(root: string, path: string): Promise<boolean> {
  const folder = dirname(path);
  if (folder === path) return false;
  return isWithin(root, await realpath(folder).catch(() => folder)) || passesThrough(root, folder);
}

/**
 * Confines reading to a folder whose content is not trusted, such as the checkout of a merge request. `root` is a real
 * path. `forArguments` reads the files that the user named: these may also lie wholly outside the folder.
 */
export function confine(read: Read, root: string): { forReferences: Read; forArguments: Read } {
  const reader =
    (mayLieOutside: boolean): Read =>
    async (url, maxBytes) => {
      if (url.protocol !== 'file:') throw new RefusedRead('URLs are not read under --files-root');
      const path = fileURLToPath(url);
      const refusal = new RefusedRead('it is outside the folder given by --files-root');
      if (!(await passesThrough(root, path))) {
        if (mayLieOutside) return read(url, maxBytes);
        throw refusal;
      }
      const target = await realpath(path);
      if (!isWithin(root, target)) throw refusal;
      return read(pathToFileURL(target), maxBytes);
    };
  return { forReferences: reader(false), forArguments: reader(true) };
}
