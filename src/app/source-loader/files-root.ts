import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { causeOf, type Read, type Readers, RefusedRead } from './read-bytes.ts';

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
 * Confines reading to a folder whose content is not trusted, such as the checkout of a merge request. Files that the user
 * named may also lie wholly outside it. Throws `TemplateError` if there is no such folder.
 */
export async function readersWithin(folder: string | undefined, cwd: string, read: Read): Promise<Readers> {
  if (folder === undefined) return { forReferences: read, forArguments: read };
  const root = await realpath(`${resolve(cwd, folder)}/`).catch((error: unknown) => {
    const message = `--files-root ${folder} is not a folder that can be read: ${causeOf(error)}`;
    throw new TemplateError([{ severity: 'error', code: 'missing-file', message }]);
  });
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
