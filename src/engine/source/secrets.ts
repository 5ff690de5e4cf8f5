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
  return secrets.length === 0 ? value : markEchoesOf(value, () => secrets);
}

function markEchoesOf(value: Value, candidatesIn: (text: string) => readonly string[]): Value {
  if (value.secret) return value;
  const mark = (item: Value): Value => markEchoesOf(item, candidatesIn);
  if (value.kind === 'list') return { ...value, items: value.items.map(mark) };
  if (value.kind === 'map')
    return { ...value, entries: new Map(Array.from(value.entries, ([key, item]) => [key, mark(item)])) };
  if (value.kind !== 'string') return value;
  const echoes = (secret: string): boolean =>
    secret.length >= SHORTEST_SECRET ? value.value.includes(secret) : value.value === secret;
  return candidatesIn(value.value).some(echoes) ? markSecret(value) : value;
}

const ownSecrets = ({ applied, pendingUpdates }: Instance): string[] =>
  [applied, ...pendingUpdates].flatMap(({ given }) => secretTexts(given));

/** A physical id with the instance's secrets masked. An id that is a secret is masked however short it is. */
export function maskId(physicalId: string, instance: Instance): string {
  const secrets = ownSecrets(instance);
  return secrets.includes(physicalId) ? MASK : redact(physicalId, secrets);
}

/**
 * The secret texts that have been met in a tree, so that they can be masked in messages. Each method also takes account of
 * the secrets among an instance's own properties.
 */
export class SecretSet {
  readonly #texts = new Set<string>();
  /** Secrets by the start of a spelling, its length and the spelling. A tree may have one for every resource. */
  readonly #index = new Map<string, Map<number, Map<string, string[]>>>();
  /** Secrets are indexed when the first text is searched, which most readers never do. */
  readonly #toIndex: string[] = [];
  /** The few secrets that have a spelling too short for the index. */
  readonly #unindexed: string[] = [];

  add(value: Value): void {
    for (const secret of secretTexts(value)) {
      if (this.#texts.has(secret)) continue;
      this.#texts.add(secret);
      if (secret.length >= SHORTEST_SECRET) this.#toIndex.push(secret);
    }
  }

  redact(text: string, instance?: Instance): string {
    return redact(text, [...this.#foundIn(text), ...(instance ? ownSecrets(instance) : [])]);
  }

  markEchoes(value: Value, instance: Instance): Value {
    const own = ownSecrets(instance);
    return this.#texts.size + own.length === 0
      ? value
      : markEchoesOf(value, (text) => [...this.#foundIn(text), ...own]);
  }

  #file(spelling: string, secret: string): void {
    if (spelling.length < SHORTEST_SECRET) {
      this.#unindexed.push(secret);
      return;
    }
    const start = spelling.slice(0, SHORTEST_SECRET);
    const byLength = this.#index.get(start) ?? new Map<number, Map<string, string[]>>();
    const bySpelling = byLength.get(spelling.length) ?? new Map<string, string[]>();
    byLength.set(spelling.length, bySpelling.set(spelling, [...(bySpelling.get(spelling) ?? []), secret]));
    this.#index.set(start, byLength);
  }

  /** At least the secrets that this text is, or contains in any spelling. */
  #foundIn(text: string): Set<string> {
    for (const secret of this.#toIndex.splice(0))
      for (const spelling of new Set(spellings(secret))) this.#file(spelling, secret);
    const found = new Set(this.#texts.has(text) ? [text, ...this.#unindexed] : this.#unindexed);
    for (let at = 0; this.#index.size > 0 && at + SHORTEST_SECRET <= text.length; at++) {
      for (const [length, secrets] of this.#index.get(text.slice(at, at + SHORTEST_SECRET)) ?? []) {
        if (at + length > text.length) continue;
        for (const secret of secrets.get(text.slice(at, at + length)) ?? []) found.add(secret);
      }
    }
    return found;
  }
}
