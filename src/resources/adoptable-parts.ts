import { isDeepStrictEqual } from 'node:util';
import type { Context, PartType } from '../provider/context.ts';
import type { JsonObject } from '../runtime/json.ts';

// Abandon data holds a resource's memo but not its parts. Parts that cannot be found from the resource's own object are
// therefore also listed in its memo.

type Entry = { readonly type: string; readonly id: string; readonly properties: JsonObject };

const PARTS = 'parts';

const entriesOf = ({ memo }: Context): Record<string, Entry> => memo.get<Record<string, Entry>>(PARTS) ?? {};

export async function ensurePart(ctx: Context, key: string, type: PartType, properties: JsonObject): Promise<string> {
  const id = await ctx.parts.ensure(key, type, properties);
  const entry = { type: type.type, id, properties };
  if (!isDeepStrictEqual(entriesOf(ctx)[key], entry)) await ctx.memo.set(PARTS, { ...entriesOf(ctx), [key]: entry });
  return id;
}

export async function removePart(ctx: Context, key: string): Promise<void> {
  await ctx.parts.remove(key);
  const { [key]: _removed, ...others } = entriesOf(ctx);
  await ctx.memo.set(PARTS, others);
}

/** For `adopt`. Only parts of these types are taken, because anybody can write abandon data. */
export async function adoptParts(ctx: Context, types: readonly PartType[]): Promise<void> {
  for (const [key, { type: name, id, properties }] of Object.entries(entriesOf(ctx))) {
    const type = types.find((each) => each.type === name);
    if (type) await ctx.parts.record(key, type, id, properties);
  }
}
