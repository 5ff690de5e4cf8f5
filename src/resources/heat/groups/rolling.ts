import type { Batch, ExpandContext, Member, MemberChanges } from '../../../provider/composite-type.ts';
import { ResourceFailure } from '../../../provider/context.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { sameValue, type Value } from '../../../template/value/value.ts';
import { childOf, type Members } from './members.ts';

const batchFields = {
  max_batch_size: prop.integer({ default: 1, constraints: [must.range(1)], doc: 'The most members changed at once.' }),
  pause_time: prop.number({ default: 0, constraints: [must.range(0)], doc: 'Seconds to wait between batches.' }),
};

export const rollingFields = {
  ...batchFields,
  min_in_service: prop.integer({
    default: 0,
    constraints: [must.range(0)],
    doc: 'How many members stay untouched at any time. Extra ones are added for a while if that takes more.',
  }),
};

export type RollingPolicy = PropsOf<typeof rollingFields>;

/** The `update_policy` of groups whose members have fixed names. */
export const batchPolicies = {
  batch_create: prop.mapOf(batchFields, { doc: 'Creates the members a few at a time.' }),
  rolling_update: prop.mapOf(rollingFields, { doc: 'Changes the members a few at a time.' }),
};

export interface Rollout {
  readonly policy: RollingPolicy;
  /** The members that the group has after the update. */
  readonly wanted: Members;
  /** The existing members. Those that are not wanted stay in service until no longer needed, and go in this order. */
  readonly present: readonly Member[];
  /** Makes an extra member that exists only during the update. */
  readonly spare?: () => readonly [string, Value];
}

/** How many members beyond `size` it takes to change a batch and keep enough in service. */
export function sparesNeeded(policy: RollingPolicy, present: number, size: number, pending: number): number {
  const inService = Math.min(policy.min_in_service, size, present);
  return Math.max(0, inService + Math.min(policy.max_batch_size, pending) - size);
}

/** The steps of a rollout. They depend only on the present members, so an interrupted update can start again. */
function stepsOf({ policy, wanted, present, spare }: Rollout): MemberChanges[] {
  const byName = new Map(present.map((member) => [member.name, member]));
  const missing = [...wanted].filter(([name]) => !byName.has(name));
  const outdated = [...wanted].filter(([name, definition]) => {
    const member = byName.get(name);
    return member && (member.failed || !sameValue(member.definition, definition));
  });
  const hasFailed = ([name]: [string, Value]): number => Number(byName.get(name)?.failed);
  // Failed members are out of service already, so they go first; then the last members, as in Heat.
  outdated.reverse().sort((a, b) => hasFailed(b) - hasFailed(a));
  const spares = present.filter(({ name, failed }) => !wanted.has(name) && !failed).map(({ name }) => name);
  const inService = Math.min(policy.min_in_service, wanted.size, present.length);

  const steps: MemberChanges[] = [];
  for (let [created, changed] = [0, 0]; created < missing.length || changed < outdated.length; ) {
    const [toCreate, toChange] = [missing.length - created, outdated.length - changed];
    const needed = toChange > 0 ? sparesNeeded(policy, present.length, wanted.size, toCreate + toChange) : 0;
    const kept = Math.max(needed, inService - (wanted.size - toCreate));
    const drop = spares.splice(0, Math.max(0, spares.length - kept));

    // New spares count against the batch: they are not in service until it has ended.
    const size = Math.min(policy.max_batch_size, toCreate + toChange);
    const set: (readonly [string, Value])[] = missing.slice(created, created + size);
    created += set.length;
    while (spare && spares.length < needed && set.length < size) {
      const extra = spare();
      set.push(extra);
      spares.push(extra[0]);
    }
    const changing = outdated.slice(changed, changed + size - set.length);
    changed += changing.length;
    steps.push({ set: [...set, ...changing], drop });
  }
  // The last step leads to `wanted` itself, unless spares are left to remove after it.
  return spares.length > 0 ? steps : steps.slice(0, -1);
}

/** The batches before the final definition: the first in full, and the others as changes to it. */
export function batchesOf(ctx: ExpandContext, rollout: Rollout): Batch[] {
  const steps = stepsOf(rollout);
  const { policy, wanted, present } = rollout;
  if (ctx.timeoutSeconds !== undefined && steps.length * policy.pause_time >= ctx.timeoutSeconds) {
    throw new ResourceFailure(
      `The current update policy will result in stack update timeout. Its pauses alone take ${steps.length * policy.pause_time} s`,
    );
  }
  const [first, ...later] = steps;
  if (!first) return [];
  const serving = present.filter(({ name, failed }) => wanted.has(name) || !failed);
  const members = new Map(serving.map(({ name, definition }) => [name, definition]));
  const held = new Set(
    serving.filter((member) => !wanted.has(member.name) || isOutdated(member, wanted)).map(({ name }) => name),
  );
  for (const name of [...first.drop, ...first.set.map(([name]) => name)]) held.delete(name);
  for (const name of first.drop) members.delete(name);
  for (const [name, definition] of first.set) members.set(name, definition);
  return [{ child: { ...childOf(members), held: [...held] }, later, pauseSeconds: policy.pause_time }];
}

export const isOutdated = ({ name, definition }: Member, wanted: Members): boolean =>
  wanted.has(name) && !sameValue(definition, wanted.get(name) as Value);

/** The batches that `batchPolicies` ask for, if any. */
export function policyBatches(ctx: ExpandContext, rollout: Omit<Rollout, 'policy'>): Iterable<Batch> | undefined {
  const { batch_create, rolling_update } = ctx.updatePolicy as PropsOf<typeof batchPolicies>;
  const changes = rollout.present.some((member) => isOutdated(member, rollout.wanted));
  const policy = ctx.creating
    ? batch_create && { ...batch_create, min_in_service: 0 }
    : changes
      ? rolling_update
      : undefined;
  return isKnownPolicy(policy) ? batchesOf(ctx, { ...rollout, policy }) : undefined;
}

export function isKnownPolicy(policy: Partial<RollingPolicy> | undefined): policy is RollingPolicy {
  return Object.keys(rollingFields).every((key) => policy?.[key as keyof RollingPolicy] !== undefined);
}
