import { posix } from 'node:path';
import {
  type FileReference,
  referencesInEnvironment,
  referencesInTemplate,
} from '../../app/source-loader/file-references.ts';
import type { Limits } from '../../template/limits.ts';
import type { SourceFile, StackSource } from '../../template/model/model.ts';
import { VERSION_KEYS } from '../../template/model/template.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import type { Value } from '../../template/value/value.ts';

/**
 * Says which file each name in a source means: the one that it meant before, the one at that path, or the only one of
 * that last name, because a browser drops the folders of files that are picked one by one.
 */
export function linkFiles(source: StackSource, limits: Limits): NonNullable<StackSource['links']> {
  const { template, environments, files, links } = source;
  const byLastName = new Map<string, string | undefined>();
  for (const name of files.keys()) {
    const last = posix.basename(name);
    byLastName.set(last, byLastName.has(last) ? undefined : name);
  }

  function linksIn(file: SourceFile, mentionsIn: (document: Value) => FileReference[]): [string, Map<string, string>] {
    const found = mentionsIn(parseYaml(file, limits).value).flatMap(({ name: { value: written }, link = written }) => {
      const candidates = [
        links?.get(file.name)?.get(link),
        posix.join(posix.dirname(file.name), written),
        written,
        byLastName.get(posix.basename(written)),
      ];
      const target = candidates.find((name) => name !== undefined && files.has(name));
      return target === undefined ? [] : [[link, target] as const];
    });
    return [file.name, new Map(found)];
  }

  const nested = Array.from(files, ([name, text]) => ({ name, text })).filter(({ text }) =>
    VERSION_KEYS.some((key) => text.includes(key)),
  );
  const all = [
    ...[...nested, template].map((file) => linksIn(file, referencesInTemplate)),
    ...environments.map((file) => linksIn(file, referencesInEnvironment)),
  ];
  return new Map(all.filter(([, found]) => found.size > 0));
}
