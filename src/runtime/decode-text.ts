import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

/** The bytes of a file are not UTF-8, nor UTF-16 with a byte order mark. */
export class EncodingError extends Error {
  override readonly name = 'EncodingError';
}

function lineOfFirstFault(bytes: Uint8Array): number {
  const text = new TextDecoder().decode(bytes);
  return text.slice(0, text.indexOf('\ufffd')).split('\n').length;
}

/** UTF-8, or UTF-16 with a byte order mark, as text without the mark. Line ends are kept. Throws `EncodingError`. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = getBOMEncoding(bytes) ?? 'utf-8';
  const refusal = (cause: string): EncodingError =>
    new EncodingError(`${name} is not valid ${encoding.toUpperCase()} text${cause}; save it as UTF-8`);
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const where = encoding === 'utf-8' ? ` (line ${lineOfFirstFault(bytes)})` : '';
    throw refusal(
      `${where}: it is binary, cut short or in another encoding, such as Latin-1, UTF-32 or unmarked UTF-16`,
    );
  }
  if (text.includes('\0'))
    throw refusal(': it has zero bytes, so it is binary, UTF-32, or UTF-16 without a byte order mark');
  return text;
}
