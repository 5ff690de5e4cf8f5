import type { AddedFiles, Draft, PickedFile } from '../../src/api/dashboard/protocol.ts';
import { request } from '../lib/api.ts';

/** By path. A path has a slash only if its file was picked as part of a folder. */
export type Picked = ReadonlyMap<string, File>;

/** Such folders hold very many files, and none that a template reads. */
const IGNORED_FOLDER = /(^|\/)(\.git|node_modules)(\/|$)/;

export const pickedInDialog = (files: Iterable<File>): Picked =>
  new Map(Array.from(files, (file) => [file.webkitRelativePath || file.name, file]));

async function filesBelow(entry: FileSystemEntry): Promise<[string, File][]> {
  if (IGNORED_FOLDER.test(entry.fullPath)) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: [string, File][] = [];
  // A folder's entries come in batches, which end with an empty one.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return files;
    files.push(...(await Promise.all(batch.map(filesBelow))).flat());
  }
}

/** Must be called during the drop event, because the browser empties `items` afterwards. */
export async function pickedByDrop({ items }: DataTransfer): Promise<Picked> {
  const reading = Array.from(items, async (item): Promise<[string, File][]> => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return filesBelow(entry);
    return file ? [[file.name, file]] : [];
  });
  return new Map((await Promise.all(reading)).flat());
}

function base64Of(path: string, file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(',')[1] ?? '');
    reader.onerror = () => reject(new Error(`${path} cannot be read. Nothing was added.`));
    reader.readAsDataURL(new Blob([file]));
  });
}

/** Has the server merge picked files into a draft. It gets their names first, and asks for the contents that it needs. */
export async function addFiles({ stack, files }: Draft, picked: Picked): Promise<AddedFiles & { kind: 'added' }> {
  const listed = [...picked].filter(([path]) => !IGNORED_FOLDER.test(path));
  const contents = new Map<string, string>();
  for (;;) {
    const described = listed.map(([path, { size }]): PickedFile => ({ path, size, base64: contents.get(path) }));
    const answer = await request<AddedFiles>('add-files', { body: { stack, files, picked: described } });
    if (answer.kind === 'added') return answer;
    for (const path of answer.paths) contents.set(path, await base64Of(path, picked.get(path) as File));
  }
}
