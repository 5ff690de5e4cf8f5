import { isError } from '../diagnostics/diagnostic.ts';
import { keySpan, member, type Report, suggestOrList } from '../diagnostics/report.ts';
import type { Limits } from '../limits.ts';
import { resolveLink } from '../model/file-references.ts';
import type { Files, SourceFile } from '../model/model.ts';
import { parseYaml } from '../parse/yaml.ts';
import { pythonText } from '../value/python.ts';
import { type MapValue, map, oneOrMany, type Value } from '../value/value.ts';
import { MERGE_STRATEGIES } from './merge-parameters.ts';
import { HOOKS, RESTRICTED_ACTIONS } from './registry.ts';
import { OWN_SECTIONS } from './reorganisation.ts';

export const ENVIRONMENT_SECTIONS: readonly string[] = [
  'parameters',
  'parameter_defaults',
  'parameter_merge_strategies',
  'resource_registry',
  'encrypted_param_names',
  'event_sinks',
];

export const REGISTRY_LISTS: ReadonlyMap<string, readonly string[]> = new Map<string, readonly string[]>([
  ['hooks', HOOKS],
  ['restricted_actions', RESTRICTED_ACTIONS],
]);

/** The file's sections; empty if it cannot be read. */
export function readEnvironmentFile(file: SourceFile, limits: Limits, report: Report): MapValue {
  const parsed = parseYaml(file, limits);
  const document = report.take(parsed);
  if (document.kind === 'null' || parsed.diagnostics.some(isError)) return map();
  const sections = report.expect('map', document, 'an environment') ?? map();
  report.onlyKeys(
    sections,
    [...ENVIRONMENT_SECTIONS, ...OWN_SECTIONS],
    (key) => `environment has wrong section "${key}"`,
  );
  for (const key of ENVIRONMENT_SECTIONS) {
    if (sections.entries.get(key)?.kind !== 'null') continue;
    report.error(
      'empty-section',
      `environment has empty section "${key}"`,
      keySpan(sections, key),
      'remove it, or write {}',
    );
  }
  return sections;
}

export function readStrategies(sections: MapValue, report: Report): MapValue {
  const strategies = report.section(sections, 'parameter_merge_strategies');
  for (const value of strategies.entries.values()) {
    const text = pythonText(value);
    if (MERGE_STRATEGIES.includes(text)) continue;
    report.warn(
      'merge-strategy',
      `"${text}" is not a merge strategy`,
      value.span,
      suggestOrList(text, MERGE_STRATEGIES),
    );
  }
  return strategies;
}

export function readEventSinks(sections: MapValue, report: Report): Value[] {
  const sinks = report.expect('list', member(sections, 'event_sinks'), '"event_sinks"')?.items ?? [];
  return sinks.filter((item) => {
    const sink = report.expect('map', item, 'an event sink');
    if (!sink || member(sink, 'type')) return sink;
    return report.error('missing-key', 'an event sink needs a "type"', sink.span);
  });
}

/** One level of a `resource_registry`, checked, with the names of templates turned into keys of `files`. */
export function readRegistry(level: MapValue, file: string, files: Files, report: Report): MapValue {
  const entries = new Map<string, Value>();
  for (const [key, value] of level.entries) {
    const valid = REGISTRY_LISTS.get(key);
    if (value.kind === 'null' || key === 'base_url') continue;
    if (valid) {
      for (const item of oneOrMany(value)) {
        const text = pythonText(item);
        const message = `Invalid ${key === 'hooks' ? 'hook' : 'restricted_action'} type "${text}"`;
        if (!valid.includes(text)) report.error('invalid-registry', message, item.span, suggestOrList(text, valid));
      }
      entries.set(key, value);
    } else if (value.kind === 'map') {
      entries.set(key, readRegistry(value, file, files, report));
    } else {
      const target = report.expect('string', value, `what the registry maps "${key}" to`);
      // One name can stand for several files under different base URLs, so a link may be filed under its position.
      const links = files.links?.get(file);
      const linked = target && links?.get(positionedName(target.value, target));
      if (target) entries.set(key, { ...target, value: linked ?? resolveLink(files, target.value, file) });
    }
  }
  return { ...level, entries };
}

export const positionedName = (name: string, { span }: Value): string => `${span?.line}:${span?.column}:${name}`;
