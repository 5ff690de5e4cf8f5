import type { Diagnostic } from '../../../template/diagnostics/diagnostic.ts';
import { readEnvironment } from '../../../template/environment/environment.ts';
import type { Limits } from '../../../template/limits.ts';
import type { SourceFile, StackSource } from '../../../template/model/model.ts';
import { readTemplate } from '../../../template/model/template.ts';
import { normalizeText } from '../../../template/parse/source-text.ts';
import { writeYaml } from '../../../template/parse/write-yaml.ts';
import { parseYaml } from '../../../template/parse/yaml.ts';
import { MASK, toJsonText } from '../../../template/value/plain.ts';
import { hasSecret, map, string, type Value } from '../../../template/value/value.ts';

const SECTIONS = ['parameters', 'parameter_defaults'];

const entriesOf = (value: Value | undefined): ReadonlyMap<string, Value> =>
  value?.kind === 'map' ? value.entries : new Map();

/** Lets the page edit a stack's environments without seeing their hidden values, which it gets as `******`. */
export class HiddenValues {
  readonly #stored: StackSource;
  readonly #limits: Limits;
  readonly #hiddenNames: ReadonlySet<string>;

  constructor(stored: StackSource, limits: Limits) {
    this.#stored = stored;
    this.#limits = limits;
    const template = readTemplate(stored.template, limits).value;
    const merged = template && readEnvironment(stored, template, limits).value;
    const values = [...(merged?.parameters ?? []), ...(merged?.parameterDefaults ?? [])];
    const declared = [...(template?.parameters.values() ?? [])].filter(({ hidden }) => hidden);
    this.#hiddenNames = new Set([
      ...values.filter(([, value]) => hasSecret(value)).map(([name]) => name),
      ...declared.map(({ name }) => name),
    ]);
  }

  /** True for a parameter that the stack hides now, even if the draft no longer does. */
  has(name: string): boolean {
    return this.#hiddenNames.has(name);
  }

  /** The text is written anew from the parsed file, because comments can hold secrets too. */
  mask(file: SourceFile): string {
    const sections = Array.from(this.#sectionsOf(file), ([key, section]): [string, Value] => {
      if (!SECTIONS.includes(key) || section.kind !== 'map') return [key, section];
      return [key, map(Array.from(section.entries, ([name, value]) => [name, this.has(name) ? string(MASK) : value]))];
    });
    return writeYaml(map(sections), { readable: true });
  }

  /** The stack's own file, with its comments, if the user has not edited the masked text. */
  original(file: SourceFile): SourceFile | undefined {
    return this.#stored.environments.find((stored) => stored.name === file.name && this.mask(stored) === file.text);
  }

  /** Puts the stored values back in place of the masks. Lines keep their numbers, so errors point at the right ones. */
  unmask(file: SourceFile, report: (diagnostic: Diagnostic) => void): SourceFile {
    const original = this.#stored.environments.find(({ name }) => name === file.name);
    const sections = this.#sectionsOf(file);
    const masks = SECTIONS.flatMap((section) =>
      [...entriesOf(sections.get(section))].flatMap(([name, value]) =>
        value.kind === 'string' && value.value === MASK && value.span ? { section, name, span: value.span } : [],
      ),
    );
    if (masks.length === 0) return file;
    const lines = normalizeText(file.text).split('\n');
    for (const { section, name, span } of masks.sort((a, b) => b.span.column - a.span.column)) {
      const value = this.#storedValue(name, section, original);
      const line = lines[span.line - 1] ?? '';
      const [before, after] = [line.slice(0, span.column - 1), line.slice(span.column - 1 + span.length)];
      if (value) lines[span.line - 1] = before + toJsonText(value) + after;
      else report({ severity: 'error', code: 'no-hidden-value', message: `the stack has no value for ${name}`, span });
    }
    return { name: file.name, text: lines.join('\n') };
  }

  /** The user may have moved the parameter to the other section, or renamed the file. */
  #storedValue(name: string, section: string, original: SourceFile | undefined): Value | undefined {
    const files = [...(original ? [original] : []), ...this.#stored.environments.toReversed()];
    return files.flatMap((file) =>
      [section, ...SECTIONS].flatMap((key) => entriesOf(this.#sectionsOf(file).get(key)).get(name) ?? []),
    )[0];
  }

  #sectionsOf(file: SourceFile): ReadonlyMap<string, Value> {
    return entriesOf(parseYaml(file, this.#limits).value);
  }
}
