import { positionedName, REGISTRY_LISTS } from '../../template/environment/environment-file.ts';
import { isTemplateName } from '../../template/model/file-references.ts';
import { type MapValue, oneOrMany, type StringValue, type Value } from '../../template/value/value.ts';

/** A place where one file names another. */
export interface FileReference {
  readonly name: StringValue;
  /** `data` is the argument of `get_file`. */
  readonly role: 'template' | 'data';
  /** The key under which the link is stored, if it is not the name. */
  readonly link?: string;
  readonly baseUrl?: string;
  /** Heat fetches this file only when it creates the resource, so validation goes on if it cannot be read. */
  readonly late?: boolean;
}

/** False for a text that need not be parsed, because it has none of the words that come with the name of a file. */
export const mayReferenceFiles = (text: string): boolean =>
  /get_file|\.yaml|\.template|TemplateURL|resource_def|ResourceChain|ScalingGroup/.test(text);

const at = (value: Value | undefined, key: string): Value | undefined =>
  value?.kind === 'map' ? value.entries.get(key) : undefined;

function textAt(value: Value, key: string): string | undefined {
  const found = at(value, key);
  return found?.kind === 'string' ? found.value : undefined;
}

/** The parameter values that environment files give. A later entry wins over an earlier one. */
export function valuesInEnvironments(documents: readonly Value[]): [string, Value][] {
  const sections = ['parameter_defaults', 'parameters'].flatMap((key) => documents.map((one) => at(one, key)));
  return sections.flatMap((section) => (section?.kind === 'map' ? [...section.entries] : []));
}

/**
 * As with Heat's client, a `type` counts wherever it stands, so that the members of groups are found too. A type that
 * is a parameter is looked up in `given`, and then among the defaults.
 */
export function referencesInTemplate(
  document: Value,
  given?: (parameter: string) => Value | undefined,
): FileReference[] {
  const references: FileReference[] = [];
  const named = (written: Value | undefined): Value | undefined => {
    const parameter = written && (textAt(written, 'get_param') ?? textAt(written, 'Ref'));
    if (parameter === undefined) return written;
    const declared = at(at(document, 'parameters') ?? at(document, 'Parameters'), parameter);
    return given?.(parameter) ?? at(declared, 'default') ?? at(declared, 'Default');
  };
  const noteTemplate = (name: Value | undefined): void => {
    if (name?.kind === 'string' && isTemplateName(name.value)) references.push({ name, role: 'template' });
  };
  const visit = (value: Value): void => {
    if (value.kind === 'list') for (const item of value.items) visit(item);
    if (value.kind !== 'map') return;
    const file = value.entries.get('get_file');
    if (file?.kind === 'string') references.push({ name: file, role: 'data' });
    noteTemplate(named(value.entries.get('type') ?? value.entries.get('Type')));
    const url = named(value.entries.get('TemplateURL'));
    if (url?.kind === 'string' && url.value !== '') references.push({ name: url, role: 'template', late: true });
    const remote =
      textAt(value, 'type') === 'OS::Heat::Stack' && at(at(at(value, 'properties'), 'template'), 'get_file');
    if (remote && remote.kind === 'string') references.push({ name: remote, role: 'template' });
    if (textAt(value, 'type') === 'OS::Heat::ResourceChain')
      oneOrMany(named(at(at(value, 'properties'), 'resources'))).forEach(noteTemplate);
    for (const item of value.entries.values()) visit(item);
  };
  visit(document);
  return references;
}

function referencesInRegistry(level: MapValue, inherited: string | undefined): FileReference[] {
  const baseUrl = textAt(level, 'base_url') ?? inherited;
  return [...level.entries].flatMap(([key, name]): FileReference[] => {
    if (name.kind === 'map') return referencesInRegistry(name, baseUrl);
    if (name.kind !== 'string' || REGISTRY_LISTS.has(key) || !isTemplateName(name.value)) return [];
    return [{ name, role: 'template', ...(baseUrl && { baseUrl, link: positionedName(name.value, name) }) }];
  });
}

export function referencesInEnvironment(document: Value): FileReference[] {
  const registry = at(document, 'resource_registry');
  return registry?.kind === 'map' ? referencesInRegistry(registry, undefined) : [];
}
