import { canonicalAddress } from '../../runtime/ip.ts';
import { MASK, secretTexts } from '../../template/value/plain.ts';
import { markSecret, type Value } from '../../template/value/value.ts';
import type { Instance } from '../state/instance.ts';

// Shorter secrets are not masked inside other text: masking every "1" or "no" would garble the message, and the pattern
// of masks would reveal the secret.
const SHORTEST_SECRET = 4;

/**
 * How a secret may be spelled in a message: as it is, escaped as JSON, in a URL, in base64, or as a canonical address.
 */
function spellings(secret: string): string[] {
  const inUrl = encodeURIComponent(Buffer.from(secret).toString());
  return [
    secret,
    JSON.stringify(secret).slice(1, -1),
    inUrl,
    Buffer.from(secret).toString('base64'),
    canonicalAddress(secret),
  ];
}

export function redact(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET && secret.length <= text.length)
    .flatMap(spellings)
    .sort((a, b) => b.length - a.length)
    .reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

/**
 * Marks as secret each string that contains one of these secrets. Handlers return plain JSON, which has lost the marks.
 */
export function markEchoes(value: Value, secrets: readonly string[]): Value {
  if (secrets.length === 0 || value.secret) return value;
  if (value.kind === 'list') return { ...value, items: value.items.map((item) => markEchoes(item, secrets)) };
  if (value.kind === 'map') {
    return { ...value, entries: new Map(Array.from(value.entries, ([key, item]) => [key, markEchoes(item, secrets)])) };
  }
  if (value.kind !== 'string') return value;
  const echoes = (secret: string): boolean =>
    secret.length >= SHORTEST_SECRET ? value.value.includes(secret) : value.value === secret;
  return secrets.some(echoes) ? markSecret(value) : value;
}

const ownSecrets = ({ applied, pendingUpdates }: Instance): string[] =>
  [applied, ...pendingUpdates].flatMap(({ given }) => secretTexts(given));

/** A physical id with the instance's secrets masked. An id that is a secret is masked however short it is. */
export function maskId(physicalId: string, instance: Instance): string {
  const secrets = ownSecrets(instance);
  return secrets.includes(physicalId) ? MASK : redact(physicalId, secrets);
}

/** The secret texts that have been met in a tree, so that they can be masked in messages. */
export class SecretSet {
  readonly #texts = new Set<string>();

  add(value: Value): void {
    for (const text of secretTexts(value)) this.#texts.add(text);
  }

  /** Every secret that was added, and those among the instance's own properties. */
  list(instance?: Instance): string[] {
    return instance ? [...this.#texts, ...ownSecrets(instance)] : [...this.#texts];
  }

  redact(text: string, instance?: Instance): string {
    return redact(text, this.list(instance));
  }
}
