import type { ChildDefinition } from '../../provider/composite-type.ts';
import type { ResourceType } from '../../provider/resource-type.ts';
import { bindStack } from '../../template/bind/bind.ts';
import { type Checked, type Diagnostic, isError, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { didYouMean } from '../../template/diagnostics/suggest.ts';
import { childEnvironment, type Environment, readEnvironment } from '../../template/environment/environment.ts';
import type { Limits } from '../../template/limits.ts';
import { resolveLink } from '../../template/model/file-references.ts';
import type {
  BoundStack,
  ResourceDefinition,
  SourceFile,
  StackIdentity,
  StackSource,
  Template,
} from '../../template/model/model.ts';
import { readTemplate, templateFromDocument } from '../../template/model/template.ts';
import type { Span } from '../../template/value/value.ts';
import type { ChildSource } from '../state/codec/source.ts';
import { templateType } from './template-type.ts';
import type { TypeRegistry } from './type-registry.ts';

/** One stack's bound template, with the environment that its children inherit from. */
export interface Binding {
  readonly stack: BoundStack;
  readonly environment: Environment;
}

type Maybe<T> = Checked<T | undefined>;

const failure = (code: string, message: string, span?: Span, help?: string): Maybe<never> => ({
  value: undefined,
  diagnostics: [{ severity: 'error', code, message, span, help }],
});

/** Returns the value, or throws `TemplateError` if there is none or it came with errors. */
export function required<T>({ value, diagnostics }: Maybe<T>): T {
  if (value === undefined || diagnostics.some(isError)) throw new TemplateError(diagnostics);
  return value;
}

/** A root stack's source, with each of its files parsed at most once. */
export class ParsedSource {
  readonly source: StackSource;
  readonly #types: TypeRegistry;
  readonly #limits: Limits;
  readonly #templates = new Map<string, Maybe<Template>>();
  readonly #templateTypes = new Map<Template, ResourceType>();
  readonly #hasType = (name: string): boolean =>
    this.#types.find(name) !== undefined || this.#types.unsupported.has(name);
  #root: { readonly key: string; readonly binding: Maybe<Binding> } | undefined;

  constructor(source: StackSource, types: TypeRegistry, limits: Limits) {
    this.source = source;
    this.#types = types;
    this.#limits = limits;
  }

  textOf(file: string): string | undefined {
    const { template, environments, files } = this.source;
    return [template, ...environments].find(({ name }) => name === file)?.text ?? files.get(file);
  }

  rootTemplate(): Maybe<Template> {
    return this.#read(`root:${this.source.template.name}`, this.source.template);
  }

  bindRoot(identity: StackIdentity, missingParameters: 'error' | 'unknown' = 'error'): Maybe<Binding> {
    const key = JSON.stringify([identity, missingParameters]);
    if (this.#root?.key !== key) this.#root = { key, binding: this.#bindRoot(identity, missingParameters) };
    return this.#root.binding;
  }

  bindChild(
    parent: Binding,
    resource: ResourceDefinition,
    child: ChildSource,
    identity: StackIdentity,
  ): Maybe<Binding> {
    const { value: template, diagnostics } = this.childTemplate(child.template, parent.stack.template, resource);
    if (!template) return { value: undefined, diagnostics };
    const file = 'file' in child.template ? template.file : undefined;
    const environment = childEnvironment(parent.environment, resource, child.parameters ?? new Map(), file);
    const bound = bindStack({
      template,
      environment,
      identity,
      facade: child.facade,
      user: resource.implementation.kind === 'template' ? resource : undefined,
      files: this.source,
      limits: this.#limits,
      missingParameters: 'error',
      hasType: this.#hasType,
    });
    return { value: { stack: bound.value, environment }, diagnostics: [...diagnostics, ...bound.diagnostics] };
  }

  childTemplate(
    template: ChildDefinition['template'],
    parent: Template,
    resource?: ResourceDefinition,
  ): Maybe<Template> {
    // A generated template is treated as part of its parent's file, so that file names in it resolve from there.
    if ('document' in template) return templateFromDocument(template.document, parent.file, this.#limits);
    if ('text' in template)
      return this.#read(`text:${template.text}`, { name: `(template of ${resource?.name})`, text: template.text });
    return this.#file(
      this.source.files.has(template.file) ? template.file : resolveLink(this.source, template.file, parent.file),
      resource?.typeSpan,
    );
  }

  typeOf({ type: written, implementation, typeSpan }: ResourceDefinition): Maybe<ResourceType> {
    if (implementation.kind === 'template') {
      const { value: template, diagnostics } = this.#file(implementation.file, typeSpan);
      if (!template) return { value: undefined, diagnostics };
      const type = this.#templateTypes.get(template) ?? templateType(template, implementation.file);
      this.#templateTypes.set(template, type);
      return { value: type, diagnostics: diagnostics.some(isError) ? diagnostics : [] };
    }
    const { name } = implementation;
    const type = this.#types.find(name);
    if (type) return { value: type, diagnostics: [] };
    const subject = `The Resource Type (${name})${name === written ? '' : `, which ${written} is mapped to,`}`;
    const reason = this.#types.unsupported.get(name);
    if (reason) return failure('unsupported-type', `${subject} is not supported: ${reason}`, typeSpan);
    const help = didYouMean(name, this.#types.names());
    return failure('unknown-type', `${subject} could not be found`, typeSpan, help);
  }

  #bindRoot(identity: StackIdentity, missingParameters: 'error' | 'unknown'): Maybe<Binding> {
    const { value: template, diagnostics: ofTemplate } = this.rootTemplate();
    if (!template) return { value: undefined, diagnostics: ofTemplate };
    const { value: environment, diagnostics: ofEnvironment } = readEnvironment(this.source, template, this.#limits);
    const bound = bindStack({
      template,
      environment,
      files: this.source,
      identity,
      limits: this.#limits,
      missingParameters,
      hasType: this.#hasType,
    });
    const diagnostics: Diagnostic[] = [...ofTemplate, ...ofEnvironment, ...bound.diagnostics];
    return { value: { stack: bound.value, environment }, diagnostics };
  }

  #file(name: string, span: Span | undefined): Maybe<Template> {
    const text = this.source.files.get(name);
    if (text === undefined)
      return failure('missing-file', `Could not fetch remote template "${name}": no such file was given`, span);
    return this.#read(`file:${name}`, { name, text });
  }

  #read(key: string, file: SourceFile): Maybe<Template> {
    const template = this.#templates.get(key) ?? readTemplate(file, this.#limits);
    this.#templates.set(key, template);
    return template;
  }
}
