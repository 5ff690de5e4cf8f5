import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { collectSource } from '../../../app/source-loader/collect-source.ts';
import type { Diagnostic } from '../../../template/diagnostics/diagnostic.ts';
import type { Limits } from '../../../template/limits.ts';
import { toJsonText } from '../../../template/value/json-text.ts';
import { map, type Value } from '../../../template/value/value.ts';

// Runs the command line's source loader over a draft's files, which it sees as a folder that exists only in memory.

/** Several levels deep, so that names that begin with `../` stay distinct. */
const WORKING_FOLDER = '/-/-/-/-/-/-/-/-';

const locationOfUrl = (url: URL): string => (url.protocol === 'file:' && !url.host ? fileURLToPath(url) : url.href);

/** The absolute path or URL that a file's name stands for. Two names of one file have the same location. */
export function locationOf(name: string): string {
  const isUrl = /^[a-z][a-z\d+.-]+:\//i.test(name) && URL.canParse(name) && !/%2f/i.test(name);
  return isUrl ? locationOfUrl(new URL(name)) : posix.resolve(WORKING_FOLDER, name);
}

/** The name to show for a location. */
export function nameAt(location: string): string {
  return location.startsWith('/-/') ? posix.relative(WORKING_FOLDER, location) : location;
}

export interface FoundFile {
  /** Without a name the loader is satisfied, and the reference is left out of the result. */
  readonly name?: string;
  readonly bytes: Uint8Array;
}

export interface FollowRequest {
  /** Names that `find` knows. Without a template, only the environments are followed. */
  readonly template?: string;
  readonly environments?: readonly string[];
  /** A resource's type can be a parameter, so their values can name files too. */
  readonly parameters?: ReadonlyMap<string, Value>;
  readonly limits: Limits;
  find(location: string): FoundFile | undefined | Promise<FoundFile | undefined>;
}

export interface Followed {
  /** Every file that was reached, by the name that `find` gave it, decoded as the command line would. */
  readonly texts: ReadonlyMap<string, string>;
  readonly links: ReadonlyMap<string, ReadonlyMap<string, string>>;
  /** The locations that were referred to and not found. */
  readonly missing: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
}

export async function followReferences(request: FollowRequest): Promise<Followed> {
  const { template = { name: '', text: '' }, environments = [], parameters = new Map(), limits, find } = request;
  const names = new Map<string, string | undefined>();
  const missing: string[] = [];
  const values = { name: '', text: toJsonText(map([['parameters', map(parameters)]])) };
  const collected = await collectSource({
    template,
    environments: [...environments, values],
    cwd: WORKING_FOLDER,
    limits,
    async read(url) {
      const location = locationOfUrl(url);
      const found = await find(location);
      if (found) names.set(location, found.name);
      if (found) return found.bytes;
      missing.push(location);
      throw new Error('it has not been added');
    },
  });

  const nameOf = (loaderName: string): string | undefined => names.get(locationOf(loaderName));
  function byDraftName<T>(entries: Iterable<readonly [string, T]> = []): [string, T][] {
    return [...entries].flatMap(([loaderName, item]) => {
      const name = nameOf(loaderName);
      return name === undefined ? [] : [[name, item] as [string, T]];
    });
  }
  const links = byDraftName(collected.value?.links).map(([file, targets]) => {
    const found = [...targets].flatMap(([written, target]) => {
      const name = nameOf(target);
      return name === undefined ? [] : [[written, name] as const];
    });
    return [file, new Map(found)] as const;
  });
  const diagnostics = collected.diagnostics.map(({ span, ...diagnostic }) => ({
    ...diagnostic,
    span: span && { ...span, file: nameOf(span.file) ?? span.file },
  }));
  return { texts: new Map(byDraftName(collected.texts)), links: new Map(links), missing, diagnostics };
}
