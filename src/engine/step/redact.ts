import { MASK } from '../../template/value/plain.ts';
import { markSecret, type Value } from '../../template/value/value.ts';

// Masking "1" or "no" wherever it occurs would garble messages, and so reveal it.
const SHORTEST_SECRET = 4;

/** How a secret may be spelled in a cloud's error: as it is, escaped as JSON, in a URL, or in base64. */
function spellings(secret: string): string[] {
  const inUrl = encodeURIComponent(Buffer.from(secret).toString());
  return [secret, JSON.stringify(secret).slice(1, -1), inUrl, Buffer.from(secret).toString('base64')];
}

export function redact(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET && secret.length <= text.length)
    .flatMap(spellings)
    .sort((a, b) => b.length - a.length)
    .reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

/** Marks the strings that hold one of these secrets, for values that came back from a handler without their marks. */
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
