/** Places where Brazier's answer differs on purpose, and why. */
export const KNOWN: readonly (readonly [place: RegExp, reason: string])[] = [
  [/ message$/, 'Messages keep only the key phrases.'],
  [/^handles: .* alarm_url$|^deployments: metadata: deployments 0 inputs 8 value$/, 'Signed URLs have no Timestamp.'],
  [/ auth_url$|^deployments: metadata: deployments 1 inputs 6 value$/, "Keystone's URL has no slash at its end."],
  [/^handles: malformed signal/, 'Heat answers 500.'],
  [/^handles: signalled: resources \/(wait|signed)$/, 'A wait condition has a physical id.'],
  [/^deployments: deployed: outputs component/, "Heat gives null for a component's config."],
];
