import { posix } from 'node:path';
import type { Limits } from '../../../template/limits.ts';
import { badRequest } from '../../http/api-error.ts';
import type { AddedFiles, DraftFile, PickedFile } from '../protocol.ts';
import { type FileKind, kindOf, textIn } from './file-kind.ts';
import { type Followed, followReferences, locationOf, nameAt } from './follow-references.ts';
import { placeFile, placeFolder } from './place-files.ts';

/** In a folder, only files with these names are opened to look for templates and environments. */
const DOCUMENT_NAME = /^([^./][^/]*\/)*[^./][^/]*\.(ya?ml|json|template|hot|env)$/i;
/** Choosing the root follows every template. This bounds that work, in multiples of the largest request. */
const READ_BUDGET = 5;

/** A file of the draft, a picked file, or a picked file that replaces one of the draft. */
interface Entry {
  readonly name: string;
  readonly old?: DraftFile;
  readonly picked?: PickedFile;
  /** Undefined for a file in a folder that the page has not sent yet. */
  readonly bytes?: Uint8Array;
  readonly kind: FileKind;
  /** Its folder is not known, so it goes wherever a file of its name is referred to. */
  readonly isMovable: boolean;
}

/** By location. */
type Entries = ReadonlyMap<string, Entry>;

const isInFolder = ({ path }: PickedFile): boolean => path.includes('/');
const isEnvironment = ({ old, kind }: Entry): boolean =>
  old ? old.role.endsWith('environment') : kind === 'environment';

/** Merges picked files into a draft, using the loader to find the root template and the files that it needs. */
export class FileAdder {
  readonly #limits: Limits;
  /** The texts that the draft began with, by name. Such a file can be dropped without losing an edit. */
  readonly #stored: ReadonlyMap<string, string>;
  readonly #needed = new Set<PickedFile>();
  /** What the loader made of each file that it reached, by name. */
  readonly #texts = new Map<string, string>();
  #bytesRead = 0;

  constructor(stored: readonly DraftFile[], limits: Limits) {
    this.#stored = new Map(stored.map(({ name, text }) => [name, text]));
    this.#limits = limits;
  }

  async add(draft: readonly DraftFile[], picked: readonly PickedFile[]): Promise<AddedFiles> {
    const isDocument = ({ path, size }: PickedFile): boolean =>
      DOCUMENT_NAME.test(path.slice(path.indexOf('/') + 1)) && size <= this.#limits.fileBytes;
    for (const file of picked) if (!isInFolder(file) || isDocument(file)) this.#require(file);
    if (this.#needed.size > 0) return this.#askForMore(picked);

    const old = this.#entriesOf(draft);
    const oldRoot = [...old.values()].find((entry) => entry.old?.role === 'template');
    const before = await this.#follow(old, [oldRoot, ...[...old.values()].filter(isEnvironment)]);
    const merged = this.#merge(old, picked, before);
    const roots = await this.#rankRoots(merged);
    const [root] = roots;
    if (!root && picked.every(isInFolder)) throw badRequest('There is no template in that folder.');

    // If the draft's own template was picked, the folder's other templates are not what the user came for.
    const otherRoots = root?.old ? [] : roots.slice(1).filter((entry) => entry.picked);
    const after = await this.#follow(merged, [root, ...[...merged.values()].filter(isEnvironment)]);
    const reached = new Set(after.texts.keys());
    for (const other of otherRoots)
      for (const name of (await this.#follow(after.entries, [other], false)).texts.keys()) reached.add(name);

    const isSuperseded = ({ name, old, picked: replacement }: Entry): boolean =>
      picked.some(isInFolder) && !replacement && before.texts.has(name) && old?.text === this.#stored.get(name);
    const kept = [...after.entries.values()].filter(
      (entry) =>
        reached.has(entry.name) || (entry.old ? !isSuperseded(entry) : entry.picked && !isInFolder(entry.picked)),
    );
    for (const entry of kept) if (entry.picked) this.#require(entry.picked);
    if (this.#needed.size > 0) return this.#askForMore(picked);

    const files = kept.map((entry) => this.#fileOf(entry, root, after.referenced));
    const blank = root ? [] : draft.filter(({ role }) => role === 'template');
    return {
      kind: 'added',
      files: [...blank, ...files].sort((a, b) => Number(b.role === 'template') - Number(a.role === 'template')),
      messages: [
        ...describe(kept, root !== undefined && root.name !== oldRoot?.name ? root : undefined, otherRoots),
        ...after.diagnostics.filter(({ code }) => code === 'binary-file').map(({ message }) => `${message}.`),
      ],
    };
  }

  #require(file: PickedFile): void {
    if (file.base64 === undefined) this.#needed.add(file);
  }

  #askForMore(picked: readonly PickedFile[]): AddedFiles {
    const toSend = picked.filter((file) => file.base64 !== undefined || this.#needed.has(file));
    const [largest] = toSend.toSorted((a, b) => b.size - a.size);
    const maxBytes = Math.floor((this.#limits.fileBytes * 3) / 4);
    if (toSend.reduce((sum, { size }) => sum + size, 0) > maxBytes)
      throw badRequest(
        `The files have more than ${maxBytes} bytes; ${largest?.path} is the largest. Nothing was added.`,
      );
    return { kind: 'need', paths: Array.from(this.#needed, ({ path }) => path) };
  }

  #entriesOf(draft: readonly DraftFile[]): Entries {
    const files = draft.filter(({ role, text }) => role !== 'template' || text.trim() !== '');
    return new Map(
      files.map((old) => {
        const entry: Entry = { name: old.name, old, bytes: Buffer.from(old.text), kind: 'other', isMovable: false };
        return [locationOf(old.name), entry];
      }),
    );
  }

  #merge(old: Entries, picked: readonly PickedFile[], before: Followed): Entries {
    const entries = new Map(old);
    for (const [location, entry] of old) {
      const isUnplaced = !before.texts.has(entry.name) && !this.#stored.has(entry.name) && !entry.name.includes('/');
      if (isUnplaced) entries.set(location, { ...entry, isMovable: true });
    }
    // The name of a single picked folder means nothing, unless the draft's names have it too.
    const isOneFolder = picked.every(isInFolder) && new Set(picked.map(({ path }) => path.split('/')[0])).size === 1;
    const pathOf = ({ path }: PickedFile): string => (isOneFolder ? path.slice(path.indexOf('/') + 1) : path);
    const locations = [...old.keys()];
    const inFolder = picked.some(isInFolder) && placeFolder(picked.map(pathOf), [...locations, ...before.missing]);
    for (const file of picked.toSorted((a, b) => a.path.localeCompare(b.path))) {
      const location = inFolder ? inFolder(pathOf(file)) : placeFile(file.path, locations, before.missing);
      const { name = nameAt(location), old: replaced } = old.get(location) ?? {};
      const bytes = file.base64 === undefined ? undefined : Buffer.from(file.base64, 'base64');
      const kind = bytes ? kindOf(bytes, this.#limits) : 'other';
      const isMovable = !inFolder && replaced?.role !== 'template';
      entries.set(location, { name, old: replaced, picked: file, bytes, kind, isMovable });
    }
    return entries;
  }

  /** Follows a template and environments. The entries are returned with the movable ones where they were referred to. */
  async #follow(
    given: Entries,
    starts: readonly (Entry | undefined)[],
    mayMove = true,
  ): Promise<Followed & { entries: Entries; referenced: ReadonlySet<string> }> {
    const entries = new Map(given);
    const [template, ...environments] = starts;
    const placed = new Set(starts.map((entry) => entry && locationOf(entry.name)));
    const referenced = new Set<string>();
    // A template that is picked after its parts tells which folders those belong in.
    const isNewTemplate = template?.picked !== undefined && !template.old && !isInFolder(template.picked);
    const move = (location: string): Entry | undefined => {
      const fits = ([at, { name, isMovable }]: [string, Entry]): boolean =>
        (isMovable || (isNewTemplate && !this.#stored.has(name))) &&
        !placed.has(at) &&
        location.startsWith('/') &&
        posix.basename(at) === posix.basename(location);
      const [from, entry] = [...entries].find(fits) ?? [];
      if (!from || !entry) return undefined;
      entries.delete(from);
      return entries.set(location, { ...entry, name: nameAt(location) }).get(location);
    };
    const opened = new Set<string>();
    const followed = await followReferences({
      template: template?.name,
      environments: environments.flatMap((entry) => entry?.name ?? []),
      limits: this.#limits,
      find: (location) => {
        const entry = entries.get(location) ?? (mayMove ? move(location) : undefined);
        if (!entry) return undefined;
        if (opened.has(location) || !placed.has(location)) referenced.add(entry.name);
        opened.add(location);
        placed.add(location);
        if (entry.picked) this.#require(entry.picked);
        this.#bytesRead += entry.bytes?.length ?? 0;
        return { name: entry.name, bytes: entry.bytes ?? new Uint8Array() };
      },
    });
    if (this.#bytesRead > READ_BUDGET * this.#limits.fileBytes)
      throw badRequest('There are too many templates to choose from. Add a smaller folder. Nothing was added.');
    for (const [name, text] of followed.texts) if (referenced.has(name)) this.#texts.set(name, text);
    return { ...followed, entries, referenced };
  }

  /** The templates that no other file refers to, the likeliest root first. */
  async #rankRoots(entries: Entries): Promise<Entry[]> {
    const all = [...entries.values()];
    const templates = all.filter(({ old, kind }) => old?.role === 'template' || kind === 'template');
    const nested = new Set<Entry['bytes']>();
    const scores = new Map<Entry, number>();
    for (const start of [...templates, undefined]) {
      const followed = await this.#follow(entries, start ? [start] : [undefined, ...all.filter(isEnvironment)]);
      const reached = [...followed.entries.values()].filter(({ name }) => followed.texts.has(name));
      // A moved entry is a copy, so its bytes identify it.
      for (const { bytes } of reached) if (bytes !== start?.bytes) nested.add(bytes);
      const isReplacedRoot = start?.picked && start.old?.role === 'template';
      if (start) scores.set(start, isReplacedRoot ? Infinity : reached.filter(({ picked }) => picked).length);
    }
    const roots = templates.filter(({ bytes }) => !nested.has(bytes));
    const depth = ({ name, picked }: Entry): number => (picked ? name.split('/').length : Infinity);
    return (roots.length > 0 ? roots : templates).sort(
      (a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0) || depth(a) - depth(b) || a.name.localeCompare(b.name),
    );
  }

  #fileOf(entry: Entry, root: Entry | undefined, referenced: ReadonlySet<string>): DraftFile {
    const { name, old, picked, bytes = new Uint8Array() } = entry;
    const text = picked ? (this.#texts.get(name) ?? textIn(bytes)) : old?.text;
    if (text === undefined) throw badRequest(`${name} is not text, and no template reads it. Nothing was added.`);
    if (name === root?.name) return { name, text, role: 'template' };
    if (old) return { name, text, role: old.role === 'template' ? 'file' : old.role };
    if (!isEnvironment(entry) || referenced.has(name)) return { name, text, role: 'file' };
    // A folder often holds one environment for each stage, so the user says which of them apply.
    return { name, text, role: picked && isInFolder(picked) ? 'inactive-environment' : 'environment' };
  }
}

function describe(kept: readonly Entry[], newRoot: Entry | undefined, otherRoots: readonly Entry[]): string[] {
  const names = (entries: readonly Entry[]): string => entries.map(({ name }) => name).join(', ');
  const replaced = kept.filter(({ old, picked }) => old && picked);
  return [
    ...(replaced.length > 0 ? [`Replaced ${names(replaced)}.`] : []),
    ...(newRoot ? [`${newRoot.name} is the template.`] : []),
    ...(otherRoots.length > 0 ? [`Other templates, which you can choose in their tabs: ${names(otherRoots)}.`] : []),
  ];
}
