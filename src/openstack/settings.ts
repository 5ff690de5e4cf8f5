import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { isJsonObject, type Json, type JsonObject } from '../runtime/json.ts';
import type { Environment } from './cloud-files.ts';
import { CredentialError } from './errors.ts';

const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['tenant_name', 'project_name'],
  ['tenant_id', 'project_id'],
  ['user_name', 'username'],
  ['auth_token', 'token'],
  ['auth_plugin', 'auth_type'],
  ['endpoint_type', 'interface'],
  ['default_domain', 'default_domain_id'],
  ['authorization_code', 'code'],
]);

export function parseFlag(text: string): boolean | undefined {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : undefined;
}

interface Origin {
  /** `cloud "prod" in /etc/openstack/clouds.yaml`; none for the environment alone. */
  readonly place?: string;
  readonly cwd?: string;
  readonly env?: Environment;
  /** A missing password or passcode can be asked for. */
  readonly canAsk?: boolean;
}

/** One cloud's settings as a flat table, whichever spelling and source each came from. Later layers win. */
export class Settings {
  readonly #values = new Map<string, Json>();
  readonly #origin: Origin;

  constructor(layers: readonly JsonObject[], origin: Origin) {
    this.#origin = origin;
    for (const { auth, ...rest } of layers) {
      const entries = [...Object.entries(isJsonObject(auth) ? auth : {}), ...Object.entries(rest)]
        .filter(([, value]) => value !== undefined && value !== null && value !== '')
        .map(([key, value]) => [key.toLowerCase().replaceAll('-', '_'), value as Json] as const);
      for (const [key, value] of entries) if (SYNONYMS.has(key)) this.#values.set(SYNONYMS.get(key) as string, value);
      for (const [key, value] of entries) this.#values.set(key, value);
    }
  }

  /** Whether this is settled already, in any spelling: a `project_name` covers `TENANT_ID`. */
  covers(key: string): boolean {
    const subject = (name: string): string => (SYNONYMS.get(name) ?? name).replace(/(_id|_?name)$/, '');
    return [...this.#values.keys()].some((each) => subject(each) === subject(key.toLowerCase()));
  }

  keysEnding(suffix: string): string[] {
    return [...this.#values.keys()].filter((key) => key.endsWith(suffix));
  }

  text(key: string): string | undefined {
    const value = this.#values.get(key);
    if (typeof value === 'object') throw this.invalid(key, 'must be text; put it in quotes');
    // An openrc file with Windows line ends leaves a carriage return on every value.
    return value === undefined ? undefined : String(value).replace(/\r$/, '');
  }

  required(key: string): string {
    const value = this.text(key);
    if (value === undefined) throw this.missing(key);
    return value;
  }

  /** `undefined` if it is to be asked for when signing in. */
  secret(key: string): string | undefined {
    return this.#origin.canAsk ? this.text(key) : this.required(key);
  }

  /** A YAML list, or text with commas. */
  list(key: string): string[] | undefined {
    const value = this.#values.get(key);
    const items = Array.isArray(value) ? value : this.text(key)?.split(',');
    return items?.map((item) => String(item).trim());
  }

  flag(key: string): boolean | undefined {
    const text = this.text(key);
    if (text === undefined) return undefined;
    const flag = parseFlag(text);
    if (flag === undefined) throw this.invalid(key, 'must be true or false');
    return flag;
  }

  positiveNumber(key: string): number | undefined {
    const text = this.text(key);
    if (text === undefined) return undefined;
    if (!(Number(text) > 0)) throw this.invalid(key, 'must be a number above zero');
    return Number(text);
  }

  url(key: string, fill: (text: string) => string = String): string | undefined {
    const text = this.text(key);
    if (text === undefined) return undefined;
    const url = fill(text.trim());
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw this.invalid(key, 'must be an http or https URL');
    return url;
  }

  /** An absolute path, so that it still holds when the configuration is used from another folder. */
  file(key: string, expected = ''): string | undefined {
    const { cwd = '.', env } = this.#origin;
    const given = this.text(key)?.replace(/^~(?=\/)/, () => env?.HOME ?? homedir());
    const path = given && resolve(cwd, given);
    if (path && !existsSync(path)) throw this.invalid(key, `${expected}names ${path}, which does not exist`);
    return path;
  }

  describe(key: string): string {
    const { place, env } = this.#origin;
    const variable = `OS_${key.toUpperCase()}`;
    return place && env?.[variable] !== this.#values.get(key) ? `${key} of ${place}` : variable;
  }

  invalid(key: string, problem: string): CredentialError {
    return new CredentialError(`${this.describe(key)} ${problem}`);
  }

  missing(key: string): CredentialError {
    const { place } = this.#origin;
    return new CredentialError(place ? `${place} has no ${key}` : `OS_${key.toUpperCase()} is not set`);
  }
}
