import { type Context, ResourceFailure } from '../context.ts';
import type { LeafType } from '../resource-type.ts';
import type { RestLifecycle } from './lifecycle.ts';

/** A memo key. It holds the ids of the objects that had the name before the create was sent. */
const EXISTING = 'namesakes';

export interface NameSearch<P> {
  /** The ids of the objects with the wanted name. By default, the marker's search. */
  find?(ctx: Context, properties: P): Promise<string[]>;
  /** A further test of an object that has appeared since the create was sent. */
  matches?(ctx: Context, properties: P, id: string): Promise<boolean>;
}

/**
 * Handlers for objects that have no room for a marker, and whose `name` need not be unique. The objects with that name
 * are recorded before the create, and recovery takes the one that is new. Without a `name`, the marker is used as usual.
 */
export function recoveryByName<P, Live extends object>(
  rest: RestLifecycle<P, Live>,
  { find = (ctx, properties) => rest.recover(ctx, properties), matches }: NameSearch<P> = {},
): Required<Pick<LeafType<P, Live>, 'create' | 'ready' | 'recover'>> {
  const nameOf = (properties: P): string | undefined => (properties as { name?: string }).name;
  const notInStack = async (ctx: Context, properties: P): Promise<string[]> =>
    (await find(ctx, properties)).filter((id) => !ctx.peer(id));
  return {
    async create(ctx, properties) {
      if (nameOf(properties)) await ctx.memo.once(EXISTING, () => notInStack(ctx, properties));
      return rest.create(ctx, properties);
    },
    async ready(ctx, properties) {
      // The id is stored, so any later object with this name belongs to somebody else.
      if (ctx.memo.get(EXISTING)) await ctx.memo.set(EXISTING, undefined);
      return rest.ready(ctx, properties);
    },
    async recover(ctx, properties) {
      const [name, existing] = [nameOf(properties), ctx.memo.get<string[]>(EXISTING)];
      if (!name) return rest.recover(ctx, properties);
      if (!existing) return [];
      const candidates: string[] = [];
      for (const id of await notInStack(ctx, properties)) {
        if (!existing.includes(id) && ((await matches?.(ctx, properties, id)) ?? true)) candidates.push(id);
      }
      if (candidates.length <= 1) return candidates;
      throw new ResourceFailure(
        `a request for the ${rest.noun} "${name}" went unanswered, and several like it have appeared since; delete ` +
          `those that are not in use: ${candidates.join(', ')}`,
      );
    },
  };
}
