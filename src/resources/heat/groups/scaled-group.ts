import type { ChildView, ExpandContext, Expansion, Member } from '../../../provider/composite-type.ts';
import type { Problem } from '../../../provider/resource-type.ts';
import { sameValue, type Value } from '../../../template/value/value.ts';
import { checkSize, childOf, fieldOf, sampleOf } from './members.ts';
import { batchesOf, type RollingPolicy, sparesNeeded } from './rolling.ts';

// Groups whose members are interchangeable and have generated names. The child's template lists the oldest first.

interface Shape {
  /** `undefined` while it is not known. */
  readonly size: number | undefined;
  readonly definition: Value;
  /** Without a rolling policy, existing members keep the definition that they were created with. */
  readonly policy: RollingPolicy | undefined;
  /** A change that every member gets, even one that keeps its definition. */
  adjust?(definition: Value): Value;
}

export function expandScaledGroup(ctx: ExpandContext, shape: Shape): Expansion {
  const { size, policy, adjust = (given: Value): Value => given } = shape;
  const definition = adjust(shape.definition);
  checkSize(ctx, size ?? 0, definition);
  if (size === undefined || fieldOf(definition, 'type').kind === 'unknown') return sampleOf(definition);
  const present = ctx.members ?? [];
  const outdated = new Set(policy ? present.filter((member) => !sameValue(member.definition, definition)) : []);
  const imported = ctx.importedMembers.filter((name) => !present.some((member) => member.name === name));
  const fresh = (): [string, Value] => [imported.shift() ?? ctx.newName(), definition];

  // Members that were added to keep the minimum in service are kept, and as many outdated ones are removed.
  const surplus = Math.max(0, present.length - size);
  const pending = size - Math.min(size, present.length - outdated.size);
  const spares = policy ? Math.min(outdated.size, sparesNeeded(policy, present.length, size, pending)) : 0;
  // A member that was forgotten or moved away is still listed, and has no object to lose.
  const isAbsent = ({ createdAt }: Member): boolean => createdAt === undefined && !ctx.creating;
  const worth = (member: Member): number => (isAbsent(member) ? -1 : member.failed ? 0 : outdated.has(member) ? 1 : 2);
  const leaving = new Set(present.toSorted((a, b) => worth(a) - worth(b)).slice(0, Math.max(surplus, spares)));
  const staying = present.filter((member) => !leaving.has(member));

  const wanted = new Map([
    ...staying.map(({ name, failed, definition: own }) => [name, policy || failed ? definition : adjust(own)] as const),
    ...Array.from({ length: size - staying.length }, fresh).sort(([a], [b]) => (a < b ? -1 : 1)),
  ]);
  const batches = policy && outdated.size > 0 ? batchesOf(ctx, { policy, wanted, present, spare: fresh }) : undefined;
  return { child: childOf(wanted), batches };
}

const healthy = new WeakMap<ChildView, readonly string[]>();

/** Always the same array for one view, so that what is read from these members is cached. */
export function healthyMembers(child: ChildView): readonly string[] {
  const members = healthy.get(child) ?? child.members.filter((name) => !child.isFailed(name));
  healthy.set(child, members);
  return members;
}

export interface Limits {
  readonly min: number | undefined;
  readonly max: number | undefined;
  readonly desired: number | undefined;
}

/** An auto-scaling group's memo, which its policies read and change. */
export type ScalingState = {
  readonly capacity: number;
  readonly min: number;
  readonly max: number;
  /** The desired capacity in the template at the last expansion, to notice when the template changes it. */
  readonly desired?: number;
  /** The group's own cooldown, in seconds. */
  readonly cooldown: number;
  /** When a policy last changed the capacity, and the cooldown that applies to that change. */
  readonly scaled?: { readonly at: number; readonly cooldown: number };
};

export const clamp = (value: number, min: number, max: number): number => Math.min(Math.max(value, min), max);

/** A capacity set by signals lasts until the template changes the desired capacity, or moves a limit past it. */
export function expandAutoScaled(
  ctx: ExpandContext,
  { min, max, desired, cooldown = 0, known }: Limits & { cooldown: number | undefined; known: boolean },
  shape: Omit<Shape, 'size'>,
): Expansion {
  if (min === undefined || max === undefined || !known) return expandScaledGroup(ctx, { ...shape, size: undefined });
  const state = ctx.memo as Partial<ScalingState>;
  const existing = ctx.members?.length ?? (ctx.importedMembers.length || undefined);
  const adopted = ctx.creating && state.capacity === undefined && existing !== undefined;
  const asked = desired !== state.desired && !adopted ? desired : undefined;
  const capacity = clamp(asked ?? state.capacity ?? existing ?? min, min, max);
  const memo: ScalingState = { capacity, min, max, desired, cooldown, scaled: state.scaled };
  return { ...expandScaledGroup(ctx, { ...shape, size: capacity }), memo };
}

/** Checks a group's size limits, in Heat's wording. `names` are the type's own names for the three properties. */
export function limitProblems({ min, max, desired }: Limits, names: Record<keyof Limits, string>): Problem[] {
  const problem = (key: keyof Limits, message: string): Problem[] => [{ path: [names[key]], message }];
  if (min !== undefined && min < 0) return problem('min', 'The size of AutoScalingGroup can not be less than zero');
  if ((min ?? 0) > (max ?? Infinity)) return problem('min', 'MinSize can not be greater than MaxSize');
  const outside = desired !== undefined && desired !== clamp(desired, min ?? 0, max ?? Infinity);
  return outside ? problem('desired', 'DesiredCapacity must be between MinSize and MaxSize') : [];
}
