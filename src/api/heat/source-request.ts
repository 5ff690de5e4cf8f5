import { jsonText } from '../../app/json-text.ts';
import { collectSource } from '../../app/source-loader/collect-source.ts';
import type { PartialSource } from '../../app/source-loader/patch-source.ts';
import { Exact } from '../../provider/resource-type.ts';
import { decodeText, EncodingError } from '../../runtime/decode-text.ts';
import { isError } from '../../template/diagnostics/diagnostic.ts';
import { OWN_SECTIONS } from '../../template/environment/reorganisation.ts';
import type { Limits } from '../../template/limits.ts';
import type { StackSource } from '../../template/model/model.ts';
import type { SourceFile } from '../../template/parse/source-text.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import type { Value } from '../../template/value/value.ts';
import { badRequest, limitExceeded } from '../http/api-error.ts';
import { type Field, field, mapping, text, texts, type ValuesOf } from '../http/fields.ts';
import type { Call } from '../http/route.ts';
import { OutboundError } from '../outbound/outbound.ts';
import { containerFiles } from './container-files.ts';
import { templateApiError } from './template-errors.ts';

export const textOf = (value: Value): string => (value.kind === 'string' ? value.value : jsonText(new Exact(value), 1));

export const document = (description: string): Field<string | undefined> =>
  field({ anyOf: [{ type: 'object' }, { type: 'string' }], description }, (value, name) => {
    if (value.kind === 'map' || value.kind === 'string') return textOf(value);
    throw badRequest(`"${name}" must be an object, or text in YAML or JSON.`);
  });

export const SOURCE = {
  template: document('The template.'),
  template_url: text('Where to fetch the template, if it is not given.'),
  environment: document('The environment; passed over if `environment_files` is given.'),
  environment_files: texts('Names in `files`, in the order that they are merged.'),
  files: mapping('Texts for `get_file`, nested templates and environment files, by name.'),
  files_container: text('A Swift container that holds further files.'),
  parameters: mapping('Parameter values, which win over those of the environment.'),
};

export type SourceRequest = ValuesOf<typeof SOURCE>;

export const TEMPLATE_NAME = 'template';

async function fetchTemplate({ services }: Call, url: string): Promise<string> {
  try {
    return decodeText(await services.outbound.get(url), 'the template');
  } catch (error) {
    if (!(error instanceof OutboundError || error instanceof EncodingError)) throw error;
    throw badRequest(`Could not retrieve template: ${error.message}`);
  }
}

/** Heat's API shows no plan, so it takes no moves or imports. It refuses those sections as Heat does. */
function refuseOwnSections(environment: SourceFile, limits: Limits): void {
  if (!OWN_SECTIONS.some((section) => environment.text.includes(section))) return;
  const { value } = parseYaml(environment, limits);
  const own = OWN_SECTIONS.find((section) => value.kind === 'map' && value.entries.has(section));
  if (own)
    throw badRequest(
      `environment has wrong section "${own}": it is Brazier's own, so use "brazier --server" or the dashboard`,
    );
}

/** Reads the source in a request. `kept` are the stack's files, which the request may name without sending them. */
export async function readSource(
  call: Call,
  body: SourceRequest,
  kept: ReadonlyMap<string, string> = new Map(),
): Promise<PartialSource> {
  const { cloud } = call.principal.caller;
  const maxBytes = call.services.settings.max_request_bytes;
  const stored = body.files_container ? await containerFiles(cloud, body.files_container, maxBytes) : [];
  const sent = Array.from(body.files?.entries ?? [], ([name, value]) => [name, textOf(value)] as const);
  const files = new Map([...kept, ...stored, ...sent]);

  const environments = (body.environment_files ?? []).map((name) => {
    const text = files.get(name);
    if (text === undefined) throw badRequest(`The environment file "${name}" is not among the files.`);
    return { name, text };
  });
  // One file may be named many times.
  if (environments.reduce((sum, { text }) => sum + text.length, 0) > maxBytes)
    throw limitExceeded(`The environment files exceed maximum allowed size (${maxBytes} bytes).`);
  if (environments.length === 0 && body.environment) environments.push({ name: 'environment', text: body.environment });

  for (const environment of environments) refuseOwnSections(environment, call.services.limits);

  const text = body.template ?? (body.template_url ? await fetchTemplate(call, body.template_url) : undefined);
  const template = text === undefined ? undefined : { name: TEMPLATE_NAME, text };
  return { template, environments, files, parameters: body.parameters?.entries ?? new Map() };
}

const MAX_FETCHES = 50;

/** Fetches the files that one request names by URL, through the outbound guard. */
export function remoteReader({ outbound }: Call['services']): (url: URL) => Promise<Uint8Array> {
  let fetches = 0;
  return async (url) => {
    if (++fetches > MAX_FETCHES) throw new OutboundError(`one request may fetch ${MAX_FETCHES} files at most`);
    return outbound.get(url.href).catch((error: unknown) => {
      // The request has failed, so further time-outs need not be waited for.
      fetches = MAX_FETCHES;
      throw error;
    });
  };
}

/** A cheap test that spares most requests a second parse. */
const mayNameRemoteTemplate = (text: string): boolean =>
  /https?:/i.test(text) && /\.(yaml|template)\b|TemplateURL/.test(text);

/** Requires a template, and fetches the nested templates that are named by URL and were not sent with the request. */
export async function completeSource({ services }: Call, partial: PartialSource): Promise<StackSource> {
  const { template, environments, files } = partial;
  if (!template) throw badRequest('No template specified');
  const texts = [template.text, ...environments.map(({ text }) => text), ...files.values()];
  if (!texts.some(mayNameRemoteTemplate)) return { ...partial, template };

  const read = remoteReader(services);
  const { value, diagnostics } = await collectSource({ template, environments, files, read, limits: services.limits });
  // A missing file is only a warning for the command line, which may fetch it later. The server never does.
  const fault = diagnostics.find((each) => isError(each) || each.code === 'missing-file');
  if (fault || !value) throw templateApiError(fault ? [{ ...fault, severity: 'error' }] : diagnostics);
  const links = new Map([...(partial.links ?? []), ...(value.links ?? [])]);
  return { ...partial, template, files: value.files, links };
}
