import { readEnvironment } from '../../template/environment/environment.ts';
import type { Limits } from '../../template/limits.ts';
import type { SourceFile, StackSource } from '../../template/model/model.ts';
import { readTemplate } from '../../template/model/template.ts';
import { type MapValue, map, type Value } from '../../template/value/value.ts';
import { completeSource } from '../heat/source-request.ts';
import { badRequest } from '../http/api-error.ts';
import { field, mapping, oneOf, readFields, required, text, type ValuesOf } from '../http/fields.ts';
import type { Call } from '../http/route.ts';
import { linkFiles } from './link-files.ts';
import type { DraftFile } from './protocol.ts';

const FILE = {
  name: required(text("The file's name.")),
  role: required(oneOf(['template', 'environment', 'file'], 'What it is.')),
  text: text('Its text, unless the stack has it.'),
};

export const DRAFT = {
  stack: text('The stack that it is for, if that exists.'),
  files: field({ type: 'array' }, (value, name): DraftFile[] => {
    if (value.kind !== 'list' || !value.items.every((item): item is MapValue => item.kind === 'map'))
      throw badRequest(`"${name}" must be a list of objects.`);
    return value.items.map(({ entries }) => readFields(FILE, entries));
  }),
  parameters: mapping('What was typed into the form.'),
};

/** A stack's source as the page may see it. */
export function filesOf({ template, environments, files }: StackSource): DraftFile[] {
  const listed = new Set([template, ...environments].map(({ name }) => name));
  return [
    { ...template, role: 'template' },
    ...environments.map(({ name }): DraftFile => ({ name, role: 'environment' })),
    ...[...files].flatMap(([name, text]): DraftFile[] => (listed.has(name) ? [] : [{ name, text, role: 'file' }])),
  ];
}

/** The stack's values stay unless the form or a new environment sets them, or the template no longer has them. */
function parametersOf(source: StackSource, fresh: SourceFile[], typed: MapValue, limits: Limits): Map<string, Value> {
  const { value: template } = readTemplate(source.template, limits);
  if (!template) return new Map();
  const set = readEnvironment({ ...source, environments: fresh, parameters: new Map() }, template, limits).value;
  const kept = [...source.parameters].filter(([name]) => !set.parameters.has(name));
  const applies = ([name, value]: [string, Value]): boolean => {
    const type = template.parameters.get(name)?.type;
    const isBlank = value.kind === 'string' && value.value === '' && (type === 'number' || type === 'boolean');
    return type !== undefined && value.kind !== 'null' && !isBlank;
  };
  return new Map([...new Map([...kept, ...typed.entries])].filter(applies));
}

/** What a draft amounts to, laid over the source of its stack. */
export async function sourceOf(call: Call, draft: ValuesOf<typeof DRAFT>): Promise<StackSource> {
  const { limits } = call.services;
  const { files = [], parameters = map() } = draft;
  const existing = draft.stack === undefined ? undefined : await call.stacks.source(draft.stack);
  const filled = ({ name, text = existing?.environments.find((file) => file.name === name)?.text }: DraftFile) => {
    if (text === undefined) throw badRequest(`The stack has no environment file "${name}" any more.`);
    return { name, text };
  };
  const having = (role: DraftFile['role']): DraftFile[] => files.filter((file) => file.role === role);
  const [template, second] = having('template').map(filled);
  if (!template || second) throw badRequest('Exactly one of the files must be the template.');

  const given: StackSource = {
    template,
    environments: having('environment').map(filled),
    files: new Map(having('file').map((file) => [file.name, filled(file).text])),
    links: existing?.links,
    parameters: existing?.parameters ?? new Map(),
  };
  const source = { ...given, links: linkFiles(given, limits) };
  const fresh = having('environment').flatMap((file) => (file.text === undefined ? [] : filled(file)));
  return completeSource(call, { ...source, parameters: parametersOf(source, fresh, parameters, limits) });
}
