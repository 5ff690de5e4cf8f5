/** The bytes of a file are not text in any encoding that can be recognised. */
export class EncodingError extends Error {
  override readonly name = 'EncodingError';
}

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'utf-32le' | 'utf-32be';

/** By the byte order mark, or else by where the zeros of a first ASCII character fall. */
function detect([a, b, c, d]: Uint8Array): Encoding {
  if (a === 0 && b === 0 && (c === 0 || c === 0xfe) && d) return 'utf-32be';
  if (a && (b === 0 || (a === 0xff && b === 0xfe)) && c === 0 && d === 0) return 'utf-32le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && b)) return 'utf-16be';
  if ((a === 0xff && b === 0xfe) || (a && b === 0)) return 'utf-16le';
  return 'utf-8';
}

function decodeUtf32(bytes: Uint8Array, littleEndian: boolean): string {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  let text = '';
  for (let at = 0; at < bytes.length; at += 4) text += String.fromCodePoint(view.getUint32(at, littleEndian));
  return text.replace(/^\ufeff/, '');
}

function lineOfFirstFault(bytes: Uint8Array): number {
  const text = new TextDecoder().decode(bytes);
  return text.slice(0, text.indexOf('\ufffd')).split('\n').length;
}

/** UTF-8, UTF-16 or UTF-32 as text, without its byte order mark. Line ends are kept. Throws `EncodingError`. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = detect(bytes);
  try {
    if (encoding.startsWith('utf-32')) return decodeUtf32(bytes, encoding === 'utf-32le');
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const where = encoding === 'utf-8' ? ` (line ${lineOfFirstFault(bytes)})` : '';
    throw new EncodingError(
      `${name} is not valid ${encoding.toUpperCase()} text${where}: it is binary, cut short or in a legacy encoding ` +
        'such as Latin-1 or Windows-1252; save it as UTF-8',
    );
  }
}
