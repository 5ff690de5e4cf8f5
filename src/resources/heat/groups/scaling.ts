import { type ObjectContext, type Peer, ResourceFailure } from '../../../provider/context.ts';
import type { Problem } from '../../../provider/resource-type.ts';
import { clamp, type ScalingState } from './scaled-group.ts';

/** What a scaling policy asks for, in the same form for Heat's type and CloudFormation's. */
export interface Adjustment {
  readonly group: string;
  readonly kind: 'change' | 'exact' | 'percent';
  readonly amount: number;
  readonly minStep: number | undefined;
  /** In seconds; by default the group's. */
  readonly cooldown: number | undefined;
}

/** A percentage is rounded towards zero, but changes the size by at least one, or by `minStep`. */
function adjusted(capacity: number, { kind, amount, minStep = 0 }: Adjustment): number {
  if (kind !== 'percent') return Math.trunc(amount) + (kind === 'change' ? capacity : 0);
  const change = (capacity * amount) / 100;
  const step = Math.max(Math.trunc(Math.abs(change)), change === 0 ? 0 : 1, minStep);
  return capacity + Math.sign(amount) * step;
}

/** The cooldown includes the time in which the group is changing, and its seconds count from the end of the change. */
function coolingDown(group: Peer, now: number): boolean {
  const scaled = group.memo.get<NonNullable<ScalingState['scaled']>>('scaled');
  const seconds = scaled?.cooldown ?? group.memo.get<number>('cooldown') ?? 0;
  if (seconds <= 0) return false;
  return group.status === 'IN_PROGRESS' || now < Math.max(scaled?.at ?? 0, group.finishedAt ?? 0) + seconds * 1000;
}

/** Changes the group's stored capacity, and returns the text of the signal's event. */
export async function scale(ctx: ObjectContext, adjustment: Adjustment): Promise<string> {
  const group = ctx.peer(adjustment.group);
  const [capacity, min, max] = ['capacity', 'min', 'max'].map((key) => group?.memo.get<number>(key));
  if (!group || capacity === undefined || min === undefined || max === undefined) {
    throw new ResourceFailure(`Alarm ${ctx.name} could not find scaling group named "${adjustment.group}"`);
  }
  const subject = `group ${group.name}`;
  if (group.action === 'SUSPEND' || group.action === 'DELETE') {
    return `Not scaling ${subject}: it is ${group.action}_${group.status}`;
  }
  const now = ctx.clock.now();
  if (coolingDown(group, now)) return `Not scaling ${subject} due to cooldown`;
  const next = clamp(adjusted(capacity, adjustment), min, max);
  if (next === capacity) return `Not scaling ${subject}: it stays at ${capacity}`;

  const cooldown = adjustment.cooldown ?? group.memo.get<number>('cooldown') ?? 0;
  await Promise.all([group.memo.set('capacity', next), group.memo.set('scaled', { at: now, cooldown })]);
  group.reconverge();
  return `Scaling ${subject} from ${capacity} to ${next}`;
}

/** The error for a minimum step without a percentage. The arguments are the type's own names for these. */
export function unusedStepProblem(step: string, type: string, percent: string): Problem {
  return { path: [step], message: `${step} property should only be specified for ${type} with value ${percent}` };
}
