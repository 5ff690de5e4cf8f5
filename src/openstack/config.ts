import { isJsonObject, type JsonObject } from '../runtime/json.ts';
import { type Auth, authFromSettings, type TokenDetails } from './auth.ts';
import { type Environment, readCloudFiles } from './cloud-files.ts';
import { CredentialError } from './errors.ts';
import { Settings } from './settings.ts';

/** Paths of PEM files. */
export interface TlsConfig {
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly insecure?: boolean;
}

/** All that is needed to reach one project of one cloud. It is plain JSON, and holds secrets. */
export interface CloudConfig {
  /** Its name in `clouds.yaml`. */
  readonly name?: string;
  /** Keystone's v3 URL, without a trailing slash. */
  readonly authUrl: string;
  readonly auth: Auth;
  readonly region?: string;
  /** By default `public`. */
  readonly interface?: string;
  /** URLs to use instead of the catalog's, by service type (`compute`, `block-storage`). */
  readonly endpoints?: Readonly<Record<string, string>>;
  readonly tls?: TlsConfig;
  readonly timeoutSeconds?: number;
}

export interface ConfigSearch {
  /** From `--os-cloud`; otherwise `OS_CLOUD` counts. */
  readonly cloud?: string;
  readonly env: Environment;
  readonly cwd?: string;
}

const CONNECTION_VARIABLE = /^(REGION_NAME|INTERFACE|ENDPOINT_TYPE|CACERT|CERT|KEY|INSECURE|.*_ENDPOINT_OVERRIDE)$/;

/** The configuration that the `openstack` command would use; `undefined` if there is none. Throws `CredentialError`. */
export function loadCloudConfig({ cloud, env, cwd = process.cwd() }: ConfigSearch): CloudConfig | undefined {
  const name = cloud || env.OS_CLOUD;
  const variables = Object.fromEntries(
    Object.entries(env).flatMap(([key, value]) => (key.startsWith('OS_') && value ? [[key.slice(3), value]] : [])),
  );
  if (!name) {
    const isConfigured = ['AUTH_URL', 'USERNAME', 'TOKEN', 'APPLICATION_CREDENTIAL_ID'].some((key) => key in variables);
    return isConfigured ? fromSettings(new Settings([variables], { cwd, env })) : undefined;
  }
  const { layers, place } = readCloudFiles(name, { cwd, env });
  const inFiles = new Settings(layers, { place });
  // A variable can override how the cloud is reached, but only fills gaps in whose credentials are used.
  const applying = Object.entries(variables).filter(([key]) => CONNECTION_VARIABLE.test(key) || !inFiles.covers(key));
  const fromEnvironment = Object.fromEntries(applying);
  const region = new Settings([...layers, fromEnvironment], { place }).text('region_name');
  const settings = new Settings([...layers, regionLayer(layers, region), fromEnvironment], { place, cwd, env });
  return { name, ...fromSettings(settings) };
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

/** What a `regions` list says about the chosen region; its first entry is the default. */
function regionLayer(layers: readonly JsonObject[], chosen: string | undefined): JsonObject {
  const listed = layers.findLast((layer) => Array.isArray(layer.regions))?.regions;
  const regions = (Array.isArray(listed) ? listed : []).map(
    (each): JsonObject => (isJsonObject(each) ? each : { name: each }),
  );
  const region = regions.find((each) => chosen === undefined || each.name === chosen);
  return { ...(isJsonObject(region?.values) ? region.values : {}), region_name: region?.name };
}

function fromSettings(settings: Settings): CloudConfig {
  const region = settings.text('region_name');
  const authUrl = settings.url('auth_url', (url) => url.replace('{region_name}', region ?? ''));
  if (!authUrl) throw settings.missing('auth_url');
  const endpoints = settings
    .keysEnding('_endpoint_override')
    .map((key) => [key.replace('_endpoint_override', '').replaceAll('_', '-'), settings.url(key)]);
  return {
    authUrl: keystoneV3(authUrl),
    auth: authFromSettings(settings),
    region,
    interface: interfaceOf(settings),
    endpoints: Object.fromEntries(endpoints),
    tls: tlsOf(settings),
    timeoutSeconds: settings.positiveNumber('api_timeout') ?? settings.positiveNumber('timeout'),
  };
}

function interfaceOf(settings: Settings): string {
  const chosen = (settings.text('interface') ?? 'public').replace(/URL$/, '');
  if (['public', 'internal', 'admin'].includes(chosen)) return chosen;
  throw settings.invalid('interface', 'must be public, internal or admin');
}

function tlsOf(settings: Settings): TlsConfig {
  const [certFile, keyFile] = [settings.file('cert'), settings.file('key')];
  if (keyFile && !certFile)
    throw new CredentialError(`${settings.describe('key')} is set without a client certificate`);
  const insecure = settings.flag('insecure') ?? settings.flag('verify') === false;
  return { caFile: insecure ? undefined : settings.file('cacert'), certFile, keyFile, insecure };
}
