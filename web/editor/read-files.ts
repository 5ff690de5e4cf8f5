import type { DraftFile } from '../../src/api/dashboard/protocol.ts';

const MAX_BYTES = 8 * 1024 * 1024;
const TEMPLATE = /^[\s{]*["']?(heat_template_version|(AWS|Heat)TemplateFormatVersion)["']?\s*:/m;
const ENVIRONMENT = /^[\s{]*["']?(parameters|parameter_defaults|resource_registry)["']?\s*:/m;
const TEMPLATE_NAME = /\.(ya?ml|json|template)$/;

const lastName = (name: string): string => name.slice(name.lastIndexOf('/') + 1);
const pathOf = ({ webkitRelativePath, name }: File): string => webkitRelativePath.replace(/^[^/]*\//, '') || name;

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} has more than 8 MiB. Nothing was added.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[bytes.slice(0, 2).join()] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not text. Nothing was added; "brazier up" can send such files.`);
  }
}

/** A folder's templates and the files that they name. Whatever else lies there would be stored with the stack. */
async function neededOf(folder: readonly File[]): Promise<File[]> {
  const candidates = folder.filter((file) => TEMPLATE_NAME.test(file.name) && !/(^|\/)\./.test(pathOf(file)));
  const texts = await Promise.all(candidates.map((file) => textOf(file).catch(() => '')));
  const templates = new Set(candidates.filter((_, at) => TEMPLATE.test(texts[at] ?? '')));
  if (templates.size === 0) throw new Error('There is no template in that folder.');
  const words = new Set(texts.filter((text) => TEMPLATE.test(text)).flatMap((text) => text.split(/[\s/"',{}[\]]+/)));
  return folder.filter((file) => templates.has(file) || words.has(file.name));
}

/** Adds picked files to a draft. One takes the place of its namesake, and a template that no other names becomes the root. */
export async function withFiles(draft: readonly DraftFile[], picked: readonly File[]): Promise<DraftFile[]> {
  const wanted = picked[0]?.webkitRelativePath ? await neededOf(picked) : picked;
  const texts = await Promise.all(wanted.map(textOf));

  const filled = draft.filter(({ role, text }) => role !== 'template' || text?.trim());
  const files = new Map(filled.map((file) => [file.name, file]));
  const added: DraftFile[] = [];
  for (const [at, file] of wanted.entries()) {
    const [name, text = ''] = [pathOf(file), texts[at]];
    const namesakes = filled.filter((each) => lastName(each.name) === name);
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
  const hasTemplate = all.some(({ role }) => role === 'template');
  if (!root) return hasTemplate ? all : [...draft.filter(({ role }) => role === 'template'), ...all];
  // The old root stays as a plain file: it may hold edits, and the newcomer may yet turn out to be a part of it.
  const others = all.filter((file) => file !== root);
  return [
    { ...root, role: 'template' },
    ...others.map((file): DraftFile => (file.role === 'template' ? { ...file, role: 'file' } : file)),
  ];
}
