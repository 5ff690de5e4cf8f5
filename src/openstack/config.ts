import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isJsonObject, type JsonObject } from '../runtime/json.ts';
import type { Auth, TokenDetails } from './auth.ts';
import { type Environment, readCloudFiles } from './cloud-files.ts';
import { CredentialError } from './errors.ts';
import { parseFlag, Settings } from './settings.ts';
import { authFromSettings } from './sign-in/auth-settings.ts';

/** Paths of PEM files. `caFile` may also be a folder of them. */
export interface TlsConfig {
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly insecure?: boolean;
}

/** Interfaces of the catalog, the preferred one first. */
type Interfaces = string | readonly string[];

/** Settings for one service that replace the cloud's. */
export interface ServiceOverride {
  readonly interface?: Interfaces;
  readonly region?: string;
  /** The type under which this cloud's catalog lists the service. */
  readonly type?: string;
}

/** All that is needed to reach one project of one cloud. It is plain JSON, and holds secrets. */
export interface CloudConfig {
  /** Its name in `clouds.yaml`. */
  readonly name?: string;
  /** Keystone's v3 URL, without a trailing slash. */
  readonly authUrl: string;
  readonly auth: Auth;
  readonly region?: string;
  /** The regions that the settings list, if `region` is only the first of them and was not chosen. */
  readonly listedRegions?: readonly string[];
  /** By default `public`. */
  readonly interface?: Interfaces;
  /** URLs to use instead of the catalog's, by service type (`compute`, `block-storage`). */
  readonly endpoints?: Readonly<Record<string, string>>;
  /** By service type. */
  readonly services?: Readonly<Record<string, ServiceOverride>>;
  readonly tls?: TlsConfig;
  readonly timeoutSeconds?: number;
}

export interface ConfigSearch {
  /** From `--os-cloud`; otherwise `OS_CLOUD` counts. */
  readonly cloud?: string;
  readonly env: Environment;
  readonly cwd?: string;
  /** There is a terminal, so a password or passcode may be missing. */
  readonly canAsk?: boolean;
}

const CONNECTION_VARIABLE = /^(REGION_NAME|INTERFACE|ENDPOINT_TYPE|CACERT|CERT|KEY|INSECURE|.*_ENDPOINT_OVERRIDE)$/;

/** The configuration that the `openstack` command would use; `undefined` if there is none. Throws `CredentialError`. */
export function loadCloudConfig(search: ConfigSearch): CloudConfig | undefined {
  const { env, cwd = process.cwd() } = search;
  const config = findConfig({ ...search, cwd });
  if (!config || config.tls?.caFile || config.tls?.insecure) return config;
  const variable = ['REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'].find((name) => env[name]);
  if (!variable) return config;
  const caFile = resolve(cwd, env[variable] as string);
  if (existsSync(caFile)) return { ...config, tls: { ...config.tls, caFile } };
  // Other programs share these variables, so a stale one is an error only for a cloud that uses TLS.
  if (/^https:/i.test(config.authUrl)) throw new CredentialError(`${variable} names ${caFile}, which does not exist`);
  return config;
}

function findConfig({ cloud, env, cwd, canAsk }: ConfigSearch & { cwd: string }): CloudConfig | undefined {
  const name = cloud || env.OS_CLOUD;
  const variables = Object.fromEntries(
    Object.entries(env).flatMap(([key, value]) => (key.startsWith('OS_') && value ? [[key.slice(3), value]] : [])),
  );
  if (!name) {
    const isConfigured = ['AUTH_URL', 'USERNAME', 'TOKEN', 'APPLICATION_CREDENTIAL_ID'].some((key) => key in variables);
    return isConfigured ? fromSettings(new Settings([variables], { cwd, env, canAsk })) : undefined;
  }
  const { layers, place } = readCloudFiles(name, { cwd, env });
  const inFiles = new Settings(layers, { place });
  // A variable can override how the cloud is reached, but only fills gaps in whose credentials are used.
  const applying = Object.entries(variables).filter(([key]) => CONNECTION_VARIABLE.test(key) || !inFiles.covers(key));
  const fromEnvironment = Object.fromEntries(applying);
  const region = new Settings([...layers, fromEnvironment], { place }).text('region_name');
  const settings = new Settings([...layers, regionLayer(layers, region), fromEnvironment], { place, cwd, env, canAsk });
  const listedRegions = region ? undefined : regionsIn(layers).map((each) => String(each.name));
  return { name, listedRegions, ...fromSettings(settings) };
}

/** Reads what stands under one cloud's name in `clouds.yaml`. Throws `CredentialError`. */
export function cloudConfigFromEntry(entry: object, place = 'the cloud entry'): CloudConfig {
  const layers = [entry as JsonObject];
  const region = new Settings(layers, { place }).text('region_name');
  return fromSettings(new Settings([...layers, regionLayer(layers, region)], { place }));
}

/** For a token that Keystone has just described: using it takes no further call to Keystone. */
export function cloudConfigFromToken(
  token: string,
  details: TokenDetails,
  where: Omit<CloudConfig, 'auth'>,
): CloudConfig {
  return { ...where, authUrl: keystoneV3(where.authUrl), auth: { kind: 'validated', token, details } };
}

export const keystoneV3 = (url: string): string => `${url.replace(/\/+$/, '').replace(/\/v(2\.0|3)$/, '')}/v3`;

function regionsIn(layers: readonly JsonObject[]): JsonObject[] {
  const listed = layers.findLast((layer) => Array.isArray(layer.regions))?.regions;
  return (Array.isArray(listed) ? listed : []).map((each) => (isJsonObject(each) ? each : { name: each }));
}

/** What a `regions` list says about the chosen region; its first entry is the default. */
function regionLayer(layers: readonly JsonObject[], chosen: string | undefined): JsonObject {
  const region = regionsIn(layers).find((each) => chosen === undefined || each.name === chosen);
  return { ...(isJsonObject(region?.values) ? region.values : {}), region_name: region?.name };
}

function fromSettings(settings: Settings): CloudConfig {
  const region = settings.text('region_name');
  const authUrl = settings.url('auth_url', (url) => url.replace('{region_name}', region ?? ''));
  if (!authUrl) throw settings.missing('auth_url');
  return {
    authUrl: keystoneV3(authUrl),
    auth: authFromSettings(settings),
    region,
    interface: interfaceOf(settings, 'interface') ?? 'public',
    endpoints: Object.fromEntries([
      ...perService(settings, '_endpoint', (key) => settings.url(key) as string),
      ...perService(settings, '_endpoint_override', (key) => settings.url(key) as string),
    ]),
    services: overridesOf(settings),
    tls: tlsOf(settings),
    timeoutSeconds: settings.positiveNumber('api_timeout') ?? settings.positiveNumber('timeout'),
  };
}

/** Settings that end like a service's, but name the endpoints of an identity provider. */
const NOT_A_SERVICE = /^(discovery|access_token|device_authorization|oauth2|service_provider)_endpoint$/;

/** The service type and value of each setting such as `block_storage_interface`. */
function perService<T>(settings: Settings, suffix: string, read: (key: string) => T): [string, T][] {
  const keys = settings.keysEnding(suffix).filter((key) => !NOT_A_SERVICE.test(key));
  return keys.map((key) => [key.slice(0, -suffix.length).replaceAll('_', '-'), read(key)]);
}

function overridesOf(settings: Settings): Record<string, ServiceOverride> {
  const overrides: Record<string, ServiceOverride> = {};
  const entries = [
    ...perService(settings, '_endpoint_type', (key) => ({ interface: interfaceOf(settings, key) })),
    ...perService(settings, '_interface', (key) => ({ interface: interfaceOf(settings, key) })),
    ...perService(settings, '_region_name', (key) => ({ region: settings.text(key) })),
    ...perService(settings, '_service_type', (key) => ({ type: settings.text(key) })),
  ];
  for (const [type, override] of entries) overrides[type] = { ...overrides[type], ...override };
  return overrides;
}

function interfaceOf(settings: Settings, key: string): Interfaces | undefined {
  const chosen = settings.list(key)?.map((name) => name.replace(/URL$/, ''));
  if (chosen?.some((name) => !['public', 'internal', 'admin'].includes(name)))
    throw settings.invalid(key, 'must be public, internal or admin');
  return chosen && chosen.length > 1 ? chosen : chosen?.[0];
}

function tlsOf(settings: Settings): TlsConfig {
  const [certFile, keyFile] = [settings.file('cert'), settings.file('key')];
  if (keyFile && !certFile)
    throw new CredentialError(`${settings.describe('key')} is set without a client certificate`);
  const verify = parseFlag(settings.text('verify') ?? 'true');
  if (settings.flag('insecure') ?? verify === false) return { certFile, keyFile, insecure: true };
  const caFile =
    settings.file('cacert') ??
    (verify === undefined
      ? settings.file('verify', 'must be true or false, or the path of a CA file; it ')
      : undefined);
  return { caFile, certFile, keyFile, insecure: false };
}
