/** Calls `remove` for what is live but not wanted, then `add` for what is wanted but not live. */
export async function syncMembers(
  live: readonly string[],
  wanted: readonly string[],
  change: { add(member: string): Promise<unknown>; remove(member: string): Promise<unknown> },
): Promise<void> {
  for (const member of live) if (!wanted.includes(member)) await change.remove(member);
  for (const member of new Set(wanted)) if (!live.includes(member)) await change.add(member);
}

/** For drift detection: `wanted` if the live list has the same members in any order, and otherwise the live list. */
export const membersAs = (
  wanted: readonly string[] | undefined,
  live: readonly string[],
): readonly string[] | undefined =>
  live.every((member) => wanted?.includes(member)) && (wanted ?? []).every((member) => live.includes(member))
    ? wanted
    : live;
