import { isUtf8 } from 'node:buffer';
import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { decodeText, EncodingError } from '../../runtime/decode-text.ts';
import type { Report } from '../../template/diagnostics/report.ts';
import type { Limits } from '../../template/limits.ts';
import { isWebAddress } from '../../template/model/file-references.ts';
import type { SourceFile } from '../../template/model/model.ts';
import { mayBeTemplate } from '../../template/model/template.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import type { Span, Value } from '../../template/value/value.ts';
import { type FileReference, mayReferenceFiles, referencesInTemplate } from './file-references.ts';
import { causeOf, type Read, type Readers, RefusedRead } from './read-bytes.ts';

export interface LoadedFile extends SourceFile {
  /** Absent if the file was given as text. */
  readonly url?: URL;
}

interface LoadOptions extends Pick<FileReference, 'late'> {
  readonly role: FileReference['role'] | 'parameter';
  readonly read: Read;
  readonly span?: Span;
}

const hasScheme = (name: string): boolean => /^[a-z][a-z\d+.-]+:\//i.test(name);

/** Throws if the name is a malformed URL. Paths are taken as they are, so `#` and `%` mean nothing in them. */
function locate(name: string, base: URL): URL {
  if (hasScheme(name) || base.protocol !== 'file:') return new URL(name, base);
  const path = fileURLToPath(base);
  return pathToFileURL(resolve(base.pathname.endsWith('/') ? path : dirname(path), name));
}

const hasByteOrderMark = (bytes: Uint8Array): boolean =>
  /^(?:efbbbf|fffe|feff)/.test(Buffer.from(bytes.subarray(0, 3)).toString('hex'));

/** A kernel takes these marks around `#!` for part of the interpreter's name. */
const UNRUNNABLE_SCRIPT = /^\ufeff#!|^#![^\n]*\r/;

const asFolder = (url: URL): URL => (url.pathname.endsWith('/') ? url : new URL(`${url.href}/`));

/** Reads files within the size limits, and follows the names in them. */
export class FileLoader {
  readonly files: Map<string, string>;
  readonly links = new Map<string, Map<string, string>>();
  readonly #cwd: URL;
  readonly #followed = new Set<string>();
  readonly #readers: Readers;
  readonly #limits: Limits;
  readonly #report: Report;
  #bytes = 0;

  constructor(supplied: ReadonlyMap<string, string>, cwd: string, readers: Readers, limits: Limits, report: Report) {
    this.files = new Map(supplied);
    this.#cwd = asFolder(pathToFileURL(cwd));
    this.#readers = readers;
    this.#limits = limits;
    this.#report = report;
    for (const [name, text] of supplied) this.#admit(name, Buffer.byteLength(text));
  }

  /** A template or environment that the user named or gave as text. */
  async open(given: string | SourceFile): Promise<LoadedFile | undefined> {
    if (typeof given !== 'string') return given;
    return this.#load(given, this.#cwd, { role: 'template', read: this.#readers.forArguments });
  }

  /** The value of `--parameter-file`, whose path is relative to the template if that is a local file. */
  async readParameter(path: string, { url }: LoadedFile): Promise<string | undefined> {
    const base = url?.protocol === 'file:' ? url : this.#cwd;
    return (await this.#load(path, base, { role: 'parameter', read: this.#readers.forArguments }))?.text;
  }

  async #load(written: string, base: URL, { role, read, span, late }: LoadOptions): Promise<LoadedFile | undefined> {
    if (this.#bytes > this.#limits.totalBytes) return undefined;
    let name = written;
    try {
      const url = locate(written, base);
      name = this.#nameOf(url);
      if (url.protocol === 'file:' && base.protocol !== 'file:')
        throw new Error('a remote file cannot name a local one');
      const known = this.files.get(name);
      if (known !== undefined) return { name, url, text: known };
      const bytes = await read(url, this.#limits.fileBytes);
      if (!this.#admit(name, bytes.length, span)) return undefined;
      if (bytes.length === 0)
        this.#report.add({ severity: 'note', code: 'empty-file', message: `${name} is empty`, span });
      const isText = role === 'template' || (role === 'parameter' && hasByteOrderMark(bytes));
      return { name, url, text: isText ? decodeText(bytes, name) : this.#dataText(bytes, name, span) };
    } catch (error) {
      if (error instanceof EncodingError) return this.#report.error('bad-encoding', error.message, span);
      const severity = late && isWebAddress(name) && !(error instanceof RefusedRead) ? 'warning' : 'error';
      this.#report.add({ severity, code: 'missing-file', message: `Could not fetch ${name}: ${causeOf(error)}`, span });
      return undefined;
    }
  }

  /**
   * Loads the files that a file names, and the files that those name. Mistakes in the text are left for validation to
   * report. `source` is the object to parse: validation reuses the parsed document if it is later given the same one.
   */
  async follow(
    file: LoadedFile,
    referencesIn: (document: Value) => FileReference[],
    depth = 0,
    source: SourceFile = file,
  ): Promise<void> {
    if (this.#followed.has(file.name) || depth > this.#limits.nestingDepth + 1 || !mayReferenceFiles(file.text)) return;
    this.#followed.add(file.name);
    const links = new Map<string, string>();
    const nested: LoadedFile[] = [];
    for (const reference of referencesIn(parseYaml(source, this.#limits).value)) {
      const link = reference.link ?? reference.name.value;
      const found = links.has(link) || this.#report.full ? undefined : await this.#fetch(reference, file);
      if (!found) continue;
      this.files.set(found.name, found.text);
      if (found.url) links.set(link, found.name);
      // A template can be read with `get_file` too, as the definition of another stack.
      if (reference.role === 'template' || mayBeTemplate(found.text)) nested.push(found);
    }
    if (links.size > 0) this.links.set(file.name, links);
    for (const template of nested) await this.follow(template, referencesInTemplate, depth + 1);
  }

  async #fetch({ name, role, baseUrl, late }: FileReference, from: LoadedFile): Promise<LoadedFile | undefined> {
    const supplied = from.url?.protocol === 'file:' ? undefined : this.files.get(name.value);
    if (supplied !== undefined) return { name: name.value, text: supplied };
    const address = baseUrl && !hasScheme(name.value) ? `${baseUrl.replace(/\/$/, '')}/${name.value}` : name.value;
    const options = { role, read: this.#readers.forReferences, span: name.span, late };
    if (from.url) return this.#load(address, from.url, options);
    // A file given as text has no location, so only the full web address of a template can be followed from it.
    if (role !== 'template' || !isWebAddress(address) || !URL.canParse(address)) return undefined;
    return this.#load(address, new URL(address), options);
  }

  #nameOf(url: URL): string {
    if (url.protocol !== 'file:') return url.href;
    const path = fileURLToPath(url);
    const near = relative(fileURLToPath(this.#cwd), path) || '.';
    return near.length <= path.length ? near : path;
  }

  /** Counts a file towards the size limits. False, with an error reported, if it is past one. */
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

  /** UTF-8 is kept byte for byte. Anything else becomes base64 in lines of 76, as Heat's client sends it. */
  #dataText(bytes: Uint8Array, name: string, span: Span | undefined): string {
    if (isUtf8(bytes)) {
      const text = Buffer.from(bytes).toString();
      if (UNRUNNABLE_SCRIPT.test(text)) {
        const message = `${name} is passed on with its Windows line ends or byte order mark, which Linux cannot run`;
        this.#report.warn('script-format', message, span, 'save it with LF line ends, as UTF-8 without a mark');
      }
      return text;
    }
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
