/** Places where Brazier's answer differs on purpose, and why. */
export const KNOWN: readonly (readonly [place: RegExp, reason: string])[] = [
  [/ message$/, 'Messages keep only the key phrases.'],
];
