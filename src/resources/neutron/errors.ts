import { CloudError, isConflict } from '../../openstack/errors.ts';
import { isRefusal, type Port } from '../../openstack/neutron.ts';
import type { Context } from '../../provider/context.ts';

/** How long `retryBriefly` keeps trying, in milliseconds. */
const BRIEF_RETRY = 30_000;

/** True for a 409 without a specific error type, which Neutron returns when its own transactions race. */
export const isRace = (error: unknown): boolean => isConflict(error) && isRefusal(error, 'HTTPConflict', 'Conflict');

export const retryRaces = <T>(ctx: Context, call: () => Promise<T>): Promise<T> =>
  ctx.retry('a conflict inside Neutron to pass', isRace, call);

export const isInUse = (error: unknown): boolean => isConflict(error) || isRefusal(error, 'SubnetPoolDeleteError');

/** A copy of the error, with a sentence added to its reason. */
export const withExplanation = (error: CloudError, more: string): CloudError =>
  new CloudError({ ...error.details, reason: `${error.reason.replace(/\.?$/, '.')} ${more}` });

export function describePort({ id, name, device_id, device_owner }: Port): string {
  const user = device_id && `${device_owner || 'device'} ${device_id}`;
  const details = [name && `"${name}"`, user].filter(Boolean).join(', ');
  return details ? `port ${id} (${details})` : `port ${id}`;
}

/** Makes a call. If Neutron answers "in use", the error names the objects that use the object. */
export async function withBlockersNamed<T>(call: () => Promise<T>, blockers: () => Promise<string[]>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    if (!isConflict(error)) throw error;
    const names = await blockers().catch((failure) => (failure instanceof CloudError ? [] : Promise.reject(failure)));
    if (names.length === 0) throw error;
    const more = names.length > 5 ? ` and ${names.length - 5} more` : '';
    throw withExplanation(error, `It is used by ${names.slice(0, 5).join(', ')}${more}.`);
  }
}

/** Retries for 30 seconds. For errors that are permanent unless a concurrent step removes their cause. */
export function retryBriefly<T>(
  ctx: Context,
  what: string,
  isRetryable: (error: unknown) => boolean,
  call: () => Promise<T>,
): Promise<T> {
  const limit = ctx.clock.now() + BRIEF_RETRY;
  return ctx.retry(what, (error) => isRetryable(error) && ctx.clock.now() < limit, call);
}
