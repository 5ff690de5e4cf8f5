import { looksLikeId } from '../../../openstack/find.ts';
import { type Context, ResourceFailure } from '../../../provider/context.ts';
import { isJsonObject, type Json } from '../../../runtime/json.ts';
import { toJsonText } from '../../../template/value/plain.ts';
import { initialMetadata } from '../../heat/deployments/server-channel.ts';
import { joinMultipart, type MimePart, splitMultipart } from '../../mime.ts';
import { bootHook, cloudConfig, PART_HANDLER, RUN_USER_DATA } from './guest-scripts.ts';
import type { ServerProperties } from './schema.ts';

const LARGEST_ENCODED = 65535;

export const base64 = (text: string): string => Buffer.from(text).toString('base64');

export function userDataProblem(text: string): string | undefined {
  const size = 4 * Math.ceil(Buffer.byteLength(text) / 3);
  if (size <= LARGEST_ENCODED) return undefined;
  return `the user data takes ${size} bytes once encoded, and Nova accepts at most ${LARGEST_ENCODED}`;
}

/** The `user_data` of a request to Nova. */
export async function encodedUserData(ctx: Context, properties: ServerProperties): Promise<string | undefined> {
  const text = await userData(ctx, properties);
  const problem = userDataProblem(text);
  if (problem) throw new ResourceFailure(problem);
  return text ? base64(text) : undefined;
}

async function usersText(ctx: Context, { user_data, user_data_format }: ServerProperties): Promise<string> {
  const mayBeConfig = user_data_format !== 'HEAT_CFNTOOLS' && looksLikeId(user_data);
  const config = mayBeConfig ? (await ctx.host.configs.get(user_data))?.config : undefined;
  if (config === undefined) return user_data;
  return typeof config === 'string' ? config : JSON.stringify(config);
}

const cfnFile = (filename: string, content: string): MimePart => ({ filename, content, subtype: 'x-cfninitdata' });

async function userData(ctx: Context, properties: ServerProperties): Promise<string> {
  const { user_data_format: format, admin_user } = properties;
  const text = await usersText(ctx, properties);
  if (format === 'RAW') return text;
  const metadata = initialMetadata(ctx);
  const metadataUrl = await ctx.host.guests.origin();
  const initData = metadata.entries.size > 0 ? toJsonText(metadata, { python: true }) : undefined;
  const ignition = format === 'SOFTWARE_CONFIG' ? withIgnitionFiles(text, initData ?? '{}') : undefined;
  if (ignition) return ignition;

  const preamble: MimePart[] = [
    { filename: 'cloud-config', subtype: 'cloud-config', content: cloudConfig(admin_user) },
    { filename: 'boothook.sh', subtype: 'cloud-boothook', content: bootHook(admin_user) },
    { filename: 'part-handler.py', subtype: 'part-handler', content: PART_HANDLER },
  ];
  const initParts = initData ? [cfnFile('cfn-init-data', initData)] : [];
  if (format === 'SOFTWARE_CONFIG') {
    const own = splitMultipart(text) ?? [{ filename: '', subtype: 'plain', content: text }];
    return joinMultipart([...preamble, ...own, ...initParts]);
  }
  return joinMultipart([
    ...preamble,
    cfnFile('cfn-userdata', text),
    { filename: 'loguserdata.py', subtype: 'x-shellscript', content: RUN_USER_DATA },
    ...initParts,
    cfnFile('cfn-metadata-server', metadataUrl ?? ''),
    cfnFile('cfn-boto-cfg', botoConfig(metadataUrl)),
  ]);
}

function botoConfig(metadataUrl: string | undefined): string {
  const url = metadataUrl ? new URL(metadataUrl) : undefined;
  return [
    '[Boto]',
    'debug = 0',
    `is_secure = ${url?.protocol === 'https:' ? 1 : 0}`,
    'https_validate_certificates = 1',
    'cfn_region_name = heat',
    `cfn_region_endpoint = ${url?.hostname ?? ''}`,
  ].join('\n');
}

const INIT_DATA_PATHS = ['/var/lib/heat-cfntools/cfn-init-data', '/var/lib/cloud/data/cfn-init-data'];

function parseJson(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** Ignition (Fedora CoreOS) cannot read MIME, so the files are added to its config. Undefined for any other user data. */
function withIgnitionFiles(text: string, initData: string): string | undefined {
  const config = parseJson(text);
  if (!isJsonObject(config) || !isJsonObject(config.ignition) || !config.ignition.version) return undefined;
  const { storage = {} } = config;
  const files = isJsonObject(storage) ? (storage.files ?? []) : undefined;
  if (!isJsonObject(storage) || !Array.isArray(files)) {
    throw new ResourceFailure('in Ignition user data, "storage" must be a map and its "files" a list');
  }
  const added = INIT_DATA_PATHS.map((path) => ({
    path,
    filesystem: 'root',
    mode: 0o640,
    user: { name: 'root' },
    group: { name: 'root' },
    contents: { source: `data:,${encodeURIComponent(initData)}`, verification: {} },
  }));
  return JSON.stringify({ ...config, storage: { ...storage, files: [...files, ...added] } });
}
