import { createHash } from 'node:crypto';

/** One text part of the multipart messages that cloud-init reads. */
export interface MimePart {
  readonly content: string;
  readonly filename: string | undefined;
  /** What follows `text/`. */
  readonly subtype: string;
}

const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;

function filenameParameter(filename: string): string {
  if (/^[ -~]*$/.test(filename)) return `filename="${filename.replace(/["\\]/g, '\\$&')}"`;
  return `filename*=utf-8''${encodeURIComponent(Buffer.from(filename).toString()).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`)}`;
}

function writePart({ content, filename, subtype }: MimePart): string {
  const plain = isAscii(content);
  return [
    `Content-Type: text/${subtype.replace(/[\r\n]/g, '')}; charset="${plain ? 'us-ascii' : 'utf-8'}"`,
    'MIME-Version: 1.0',
    `Content-Transfer-Encoding: ${plain ? '7bit' : 'base64'}`,
    ...(filename === undefined ? [] : [`Content-Disposition: attachment; ${filenameParameter(filename)}`]),
    '',
    plain
      ? content
      : Buffer.from(content)
          .toString('base64')
          .replace(/.{1,76}/g, '$&\n'),
  ].join('\n');
}

/** The same parts always give the same text: the boundary is their digest. */
export function joinMultipart(parts: readonly MimePart[]): string {
  const written = parts.map(writePart);
  const boundary = `===============${createHash('sha256').update(written.join()).digest('hex').slice(0, 20)}==`;
  const body = written.map((part) => `--${boundary}\n${part}\n`).join('');
  return `Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\n\n${body}--${boundary}--\n`;
}

interface Entity {
  header(name: string): string;
  readonly body: string;
}

function readEntity(text: string): Entity {
  const head = /^(?:[!-9;-~]+:.*\r?\n(?:[ \t].*\r?\n)*)*/.exec(text)?.[0] ?? '';
  const lines = head.replace(/\r?\n[ \t]+/g, ' ').split(/\r?\n/);
  return {
    header: (name) =>
      lines
        .find((line) => line.toLowerCase().startsWith(`${name}:`))
        ?.slice(name.length + 1)
        .trim() ?? '',
    body: text.slice(head.length).replace(/^\r?\n/, ''),
  };
}

const unescapeBytes = (text: string, pattern: RegExp): string =>
  Buffer.from(
    Buffer.from(text)
      .toString('latin1')
      .replace(pattern, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  ).toString();

function parameter(header: string, name: string): string | undefined {
  const [, extended, quoted, bare] =
    new RegExp(`;\\s*${name}(\\*)?=(?:"((?:[^"\\\\]|\\\\.)*)"|([^;\\s]*))`, 'i').exec(header) ?? [];
  const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
  return extended && value ? unescapeBytes(value.replace(/^[^']*'[^']*'/, ''), /%([0-9a-f]{2})/gi) : value;
}

function readPart({ header, body }: Entity): MimePart {
  const encoding = header('content-transfer-encoding').toLowerCase();
  let content = body;
  if (encoding === 'base64') content = Buffer.from(body, 'base64').toString();
  if (encoding === 'quoted-printable') content = unescapeBytes(body.replace(/=\r?\n/g, ''), /=([0-9a-f]{2})/gi);
  return {
    content,
    filename: parameter(header('content-disposition'), 'filename') ?? parameter(header('content-type'), 'name') ?? '',
    subtype: /^[^/;]+\/([^;\s]+)/.exec(header('content-type'))?.[1]?.toLowerCase() ?? 'plain',
  };
}

const DEEPEST_NESTING = 20;

/** The parts of a multipart message, nested ones flattened; `undefined` for any other text. */
export function splitMultipart(text: string, depth = 0): MimePart[] | undefined {
  const { header, body } = readEntity(text);
  const boundary = /^multipart\//i.test(header('content-type')) && parameter(header('content-type'), 'boundary');
  if (!boundary || depth > DEEPEST_NESTING) return undefined;
  const sections: string[][] = [];
  for (const line of body.split('\n')) {
    if (line.trimEnd() === `--${boundary}--`) break;
    if (line.trimEnd() === `--${boundary}`) sections.push([]);
    else sections.at(-1)?.push(line);
  }
  if (sections.length === 0) return undefined;
  const texts = sections.map((lines) => lines.join('\n').replace(/\r$/, ''));
  return texts.flatMap((part) => splitMultipart(part, depth + 1) ?? readPart(readEntity(part)));
}
