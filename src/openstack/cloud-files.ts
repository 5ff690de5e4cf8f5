import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { FAILSAFE_SCHEMA, load, Type, YAMLException } from 'js-yaml';
import { decodeText } from '../runtime/decode-text.ts';
import { isJsonObject, type JsonObject } from '../runtime/json.ts';
import { CredentialError } from './errors.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

interface Whereabouts {
  readonly cwd: string;
  readonly env: Environment;
}

interface CloudFile {
  readonly path: string;
  readonly text: string;
  readonly clouds: JsonObject;
}

/** Scalars stay text, so that a password such as `0123` or `1e5` is sent as it was written. */
const TEXT_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type('tag:yaml.org,2002:null', {
      kind: 'scalar',
      resolve: (text) => text === null || /^(~|null)$/i.test(text),
      construct: () => null,
    }),
    new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' }),
  ],
});

/** What the files say about one cloud, weakest first: its profile, `clouds.yaml`, `secure.yaml`. */
export function readCloudFiles(name: string, where: Whereabouts): { layers: JsonObject[]; place: string } {
  const files = [
    readFirst('clouds', 'clouds', where, 'OS_CLIENT_CONFIG_FILE'),
    readFirst('secure', 'clouds', where, 'OS_CLIENT_SECURE_FILE'),
  ].filter((file) => file !== undefined);
  const holders = files.filter((file) => Object.hasOwn(file.clouds, name));
  if (!holders[0]) throw noSuchCloud(name, files, where);
  const place = placeOf(holders[0], name);
  const layers = holders.map((file) => entryOf(file, name));
  const profile = layers.map((layer) => layer.profile ?? layer.cloud).findLast(Boolean);
  if (typeof profile !== 'string') return { layers, place };

  const profiles = readFirst('clouds-public', 'public-clouds', where);
  if (profiles && Object.hasOwn(profiles.clouds, profile))
    return { layers: [entryOf(profiles, profile), ...layers], place };
  if (layers.some(({ auth, auth_url }) => auth_url ?? (isJsonObject(auth) && auth.auth_url))) return { layers, place };
  throw new CredentialError(
    `${place} uses the profile "${profile}", which no clouds-public.yaml defines; define it there, or set auth_url. ` +
      `Brazier has no vendor profiles of its own and downloads none; "openstack --os-cloud ${name} configuration show" ` +
      'prints the settings to copy',
  );
}

function folders({ cwd, env }: Whereabouts): string[] {
  const usual = join(env.HOME ?? homedir(), '.config');
  const configHomes = new Set([env.XDG_CONFIG_HOME || usual, usual]);
  return [cwd, ...[...configHomes].map((home) => join(home, 'openstack')), '/etc/openstack'];
}

function readFirst(stem: string, section: string, where: Whereabouts, variable?: string): CloudFile | undefined {
  const chosen = variable && where.env[variable];
  // Falling back on another file could mean another cloud of the same name.
  if (chosen && !existsSync(resolve(where.cwd, chosen))) {
    throw new CredentialError(`${variable} names ${chosen}, which does not exist`);
  }
  const usual = folders(where).flatMap((folder) =>
    ['yaml', 'yml', 'json'].map((end) => join(folder, `${stem}.${end}`)),
  );
  const path = chosen ? resolve(where.cwd, chosen) : usual.find(existsSync);
  if (!path) return undefined;
  const { text, document } = parseFile(path);
  const clouds = isJsonObject(document) ? document[section] : document;
  if (clouds !== undefined && clouds !== null && !isJsonObject(clouds)) {
    throw new CredentialError(`${path} must hold a "${section}" map, with an entry for each cloud`);
  }
  return { path, text, clouds: clouds ?? {} };
}

function parseFile(path: string): { text: string; document: unknown } {
  let text = '';
  try {
    text = decodeText(readFileSync(path), path);
    return { text, document: load(text, { schema: TEXT_SCHEMA, json: true }) };
  } catch (error) {
    if (!(error instanceof YAMLException))
      throw new CredentialError(`cannot read ${path}: ${(error as Error).message}`);
    const at = error.mark ? `:${error.mark.line + 1}:${error.mark.column + 1}` : '';
    throw new CredentialError(`${path}${at}: not valid YAML: ${causeOf(error, text)}`);
  }
}

/** The parser's own message quotes the file, and so could show a password. */
function causeOf({ reason }: YAMLException, text: string): string {
  const pasted = text.split('\n').findIndex((line) => /^\s*([\w-]+:)?\u00a0/.test(line));
  if (pasted >= 0) return `line ${pasted + 1} has a no-break space, as in text copied from a web page; retype it`;
  if (text.trimStart().startsWith('```')) return 'remove the ``` lines around it';
  return /alias|tag/.test(reason) ? 'a value that starts with * or ! needs quotes' : reason;
}

function entryOf(file: CloudFile, name: string): JsonObject {
  const entry = file.clouds[name] ?? {};
  if (isJsonObject(entry)) return entry;
  throw new CredentialError(`${placeOf(file, name)} must be a map of settings`);
}

function placeOf({ path, text }: CloudFile, name: string): string {
  const line = text.split('\n').findIndex((each) => each.replace(/["'\s]/g, '').startsWith(`${name}:`));
  return `cloud "${name}" in ${path}${line < 0 ? '' : `:${line + 1}`}`;
}

function noSuchCloud(name: string, files: readonly CloudFile[], where: Whereabouts): CredentialError {
  if (!files[0]) {
    return new CredentialError(
      `cloud "${name}" is not defined: there is no clouds.yaml in ${folders(where).join(', ')}`,
    );
  }
  const known = [...new Set(files.flatMap((file) => Object.keys(file.clouds)))].join(', ');
  return new CredentialError(`${files[0].path} has no cloud "${name}"; it has ${known || 'none under "clouds"'}`);
}
