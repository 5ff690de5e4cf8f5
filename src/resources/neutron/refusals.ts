import { CloudError, isConflict } from '../../openstack/errors.ts';
import { isRefusal, type Port } from '../../openstack/neutron.ts';
import type { Context } from '../../provider/context.ts';

/** Long enough for another step of the same operation to get out of the way. */
const PATIENCE = 30_000;

/** A conflict that Neutron has no name for is a race inside it. */
export const isRace = (error: unknown): boolean => isConflict(error) && isRefusal(error, 'HTTPConflict', 'Conflict');

export const pastRaces = <T>(ctx: Context, call: () => Promise<T>): Promise<T> =>
  ctx.retry('a conflict inside Neutron to pass', isRace, call);

export const isInUse = (error: unknown): boolean => isConflict(error) || isRefusal(error, 'SubnetPoolDeleteError');

/** The same refusal, with more to say. */
export const explained = (error: CloudError, more: string): CloudError =>
  new CloudError({ ...error.details, reason: `${error.reason.replace(/\.?$/, '.')} ${more}` });

export function describePort({ id, name, device_id, device_owner }: Port): string {
  const user = device_id && `${device_owner || 'device'} ${device_id}`;
  const details = [name && `"${name}"`, user].filter(Boolean).join(', ');
  return details ? `port ${id} (${details})` : `port ${id}`;
}

/** Makes a call whose "in use" refusal then says by what. */
export async function namingBlockers<T>(call: () => Promise<T>, blockers: () => Promise<string[]>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    if (!isConflict(error)) throw error;
    const names = await blockers().catch((failure) => (failure instanceof CloudError ? [] : Promise.reject(failure)));
    if (names.length === 0) throw error;
    const more = names.length > 5 ? ` and ${names.length - 5} more` : '';
    throw explained(error, `It is used by ${names.slice(0, 5).join(', ')}${more}.`);
  }
}

/** Tries again for a short while: for refusals that last, unless a step running beside this one is about to end them. */
export function briefly<T>(
  ctx: Context,
  what: string,
  passes: (error: unknown) => boolean,
  call: () => Promise<T>,
): Promise<T> {
  const limit = ctx.clock.now() + PATIENCE;
  return ctx.retry(what, (error) => passes(error) && ctx.clock.now() < limit, call);
}
