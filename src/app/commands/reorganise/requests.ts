import { createHash } from 'node:crypto';
import type { Instance, ResourcePath } from '../../../engine/index.ts';
import { instancesAt, pathOf, pathText, type Tree } from '../../../engine/index.ts';
import { TemplateError } from '../../../template/diagnostics/diagnostic.ts';
import { didYouMean } from '../../../template/diagnostics/suggest.ts';
import type { Span, StringValue } from '../../../template/value/value.ts';
import { Refusal } from '../../errors.ts';
import type { ChangeOptions } from '../../stacks.ts';

/** One move or import as the user asked for it: `OLD=NEW` or `PATH=ID`. */
export interface PathRequest {
  readonly key: string;
  readonly value: string;
  /** Where an environment has it. Absent for a flag or an option, which must apply to something. */
  readonly span?: Span;
  /** The stack's stored environment has the same entry, so an earlier operation has seen it. */
  readonly isStored: boolean;
}

export function parsePath(text: string): ResourcePath {
  const path = text.split('/');
  if (!path.includes('')) return path;
  throw new Refusal('invalid', `"${text}" is not the path of a resource, such as server or workers/0/server.`);
}

/** Suggests a resource of the tree for a path that has none. */
export function noSuchResource(tree: Tree, path: ResourcePath): string {
  const known = [...tree.instances.values()].map((instance) => pathText(pathOf(tree, instance)));
  const help = didYouMean(pathText(path), known);
  return `${tree.root.state.name} has no resource ${pathText(path)}${help ? ` (${help})` : ''}`;
}

/** The instances at a path that a user gave. Throws if there are none. */
export function requireInstances(tree: Tree, text: string): readonly Instance[] {
  const path = parsePath(text);
  const instances = instancesAt(tree, path);
  if (instances.length === 0) throw new Refusal('resource-not-found', `The stack ${noSuchResource(tree, path)}.`);
  return instances;
}

/** The entries of an environment's section, and those of the option, which win. */
export function requestsIn(
  option: Readonly<Record<string, string>> = {},
  section: ReadonlyMap<string, StringValue> = new Map(),
  stored: ReadonlyMap<string, StringValue> = new Map(),
): PathRequest[] {
  const written = [...section]
    .filter(([key]) => !Object.hasOwn(option, key))
    .map(([key, { value, span }]) => ({ key, value, span, isStored: stored.get(key)?.value === value }));
  return [...written, ...Object.entries(option).map(([key, value]) => ({ key, value, isStored: false }))];
}

/** Refuses a request, pointing at its line if an environment has it. */
export function refuseRequest({ span }: PathRequest, message: string): never {
  if (span) throw new TemplateError([{ severity: 'error', code: 'invalid-reorganisation', message, span }]);
  throw new Refusal('invalid', `${message}.`);
}

/** Stands for the options that an operation was asked for with, so that the same command can carry it on. */
export function digestOf({ moves, imports, detectMoves, targets }: ChangeOptions): string | undefined {
  const entries = [moves, imports].map((each) => Object.entries(each ?? {}).sort());
  if (entries.flat().length === 0 && !detectMoves && !targets?.length) return undefined;
  const asked = [entries, detectMoves === true, targets?.toSorted() ?? []];
  return createHash('sha256').update(JSON.stringify(asked)).digest('hex').slice(0, 32);
}
