import { ResourceFailure } from '../../provider/context.ts';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { StackIdentity } from '../../template/model/model.ts';
import { string } from '../../template/value/value.ts';
import { decodeChild } from '../state/codec/source.ts';
import type { StackState } from '../state/stack-state.ts';
import type { StackNode } from '../state/tree.ts';
import { type Binding, type ParsedSource, required } from './parsed-source.ts';
import type { SecretSet } from './secrets.ts';

export const identityOf = ({ id, name, projectId, region }: StackState): StackIdentity => ({
  id: string(id),
  name: string(name),
  projectId: string(projectId),
  region: string(region),
});

/** The bound template of each stack in a tree, made when it is first needed. */
export class Bindings {
  readonly #source: ParsedSource | undefined;
  readonly #secrets: SecretSet;
  readonly #bound = new WeakMap<StackNode, Binding>();

  /** The hidden parameters of every template that is bound are added to `secrets`. */
  constructor(source: ParsedSource | undefined, secrets: SecretSet) {
    this.#source = source;
    this.#secrets = secrets;
  }

  /** The stack's template as it was last asked for. Throws `TemplateError` or `ResourceFailure`. */
  get(node: StackNode): Binding {
    return this.#bound.get(node) ?? this.set(node, this.#bindStored(node));
  }

  /** Like `get`, for a stack that may have no usable template, such as one that failed early or is being deleted. */
  find(node: StackNode): Binding | undefined {
    try {
      return this.get(node);
    } catch (error) {
      if (error instanceof TemplateError || error instanceof ResourceFailure) return undefined;
      throw error;
    }
  }

  set(node: StackNode, binding: Binding): Binding {
    this.#bound.set(node, binding);
    for (const value of binding.stack.parameters.values()) this.#secrets.add(value);
    return binding;
  }

  /** Frees the memory of a finished nested stack's template. `get` binds it again from what is stored. */
  delete(node: StackNode): void {
    this.#bound.delete(node);
  }

  #bindStored(node: StackNode): Binding {
    if (!this.#source) throw new ResourceFailure('the stack has no template');
    if (!node.parent) return required(this.#source.bindRoot(identityOf(node.state)));
    const parent = this.get(node.parent);
    const resource = parent.stack.resources.get(node.state.path.at(-1) as string);
    if (!resource || !node.definition)
      throw new ResourceFailure(`${node.state.name} is no longer in its parent's template`);
    return required(this.#source.bindChild(parent, resource, decodeChild(node.definition), identityOf(node.state)));
  }
}
