import type { DraftFile } from '../../src/api/dashboard/wire.ts';

const MOST_BYTES = 8 * 1024 * 1024;
const TEMPLATE = /^[\s{]*["']?(heat_template_version|(AWS|Heat)TemplateFormatVersion)["']?\s*:/m;
const ENVIRONMENT = /^[\s{]*["']?(parameters|parameter_defaults|resource_registry)["']?\s*:/m;

const lastName = (name: string): string => name.slice(name.lastIndexOf('/') + 1);

async function textOf(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[bytes.slice(0, 2).join()] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not text. Nothing was added; "brazier up" can send such files.`);
  }
}

/**
 * Adds picked files to a draft. One takes the place of its namesake, and a template that no other file names takes the
 * place of the template. A folder's environments begin as plain files, since it may hold several to choose from.
 */
export async function withFiles(draft: readonly DraftFile[], picked: readonly File[]): Promise<DraftFile[]> {
  const pathOf = ({ webkitRelativePath, name }: File): string => webkitRelativePath.replace(/^[^/]*\//, '') || name;
  const wanted = picked.filter((file) => !file.webkitRelativePath || !/(^|\/)\./.test(pathOf(file)));
  if (wanted.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES)
    throw new Error('These files have more than 8 MiB together. Nothing was added.');
  const texts = await Promise.all(wanted.map(textOf));

  const files = new Map(
    draft.filter(({ role, text }) => role !== 'template' || text?.trim()).map((file) => [file.name, file]),
  );
  const added: DraftFile[] = [];
  for (const [at, file] of wanted.entries()) {
    const [name, text = ''] = [pathOf(file), texts[at]];
    const namesakes = draft.filter((each) => files.has(each.name) && lastName(each.name) === name);
    const old = files.get(name) ?? (namesakes.length === 1 ? namesakes[0] : undefined);
    const isEnvironment = !file.webkitRelativePath && !TEMPLATE.test(text) && ENVIRONMENT.test(text);
    const entry: DraftFile = old ? { ...old, text } : { name, text, role: isEnvironment ? 'environment' : 'file' };
    files.set(entry.name, entry);
    if (!old) added.push(entry);
  }
  const all = [...files.values()];
  const isNamed = (file: DraftFile): boolean =>
    all.some((other) => other !== file && other.text?.includes(lastName(file.name)));
  const root = added.find((file) => TEMPLATE.test(file.text ?? '') && !isNamed(file));
  if (root) return [{ ...root, role: 'template' }, ...all.filter((file) => file !== root && file.role !== 'template')];
  const blank = draft.filter(({ role, name }) => role === 'template' && !files.has(name));
  return [...blank, ...all];
}
