import { isPostgresUrl } from '../app/state.ts';
import { closestMatch } from '../template/diagnostics/suggest.ts';
import { DEFAULT_LIMITS, type Limits } from '../template/limits.ts';
import { parseYaml } from '../template/parse/yaml.ts';
import { string, type Value } from '../template/value/value.ts';
import { orRefuse, readConfigText, SettingsError } from './config-files.ts';
import { ApiError, badRequest } from './http/api-error.ts';
import {
  commaList,
  count,
  type Field,
  flag,
  mapping,
  oneOf,
  readFields,
  text,
  unknownFields,
  type ValuesOf,
  withDefault,
} from './http/fields.ts';
import { isAllowlistEntry } from './outbound/addresses.ts';

function checked<T>(inner: Field<T | undefined>, holds: (value: T) => boolean, wanted: string): Field<T | undefined> {
  return {
    schema: inner.schema,
    read(value, name) {
      const result = inner.read(value, name);
      if (result !== undefined && !holds(result)) throw badRequest(`"${name}" must be ${wanted}.`);
      return result;
    },
  };
}

const positive = (description: string): Field<number | undefined> =>
  checked(count(description), (value) => value > 0, 'at least 1');

const isBaseUrl = (url: string): boolean => /^https?:\/\/[^?#]*[^/?#]$/.test(url) && URL.canParse(url);

const MEBIBYTE = 1024 * 1024;

export const SECRET_FORMAT = /^[!-~]{16,}$/;

/** Each is a key of the config file, and `BRAZIER_` with its name in capitals is a variable. */
export const SETTINGS = {
  auth: withDefault(oneOf(['personal', 'keystone'], 'Whom the server serves.'), 'personal'),
  listen: withDefault(text('Address and port.'), '127.0.0.1:8004'),
  public_url: checked(text('Where clients reach the server.'), isBaseUrl, 'an http(s) URL with no slash at its end'),
  signal_url: checked(
    text('Where guests reach it, if not at public_url.'),
    isBaseUrl,
    'an http(s) URL with no slash at its end',
  ),
  state: text('A SQLite file, a postgres:// URL or an s3:// URL.'),
  queue: checked(
    text("A direct connection for the queue, if the state's goes through a pooler."),
    isPostgresUrl,
    'a postgres:// URL',
  ),
  os_cloud: text('An entry of clouds.yaml: the service user, or in personal mode the user.'),
  service_user: mapping('The service user, written like an entry of clouds.yaml.'),
  secret: checked(text('The secret of personal mode.'), (value) => SECRET_FORMAT.test(value), '16 or more characters'),
  tls_cert: text('A PEM file with the certificate chain.'),
  tls_key: text('A PEM file with its key.'),
  trusted_proxies: withDefault(commaList('Addresses or networks whose X-Forwarded-* headers count.'), []),
  log_level: withDefault(oneOf(['debug', 'info', 'warn', 'error', 'silent'], 'The least that is logged.'), 'info'),
  metrics: withDefault(flag('Serve /metrics.'), true),

  token_cache_seconds: withDefault(count('How long a validated token is believed.'), 300),
  admin_roles: withDefault(commaList('Roles that reach every project.'), ['admin']),
  member_roles: withDefault(commaList('Roles that may change stacks.'), ['member', '_member_', 'heat_stack_owner']),
  reader_roles: withDefault(commaList('Roles that may read stacks.'), ['reader']),
  stack_user_role: withDefault(text("The role of servers' own accounts."), 'heat_stack_user'),
  policy_file: text("A file of rules in oslo.policy's language, such as Heat's policy.yaml."),
  policy_dirs: withDefault(commaList('Folders of further policy files, which override it.'), []),
  environment_dir: text("A folder of environment files for every stack, such as Heat's environment.d."),
  stack_domain: text('The name of the Keystone domain that holds those accounts.'),
  stack_domain_admin: text('The name of a user of that domain who administers it.'),
  stack_domain_password: text("That user's password."),
  hidden_stack_tags: withDefault(commaList('Tags that hide a stack from lists.'), ['data-processing-cluster']),
  enable_abandon: withDefault(flag('Allow abandon and export.'), true),
  enable_adopt: withDefault(flag('Allow adopt.'), true),

  outbound_allow: withDefault(
    checked(
      commaList("Hosts, addresses or networks that tenants' URLs may reach although they are not public."),
      (entries) => entries.every(isAllowlistEntry),
      'a list of host names, addresses and networks',
    ),
    [],
  ),
  outbound_timeout_seconds: withDefault(positive("How long a request to a tenant's URL may take."), 10),

  max_request_bytes: withDefault(positive('Size of a request with its template and files.'), 2 * MEBIBYTE),
  max_template_values: withDefault(positive('Values in one request, document or expression.'), 250_000),
  max_stacks_per_project: withDefault(count('Root stacks; 0 is no limit.'), 10_000),
  max_software_configs_per_project: withDefault(count('Software configs; 0 is no limit.'), 20_000),
  max_snapshots_per_stack: withDefault(count('Snapshots; 0 is no limit.'), 32),
  max_resources_per_stack: withDefault(positive('Resources under one root stack.'), DEFAULT_LIMITS.resources),
  max_nested_stack_depth: withDefault(count('Levels of stacks below a root.'), DEFAULT_LIMITS.nestingDepth),
  max_concurrent_requests: withDefault(positive('Requests with a template that one project has in work at once.'), 8),
  max_request_seconds: withDefault(positive('How long one request may compute for, on a worker thread.'), 60),
  worker_threads: withDefault(count('Threads for costly requests in Keystone mode; 0 keeps all work on one.'), 4),

  purge_deleted_after_days: withDefault(count('When deleted stacks are forgotten; 0 is never.'), 30),
  purge_events_after_days: withDefault(count('When events are forgotten; 0 is never.'), 90),
};

export type Settings = ValuesOf<typeof SETTINGS>;

const KEYSTONE_ONLY = ['service_user', 'policy_file', 'policy_dirs'];

export interface SettingSources {
  readonly file?: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** From the command line; they win over variables, which win over the file. */
  readonly flags?: Readonly<Partial<Record<keyof Settings, string>>>;
}

async function readConfigFile(name: string): Promise<ReadonlyMap<string, Value>> {
  const value = orRefuse(parseYaml(await readConfigText(name, 'config file'), DEFAULT_LIMITS));
  if (value.kind === 'null') return new Map();
  if (value.kind !== 'map') throw new SettingsError(`${name} must hold a map of settings`);
  const [unknown] = unknownFields(SETTINGS, value.entries);
  if (unknown === undefined) return value.entries;
  const nearest = closestMatch(unknown, Object.keys(SETTINGS));
  const place = `${name}:${value.keySpans?.get(unknown)?.line ?? 1}`;
  throw new SettingsError(`${place}: there is no setting "${unknown}"${nearest ? `; did you mean "${nearest}"?` : ''}`);
}

export async function loadSettings({ env, file = env.BRAZIER_CONFIG, flags = {} }: SettingSources): Promise<Settings> {
  const given = new Map(file ? await readConfigFile(file) : []);
  for (const name of Object.keys(SETTINGS) as (keyof Settings)[]) {
    const override = flags[name] || env[`BRAZIER_${name.toUpperCase()}`];
    if (override) given.set(name, string(override));
  }
  try {
    const settings = readFields(SETTINGS, given);
    if (!settings.tls_cert !== !settings.tls_key) throw new SettingsError('tls_cert and tls_key go together');
    const misplaced =
      settings.auth !== 'keystone' && KEYSTONE_ONLY.find((name) => given.has(name) && given.get(name)?.kind !== 'null');
    if (misplaced) throw new SettingsError(`${misplaced} is for "auth: keystone"`);
    return settings;
  } catch (error) {
    throw error instanceof ApiError ? new SettingsError(`bad setting: ${error.message}`) : error;
  }
}

/** A limit that is given by its own name wins over the setting that also sets it. */
export function limitsOf(settings: Settings, given: Partial<Limits> = {}): Limits {
  return {
    ...DEFAULT_LIMITS,
    fileBytes: settings.max_request_bytes,
    valueNodes: settings.max_template_values,
    resources: settings.max_resources_per_stack,
    nestingDepth: settings.max_nested_stack_depth,
    ...given,
  };
}
