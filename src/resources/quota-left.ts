/** What is left of each quota, from the `limits` of Nova or Cinder. `names` gives each key's maximum and use. */
export function quotaLeft(
  limits: Readonly<Record<string, number>>,
  names: Readonly<Record<string, readonly [maximum: string, used: string]>>,
): Record<string, number> {
  return Object.fromEntries(
    Object.entries(names).flatMap(([key, [maximum, used]]) => {
      const limit = limits[maximum] ?? -1;
      return limit < 0 ? [] : [[key, limit - (limits[used] ?? 0)]];
    }),
  );
}
