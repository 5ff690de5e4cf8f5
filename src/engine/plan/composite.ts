import type { ChildView, CompositeType, Expansion } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { isWebAddress } from '../../template/model/file-references.ts';
import type { BoundStack } from '../../template/model/model.ts';
import { measure } from '../../template/value/measure.ts';
import { fromPlain, toPlain } from '../../template/value/plain.ts';
import { sameValue, UNKNOWN, type Value } from '../../template/value/value.ts';
import { referenceOf } from '../evaluate/attributes.ts';
import { childView } from '../evaluate/child-view.ts';
import { adoptedChild, adoptedMemo, expand } from '../evaluate/expand.ts';
import { adoptionFor } from '../evaluate/target.ts';
import { identityOf } from '../source/bindings.ts';
import { forHandlers, toDiagnostic } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import { membersNamedIn, provisionalName } from '../state/path.ts';
import type { StackNode } from '../state/tree.ts';
import type { Comparison } from './decide.ts';
import type { Difference, PlannedChange } from './plan.ts';
import type { PlannedTarget, ResourcePlan } from './walk.ts';

function tryExpand(
  subject: ResourcePlan,
  target: PlannedTarget,
  instance?: Instance,
  child?: StackNode,
): Expansion | undefined {
  const { context, resource, binding, node, path } = subject;
  const { limits, run, adoption, importIds, finder } = context.options;
  const entry = adoptionFor(adoption, [...path, resource.name]);
  let named = 0;
  try {
    const expansion = expand({
      type: target.type as CompositeType,
      resource,
      parent: binding.stack,
      limits,
      tree: run?.tree,
      properties: target.given,
      updatePolicy: target.updatePolicy,
      instance,
      child,
      definition: child?.definition ?? (entry && adoptedChild(entry)),
      memo: instance?.memo ?? adoptedMemo(target.type as CompositeType, entry),
      timeoutMinutes: (node ?? run?.tree.root)?.state.timeoutMinutes,
      importedMembers:
        finder?.membersOf([...path, resource.name]) ?? membersNamedIn(importIds, [...path, resource.name]),
      newName: () => provisionalName(++named),
    });
    // The operation gives new members other names, so steps cannot wait for the members that are planned here.
    if (expansion.batches || named > 0) context.planned.markSequential([...path, resource.name]);
    return expansion;
  } catch (error) {
    if (error instanceof TemplateError) context.diagnostics.add(error.diagnostics, path);
    else if (error instanceof ResourceFailure) {
      const code = /Maximum resources|values in all/.test(error.message) ? 'limit-exceeded' : 'invalid-property';
      const message = `resources.${resource.name}: ${error.message}`;
      context.diagnostics.add([{ severity: 'error', code, message, span: resource.span }], path);
    } else throw error;
    return undefined;
  }
}

async function referenceAfter(
  { type, given }: PlannedTarget,
  instance: Instance | undefined,
  view: ChildView,
): Promise<Value> {
  const { reference } = type as CompositeType;
  if (instance?.phase !== 'ready') return UNKNOWN;
  if (!reference) return referenceOf(instance);
  const plain = await reference(view, forHandlers(type.properties, given)).catch((error: unknown) => {
    if (!(error instanceof ResourceFailure)) throw error;
  });
  // With an `OS::stack_id` output the reference is that output. If it is unchanged, the stored value is used, which has
  // its secret mark.
  return plain !== undefined && sameValue(fromPlain(plain), referenceOf(instance)) ? referenceOf(instance) : UNKNOWN;
}

/**
 * Whether the child's template is a URL that was not fetched. That prevents creating the stack, but not validating it.
 */
function isOutOfReach({ context, resource }: ResourcePlan, { child: { template } }: Expansion): boolean {
  const { run, parsedSource } = context.options;
  if (run || resource.implementation.kind !== 'type' || !('file' in template)) return false;
  return isWebAddress(template.file) && !parsedSource.source.files.has(template.file);
}

/**
 * What binding a child counts against the limit on values. A generated template is counted member by member instead.
 */
const costOfBinding = ({ template, work }: BoundStack, { child }: Expansion): number =>
  work() + ('document' in child.template ? 0 : measure(template.document).size);

/**
 * Whether only the spelling of a template's file name differs: Heat's clients send names as URLs. If the file's content
 * differs too, the members' changes show that.
 */
function isRespelling({ before, after }: Difference): boolean {
  const bare = (side: unknown): string =>
    JSON.stringify(side ?? null).replace(/"[^"]*\/(?=[^"/]+\.(yaml|template)")/g, '"');
  return JSON.stringify(before) !== JSON.stringify(after) && bare(before) === bare(after);
}

/** A nested stack that stays is updated if anything inside it is. */
function summedUp(own: PlannedChange, members: readonly PlannedChange[]): PlannedChange {
  const respelled = own.action === 'update' && own.differences.length > 0 && own.differences.every(isRespelling);
  const change = respelled ? { ...own, action: 'keep' as const, differences: [] } : own;
  if (change.action !== 'keep' && change.action !== 'update') return change;
  const acting = [change, ...members].filter(({ action }) => action !== 'keep');
  if (acting.length === 0) return change;
  return {
    ...change,
    action: 'update',
    certainty: acting.some(({ certainty }) => certainty === 'will') ? 'will' : 'may',
  };
}

/** Returns the composite's own change, completed, and those of its members. */
export async function planComposite(
  subject: ResourcePlan,
  target: PlannedTarget,
  comparison: Comparison | undefined,
  own: PlannedChange,
): Promise<[PlannedChange, readonly PlannedChange[]]> {
  const { context, resource, scope } = subject;
  const { parsedSource, run, identity: ofRoot } = context.options;
  const { type, given: properties, metadata, updatePolicy } = target;
  const instance = comparison?.action === 'replace' ? undefined : comparison?.instance;
  const child = instance && run?.tree.childOf(instance);
  const change = { ...own, nested: true };
  const opaque = { type, properties, reference: UNKNOWN };
  scope.byName.set(resource.name, opaque);

  // A group with an error is not expanded, because each member would repeat the error. A nested template is, because
  // its file may have other errors.
  const skipped = context.overLimit || (target.faulty && resource.implementation.kind !== 'template');
  const expansion = skipped ? undefined : tryExpand(subject, target, instance, child);
  if (!expansion || isOutOfReach(subject, expansion)) return [change, []];
  for (const note of expansion.notes ?? [])
    context.diagnostics.add([{ ...toDiagnostic(resource, note), severity: 'note', code: 'no-effect' }], subject.path);
  // The operation gives a placeholder another id than it has in the plan.
  const existing = instance?.isPlaceholder ? undefined : child?.state;
  const identity = existing ? identityOf(existing) : { ...ofRoot, id: UNKNOWN, name: UNKNOWN };
  const facade = { metadata, updatePolicy, deletionPolicy: resource.deletionPolicy };
  const { path } = change;
  const binding = context.diagnostics.take(
    parsedSource.bindChild(subject.binding, resource, { ...expansion.child, facade }, identity),
    path,
  );
  if (binding) context.charge(costOfBinding(binding.stack, expansion), resource.typeSpan);
  if (!binding || !context.admit(binding.stack.resources.size, path.length, resource.typeSpan)) return [change, []];

  const sample = subject.sample || expansion.sample === true;
  const inner = await subject.planStack({
    context,
    binding,
    path,
    node: expansion.sample ? undefined : child,
    sample,
  });
  if (expansion.sample) {
    const unsure = change.action === 'keep' && { action: 'update' as const, certainty: 'may' as const };
    return [{ ...change, ...unsure, membersUnknown: true }, []];
  }
  const stack = existing ?? { id: '', name: '', projectId: String(toPlain(ofRoot.projectId)) };
  const view = childView(stack, resource.name, inner.scope, expansion.memo ?? instance?.memo ?? {});
  scope.byName.set(resource.name, {
    ...opaque,
    child: view,
    reference: await referenceAfter(target, instance, view),
  });
  // A group's generated template follows from its properties, whose changes are shown already.
  const redefined = [
    ...(change.definitionChanges ?? []),
    ...('document' in expansion.child.template ? [] : inner.stackChanges),
  ];
  const definitionChanges = redefined.length > 0 ? redefined : undefined;
  return [summedUp({ ...change, definitionChanges }, inner.changes), inner.changes];
}
