import { createTwoFilesPatch } from 'diff';
import type { StackState } from '../../engine/index.ts';
import { identityOf, markEchoes, own, type ParsedSource } from '../../engine/index.ts';
import { Exact } from '../../provider/resource-type.ts';
import { environmentToValue } from '../../template/environment/environment.ts';
import type { Limits } from '../../template/limits.ts';
import { mayBeTemplate, readTemplate } from '../../template/model/template.ts';
import type { SourceFile } from '../../template/parse/source-text.ts';
import { writeYaml } from '../../template/parse/write-yaml.ts';
import { MASK, maskSecrets, secretTexts } from '../../template/value/plain.ts';
import type { MapValue, Value } from '../../template/value/value.ts';
import { hasSecret, map, markSecret, sameValue, string } from '../../template/value/value.ts';
import type { Session } from '../session.ts';
import type { FileDifference, RevisionSource } from '../views.ts';
import { sourceAt } from './history.ts';

// A stack's stored sources as users are shown them, with hidden values masked.

function withHiddenDefaultsMarked(value: Value, defaults: ReadonlySet<Value | undefined>): Value {
  if (defaults.has(value)) return markSecret(value);
  if (value.kind !== 'map') return value;
  return map(Array.from(value.entries, ([key, item]) => [key, withHiddenDefaultsMarked(item, defaults)] as const));
}

/** A file as it was given, unless it is a template with a hidden default. That is written anew, without its comments. */
function maskedText(file: SourceFile, limits: Limits): string {
  const template = mayBeTemplate(file.text) ? readTemplate(file, limits).value : undefined;
  const hidden = [...(template?.parameters.values() ?? [])].filter((one) => one.hidden && one.default);
  if (!template || hidden.length === 0) return file.text;
  const section = template.document.entries.get('parameters') ?? template.document.entries.get('Parameters');
  const defaults = hidden.map(({ name }) => {
    const declaration = section?.kind === 'map' ? section.entries.get(name) : undefined;
    return declaration?.kind === 'map'
      ? (declaration.entries.get('default') ?? declaration.entries.get('Default'))
      : undefined;
  });
  return writeYaml(maskSecrets(withHiddenDefaultsMarked(template.document, new Set(defaults))), { readable: true });
}

/** The merged environment without its empty sections, with every hidden parameter's value, even a default. */
function environmentOf(root: StackState, parsedSource: ParsedSource, limits: Limits): MapValue {
  const binding = parsedSource.bindRoot(identityOf(root), 'unknown').value;
  if (!binding) return map();
  const { environment, stack } = binding;
  const hidden = [...stack.parameters].filter(([, value]) => hasSecret(value));
  const nested = [...parsedSource.source.files].flatMap(
    ([name, text]) => (mayBeTemplate(text) && readTemplate({ name, text }, limits).value) || [],
  );
  // A default that no template declares may be for a hidden parameter of a template that is no longer used.
  const isDeclared = (name: string): boolean =>
    [stack.template, ...nested].some(({ parameters }) => parameters.has(name));
  const parameterDefaults = new Map(
    Array.from(environment.parameterDefaults, ([name, value]) => [name, isDeclared(name) ? value : markSecret(value)]),
  );
  const sections = environmentToValue({
    ...environment,
    parameterDefaults,
    parameters: new Map([...environment.parameters, ...hidden]),
  });
  const isEmpty = (value: Value): boolean =>
    value.kind === 'map'
      ? [...value.entries.values()].every(isEmpty)
      : value.kind === 'list' && value.items.length === 0;
  return map([...sections.entries].filter(([, value]) => !isEmpty(value)));
}

function viewOf(session: Session, root: StackState, revision: number, parsedSource: ParsedSource): RevisionSource {
  const { template, files } = parsedSource.source;
  const { limits } = session.services;
  return {
    revision,
    template: { name: template.name, text: maskedText(template, limits) },
    files: Object.fromEntries(Array.from(files, ([name, text]) => [name, maskedText({ name, text }, limits)])),
    environment: new Exact(maskSecrets(environmentOf(root, parsedSource, limits))),
  };
}

export async function revisionSource(session: Session, stack: string, revision?: number): Promise<RevisionSource> {
  const root = await session.rootOf(await session.get(stack));
  const wanted = revision ?? root.revision ?? 1;
  return viewOf(session, root, wanted, (await sourceAt(session, root, wanted))[1]);
}

/** Masks secrets so that one which differs from its earlier value still shows as a change. */
function maskAgainst(value: Value, earlier: Value | undefined): Value {
  if (value.secret) return string(earlier && !sameValue(earlier, value) ? `${MASK} (changed)` : MASK);
  if (value.kind !== 'map') return maskSecrets(value);
  const before = earlier?.kind === 'map' ? earlier.entries : undefined;
  return map(Array.from(value.entries, ([key, item]) => [key, maskAgainst(item, before?.get(key))] as const));
}

export async function compareRevisions(
  session: Session,
  stack: string,
  from: number,
  to: number,
): Promise<FileDifference[]> {
  const root = await session.rootOf(await session.get(stack));
  const [[, older], [, newer]] = [await sourceAt(session, root, from), await sourceAt(session, root, to)];
  const [a, b] = [viewOf(session, root, from, older), viewOf(session, root, to, newer)];
  const [before, after] = [
    environmentOf(root, older, session.services.limits),
    environmentOf(root, newer, session.services.limits),
  ];
  // A value that only one of the two revisions hides is masked in both.
  const secrets = [...secretTexts(before), ...secretTexts(after)];
  const yaml = (value: Value): string =>
    value.kind === 'map' && value.entries.size === 0 ? '' : writeYaml(value, { readable: true });
  const texts: (readonly [file: string, before: string, after: string])[] = [
    [b.template.name, a.template.text, b.template.text],
    ...Object.keys({ ...a.files, ...b.files }).map(
      (name) => [name, own(a.files, name) ?? '', own(b.files, name) ?? ''] as const,
    ),
    [
      '(environment)',
      yaml(maskSecrets(markEchoes(before, secrets))),
      yaml(maskAgainst(markEchoes(after, secrets), before)),
    ],
  ];
  return texts
    .filter(([, old, text]) => old !== text)
    .map(([file, old, text]) => ({
      file,
      patch: createTwoFilesPatch(file, file, old, text, `revision ${from}`, `revision ${to}`).replace(
        /^(Index: .*\n)?=+\n/,
        '',
      ),
    }));
}
