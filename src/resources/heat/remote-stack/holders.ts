import type { Cloud } from '../../../openstack/cloud.ts';
import { hasStatus, LookupError } from '../../../openstack/errors.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { OtherStack, StackHolder, StackUser } from '../../../provider/other-stacks.ts';
import type { Json } from '../../../runtime/json.ts';
import { heatHolder } from './heat-holder.ts';
import { destinationOf, type Located } from './schema.ts';

// Whether Heat or Brazier holds a stack is decided once and kept in the memo, so a changed catalog cannot change it.

export const HOLDER = 'holder';

export type HolderName = 'heat' | 'brazier';
type Access = Pick<Context, 'cloud' | 'host'>;

/** The holders that a destination has. */
export interface Holders extends Partial<Record<HolderName, StackHolder>> {
  readonly cloud: Cloud;
}

export async function holdersAt({ cloud: own, host }: Access, place: Located, user?: StackUser): Promise<Holders> {
  const destination = destinationOf(place);
  const cloud = await host.stacks.reach(own, destination);
  const heat = (await cloud.has('heat')) ? heatHolder(cloud) : undefined;
  return { cloud, heat, brazier: await host.stacks.heldHere(cloud, destination, user) };
}

export const holdersFor = (ctx: Context, place: Located): Promise<Holders> =>
  holdersAt(ctx, place, {
    name: ctx.name,
    marker: ctx.marker,
    beforeChange: () => ctx.memo.set(HOLDER, ctx.memo.get(HOLDER)),
  });

/** The holder of a new stack: the catalog's orchestration service, and Brazier where there is none. */
export const chooseHolder = ({ heat, brazier }: Holders): HolderName => (heat || !brazier ? 'heat' : 'brazier');

/** `recorded` is the memo's entry. Earlier versions made none, and used only Heat. */
export async function holderNamed(holders: Holders, recorded: Json | undefined): Promise<StackHolder> {
  const holder = holders[recorded === 'brazier' ? 'brazier' : 'heat'];
  if (holder) return holder;
  const { region } = await holders.cloud.identity();
  throw new LookupError(
    'no-service',
    recorded === 'brazier'
      ? 'Brazier holds this stack, and a server holds stacks only on its own cloud'
      : `public endpoint for orchestration service in ${region} region not found`,
  );
}

export async function holderOf(ctx: Context, place: Located): Promise<StackHolder> {
  return holderNamed(await holdersFor(ctx, place), ctx.memo.get(HOLDER));
}

export async function requireStack({ id }: ObjectContext, holder: StackHolder): Promise<OtherStack> {
  const stack = await holder.find(id);
  if (!stack) throw new ResourceFailure(`the stack ${id} no longer exists`);
  return stack;
}

/**
 * Finds a stack that exists already: with its recorded holder if there is one, else in Brazier's state and then in
 * Heat. A stack that the caller may not read is not found.
 */
export async function locate(
  holders: Holders,
  idOrName: string,
  recorded?: Json,
): Promise<{ name: HolderName; stack: OtherStack } | undefined> {
  for (const name of ['brazier', 'heat'] as const) {
    if (recorded !== undefined && recorded !== name) continue;
    const stack = await holders[name]?.find(idOrName).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
    });
    if (stack) return { name, stack };
  }
  return undefined;
}
