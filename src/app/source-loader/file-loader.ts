import { isUtf8 } from 'node:buffer';
import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { decodeText, EncodingError } from '../../runtime/decode-text.ts';
import type { Report } from '../../template/diagnostics/report.ts';
import type { Limits } from '../../template/limits.ts';
import { isWebAddress } from '../../template/model/file-references.ts';
import type { SourceFile } from '../../template/model/model.ts';
import { VERSION_KEYS } from '../../template/model/template.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import type { Span, Value } from '../../template/value/value.ts';
import { type FileReference, mayReferenceFiles, referencesInTemplate } from './file-references.ts';
import { causeOf, type Read } from './read-bytes.ts';

/** A file and where it came from; one that was handed over as text came from nowhere. */
export interface Located extends SourceFile {
  readonly url?: URL;
}

const hasScheme = (name: string): boolean => /^[a-z][a-z\d+.-]+:\//i.test(name);

/** Throws if the name is a malformed URL. Paths are taken as they are, so `#` and `%` mean nothing in them. */
function locate(name: string, base: URL): URL {
  if (hasScheme(name) || base.protocol !== 'file:') return new URL(name, base);
  const path = fileURLToPath(base);
  return pathToFileURL(resolve(base.pathname.endsWith('/') ? path : dirname(path), name));
}

const asFolder = (url: URL): URL => (url.pathname.endsWith('/') ? url : new URL(`${url.href}/`));

/** Reads files within the size limits, and follows the names in them. */
export class FileLoader {
  readonly files: Map<string, string>;
  readonly links = new Map<string, Map<string, string>>();
  readonly cwd: URL;
  readonly #followed = new Set<string>();
  readonly #read: Read;
  readonly #limits: Limits;
  readonly #report: Report;
  #bytes = 0;

  constructor(supplied: ReadonlyMap<string, string>, cwd: string, read: Read, limits: Limits, report: Report) {
    this.files = new Map(supplied);
    this.cwd = asFolder(pathToFileURL(cwd));
    this.#read = read;
    this.#limits = limits;
    this.#report = report;
    for (const [name, text] of supplied) this.#admit(name, Buffer.byteLength(text));
  }

  /** A template or environment that the user named or handed over. */
  async open(given: string | SourceFile): Promise<Located | undefined> {
    if (typeof given !== 'string') return given;
    return this.load(given, this.cwd, 'template');
  }

  async load(
    written: string,
    base: URL,
    role: FileReference['role'],
    span?: Span,
    late = false,
  ): Promise<Located | undefined> {
    if (this.#bytes > this.#limits.totalBytes) return undefined;
    let name = written;
    try {
      const url = locate(written, base);
      name = this.#nameOf(url);
      if (url.protocol === 'file:' && base.protocol !== 'file:')
        throw new Error('a remote file cannot name a local one');
      const known = this.files.get(name);
      if (known !== undefined) return { name, url, text: known };
      const bytes = await this.#read(url, this.#limits.fileBytes);
      if (!this.#admit(name, bytes.length, span)) return undefined;
      return { name, url, text: role === 'template' ? decodeText(bytes, name) : this.#dataText(bytes, name, span) };
    } catch (error) {
      if (error instanceof EncodingError) return this.#report.error('bad-encoding', error.message, span);
      const severity = late && isWebAddress(name) ? 'warning' : 'error';
      this.#report.add({ severity, code: 'missing-file', message: `Could not fetch ${name}: ${causeOf(error)}`, span });
      return undefined;
    }
  }

  /** Gathers what a file names, and what those name. Faults in the text are left for validation to report. */
  async follow(
    file: Located,
    mentionsIn: (document: Value) => FileReference[],
    depth = 0,
    source: SourceFile = file,
  ): Promise<void> {
    if (this.#followed.has(file.name) || depth > this.#limits.nestingDepth + 1 || !mayReferenceFiles(file.text)) return;
    this.#followed.add(file.name);
    const links = new Map<string, string>();
    const nested: Located[] = [];
    for (const mention of mentionsIn(parseYaml(source, this.#limits).value)) {
      const link = mention.link ?? mention.name.value;
      const found = links.has(link) || this.#report.full ? undefined : await this.#fetch(mention, file);
      if (!found) continue;
      this.files.set(found.name, found.text);
      if (found.url) links.set(link, found.name);
      // A template can be read with `get_file` too, as the definition of another stack.
      if (mention.role === 'template' || VERSION_KEYS.some((key) => found.text.includes(key))) nested.push(found);
    }
    if (links.size > 0) this.links.set(file.name, links);
    for (const template of nested) await this.follow(template, referencesInTemplate, depth + 1);
  }

  async #fetch({ name, role, baseUrl, late }: FileReference, from: Located): Promise<Located | undefined> {
    const supplied = from.url?.protocol === 'file:' ? undefined : this.files.get(name.value);
    if (supplied !== undefined) return { name: name.value, text: supplied };
    const address = baseUrl && !hasScheme(name.value) ? `${baseUrl.replace(/\/$/, '')}/${name.value}` : name.value;
    if (from.url) return this.load(address, from.url, role, name.span, late);
    // With nowhere to be relative to, only a template's full web address can be followed.
    if (role !== 'template' || !isWebAddress(address) || !URL.canParse(address)) return undefined;
    return this.load(address, new URL(address), role, name.span, late);
  }

  #nameOf(url: URL): string {
    if (url.protocol !== 'file:') return url.href;
    const path = fileURLToPath(url);
    const near = relative(fileURLToPath(this.cwd), path) || '.';
    return near.length <= path.length ? near : path;
  }

  #admit(name: string, bytes: number, span?: Span): boolean {
    const { fileBytes, totalBytes } = this.#limits;
    const before = this.#bytes;
    this.#bytes += bytes;
    if (bytes > fileBytes) {
      this.#report.error(
        'limit-exceeded',
        `${name} exceeds maximum allowed size (${fileBytes} bytes, limit fileBytes)`,
        span,
      );
    } else if (this.#bytes > totalBytes && before <= totalBytes) {
      this.#report.error(
        'limit-exceeded',
        `with ${name} the files have more than ${totalBytes} bytes (limit totalBytes)`,
        span,
      );
    }
    return bytes <= fileBytes && this.#bytes <= totalBytes;
  }

  /** Text is kept exactly. Anything else becomes base64 in lines of 76, as Heat's client sends it. */
  #dataText(bytes: Uint8Array, name: string, span: Span | undefined): string {
    if (isUtf8(bytes)) return Buffer.from(bytes).toString();
    this.#report.warn(
      'binary-file',
      `${name} is not UTF-8 text, so it is passed on in base64`,
      span,
      'if it is text, save it as UTF-8',
    );
    return Buffer.from(bytes)
      .toString('base64')
      .replace(/.{1,76}/g, '$&\n');
  }
}
