import { createHmac } from 'node:crypto';
import { posix } from 'node:path';
import type { Diagnostic } from '../../../template/diagnostics/diagnostic.ts';
import { readEnvironment } from '../../../template/environment/environment.ts';
import type { Limits } from '../../../template/limits.ts';
import { isWebAddress } from '../../../template/model/file-references.ts';
import type { SourceFile, StackSource, Template } from '../../../template/model/model.ts';
import { readTemplate } from '../../../template/model/template.ts';
import { toJsonText } from '../../../template/value/json-text.ts';
import { type MapValue, map, sameValue, type Value } from '../../../template/value/value.ts';
import { remoteReader } from '../../heat/source-request.ts';
import { badRequest } from '../../http/api-error.ts';
import { mapping, objects, oneOf, required, text, type ValuesOf } from '../../http/fields.ts';
import type { Call } from '../../http/route.ts';
import type { DraftFile } from '../protocol.ts';
import { type FoundFile, followReferences, locationOf } from './follow-references.ts';
import { HiddenValues } from './hidden-values.ts';

export const DRAFT = {
  stack: text('The stack to update, if it exists.'),
  files: objects('The files.', {
    name: required(text("The file's name.")),
    role: required(oneOf(['template', 'environment', 'inactive-environment', 'file'], 'What the file is for.')),
    text: required(text("The file's text.")),
  }),
  parameters: mapping('What was typed into the form.'),
  version: text("The version of the stack's source that the draft began from."),
};

/** A stack's stored source, and the form in which the page may see it. */
export interface StoredSource {
  readonly source: StackSource;
  readonly hidden: HiddenValues;
  readonly files: readonly DraftFile[];
  /** Changes whenever the source does. It is a keyed hash, so it gives no hidden value away. */
  readonly version: string;
}

export async function storedSourceOf({ stacks, services }: Call, stack: string): Promise<StoredSource> {
  const source = await stacks.source(stack);
  const { template, environments, files, parameters } = source;
  const hidden = new HiddenValues(source, services.limits);
  const listed = new Set([template, ...environments].map(({ name }) => name));
  const all = JSON.stringify([template, environments, [...files], toJsonText(map(parameters))]);
  const key = await services.store.signingKey();
  return {
    source,
    hidden,
    version: createHmac('sha256', key).update(`draft ${all}`).digest('hex'),
    files: [
      { name: template.name, text: template.text, role: 'template' },
      ...environments.map((file): DraftFile => ({ name: file.name, text: hidden.mask(file), role: 'environment' })),
      ...[...files].flatMap(([name, text]): DraftFile[] => (listed.has(name) ? [] : [{ name, text, role: 'file' }])),
    ],
  };
}

export interface ResolvedDraft {
  /** What to apply. An environment that was not edited is the stack's own file. */
  readonly source: StackSource;
  /** The same with the lines that the editor shows, for placing errors. */
  readonly shown: StackSource;
  /** The same without the values that were typed into the form. */
  readonly untyped: StackSource;
  readonly stored?: StoredSource;
  /** Problems in collecting the files. */
  readonly diagnostics: readonly Diagnostic[];
  /** The draft's files that nothing refers to, and that will not be stored. */
  readonly unused: readonly string[];
}

function environmentValues(source: StackSource, limits: Limits): ReadonlyMap<string, Value> {
  const template = readTemplate(source.template, limits).value;
  if (!template) return new Map();
  return readEnvironment({ ...source, parameters: new Map() }, template, limits).value.parameters;
}

/** The stack's own values win over its environments, so those that an edited environment now sets have to go. */
function keptParameters(draft: StackSource, stored: StackSource, typed: MapValue, limits: Limits): [string, Value][] {
  const [before, after] = [environmentValues(stored, limits), environmentValues(draft, limits)];
  return [...stored.parameters].filter(([name]) => {
    const [old, fresh] = [before.get(name), after.get(name)];
    return typed.entries.get(name)?.kind !== 'null' && (!fresh || (old !== undefined && sameValue(old, fresh)));
  });
}

function declaredIn(template: Template | undefined, values: Iterable<[string, Value]>): Map<string, Value> {
  const applies = ([name, value]: [string, Value]): boolean => {
    const type = template?.parameters.get(name)?.type;
    const isBlank = value.kind === 'string' && value.value === '' && (type === 'number' || type === 'boolean');
    return type !== undefined && value.kind !== 'null' && !isBlank;
  };
  return new Map([...new Map(values)].filter(applies));
}

function fileFinder(call: Call, files: readonly SourceFile[], stored: StackSource | undefined) {
  const byLocation = new Map(files.map((file) => [locationOf(file.name), file]));
  const storedNames = new Set(files.flatMap(({ name }) => (stored?.files.has(name) ? posix.basename(name) : [])));
  const readRemote = remoteReader(call.services);
  return async (location: string): Promise<FoundFile | undefined> => {
    const file = byLocation.get(location);
    if (file) return { name: file.name, bytes: Buffer.from(file.text) };
    if (isWebAddress(location)) return { name: location, bytes: await readRemote(new URL(location)) };
    // Heat's API finds a file by the name as written, not by its path. Validation still finds such stored files.
    return storedNames.has(posix.basename(location)) ? { bytes: new Uint8Array() } : undefined;
  };
}

/** The source that a draft amounts to, over the stored source of its stack. */
export async function resolveDraft(call: Call, draft: ValuesOf<typeof DRAFT>): Promise<ResolvedDraft> {
  const { limits } = call.services;
  const { files = [], parameters: typed = map() } = draft;
  const stored = draft.stack === undefined ? undefined : await storedSourceOf(call, draft.stack);
  const having = (role: DraftFile['role']): SourceFile[] =>
    files.filter((file) => file.role === role).map(({ name, text }) => ({ name, text }));
  const [template, second] = having('template');
  if (!template || second) throw badRequest('Exactly one of the files must be the template.');

  const diagnostics: Diagnostic[] = [];
  const environments = having('environment').map(
    (file) => stored?.hidden.unmask(file, (one) => diagnostics.push(one)) ?? file,
  );
  const others = new Map(having('file').map(({ name, text }) => [name, text]));
  const given: StackSource = { template, environments, files: others, parameters: new Map() };
  const declared = readTemplate(template, limits).value;
  const kept = stored ? keptParameters(given, stored.source, typed, limits) : [];
  const parameters = declaredIn(declared, [...kept, ...typed.entries]);

  const followed = await followReferences({
    template: template.name,
    environments: environments.map(({ name }) => name),
    parameters,
    limits,
    find: fileFinder(call, [...files, ...environments], stored?.source),
  });
  const referenced = new Set([...followed.links.values()].flatMap((targets) => [...targets.values()]));
  const draftTexts = new Map(files.map(({ name, text }) => [name, text]));
  const used = new Map([
    ...[...others].filter(([name]) => stored?.source.files.has(name)),
    ...Array.from(referenced, (name) => [name, draftTexts.get(name) ?? followed.texts.get(name) ?? ''] as const),
  ]);
  const links = mergeLinks(stored?.source.links, followed.links, used);
  const shown: StackSource = { template, environments, files: used, links, parameters };
  const originals = having('environment').map((file) => stored?.hidden.original(file));
  return {
    source: { ...shown, environments: environments.map((file, at) => originals[at] ?? file) },
    shown,
    untyped: { ...shown, parameters: declaredIn(declared, kept) },
    stored,
    diagnostics: [...diagnostics, ...followed.diagnostics],
    unused: [...others.keys()].filter((name) => !used.has(name)),
  };
}

type Links = NonNullable<StackSource['links']>;

/** A stored link stays where the loader found no file, as long as its target is still there. */
function mergeLinks(stored: Links = new Map(), found: Links, files: ReadonlyMap<string, string>): Links {
  const merged = new Map(found);
  for (const [file, targets] of stored) {
    const valid = [...targets].filter(([, target]) => files.has(target));
    if (valid.length > 0) merged.set(file, new Map([...valid, ...(found.get(file) ?? [])]));
  }
  return merged;
}
