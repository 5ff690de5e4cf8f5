import { checkStackName } from '../../app/commands/create.ts';
import { patchSource } from '../../app/source-loader/patch-source.ts';
import type { ChangeOptions, Proposal } from '../../app/stacks.ts';
import type { StackView } from '../../app/views.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { isError, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { member } from '../../template/diagnostics/report.ts';
import type { StackSource } from '../../template/model/model.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import { toPlain } from '../../template/value/plain.ts';
import { type MapValue, map, type Value } from '../../template/value/value.ts';
import { badRequest, notSupported } from '../http/api-error.ts';
import { commaList, count, flag, required, text, texts, type ValuesOf } from '../http/fields.ts';
import type { Call } from '../http/route.ts';
import { completeSource, document, readSource, SOURCE, textOf } from './source-request.ts';
import { DiagnosticLocator, templateApiError } from './template-errors.ts';

const CHANGE = {
  ...SOURCE,
  timeout_mins: count('Minutes that the operation may take.'),
  disable_rollback: flag('Leave a failed operation as it is.'),
  tags: commaList("The stack's tags."),
  converge: flag('In an update: compare with the live cloud, and repair what has drifted.'),
};

export const CREATE = {
  stack_name: required(text("The stack's name."), 'No stack name specified'),
  ...CHANGE,
  adopt_stack_data: document('What abandon or export gave: take those objects over instead of creating them.'),
};

export const UPDATE = { ...CHANGE, clear_parameters: texts('In a PATCH: parameters that go back to their defaults.') };

const MAX_TAG_LENGTH = 80;
const MAX_TAGS = 100;

function optionsOf({ timeout_mins, disable_rollback, tags }: ValuesOf<typeof CHANGE>): ChangeOptions {
  const long = tags?.find((tag) => tag.length > MAX_TAG_LENGTH);
  if (long) throw badRequest(`Invalid tag, "${long}" is longer than ${MAX_TAG_LENGTH} characters`);
  if (tags && tags.length > MAX_TAGS) throw badRequest(`A stack may have ${MAX_TAGS} tags at most.`);
  return {
    timeoutMinutes: timeout_mins || undefined,
    rollback: disable_rollback === undefined ? undefined : !disable_rollback,
    tags: tags && [...new Set(tags)],
    failLate: true,
  };
}

export interface Proposed {
  /** With the global environment. */
  readonly source: StackSource;
  readonly proposal: Proposal;
}

async function propose(call: Call, stack: string, given: StackSource, options: ChangeOptions): Promise<Proposed> {
  const source = call.services.globalEnvironment.addTo(given);
  try {
    return { source, proposal: await call.stacks.propose(stack, given, options) };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw templateApiError(error.diagnostics, new DiagnosticLocator(source, call.services.limits));
  }
}

function readAdoptData({ services }: Call, text: string): MapValue {
  if (!services.settings.enable_adopt) throw notSupported('Stack Adopt');
  const { value, diagnostics } = parseYaml({ name: 'adopt_stack_data', text }, services.limits);
  const fault = diagnostics.find(isError);
  if (fault) throw badRequest(`Invalid adopt data: ${fault.message}`);
  if (value.kind !== 'map' || !member(value, 'template')) throw badRequest('Invalid adopt data: it has no "template".');
  return value;
}

/** The template comes from the adopt data. The request's files, environment and parameters override the adopt data's. */
function adoptedSource(data: MapValue, body: ValuesOf<typeof CREATE>): ValuesOf<typeof SOURCE> {
  const section = (owner: Value | undefined, key: string): MapValue => {
    const found = owner?.kind === 'map' ? member(owner, key) : undefined;
    return found?.kind === 'map' ? found : map();
  };
  const environment = section(data, 'environment');
  const hasOwn = Boolean(body.environment && body.environment !== '{}');
  return {
    ...body,
    template: textOf(member(data, 'template') as Value),
    environment: hasOwn ? body.environment : textOf(environment),
    files: map([...section(data, 'files').entries, ...(body.files?.entries ?? [])]),
    parameters: map([...section(environment, 'parameters').entries, ...(body.parameters?.entries ?? [])]),
  };
}

export async function proposeCreate(call: Call, body: ValuesOf<typeof CREATE>): Promise<Proposed> {
  if (body.converge !== undefined)
    throw badRequest('converge flag only supported in stack update (or update preview) request.');
  checkStackName(body.stack_name);
  const options = optionsOf(body);
  const data = body.adopt_stack_data ? readAdoptData(call, body.adopt_stack_data) : undefined;
  const source = await completeSource(call, await readSource(call, data ? adoptedSource(data, body) : body));
  const adopt = data && (toPlain(data) as JsonObject);
  return propose(call, body.stack_name, source, { ...options, only: 'create', adopt });
}

/** A PUT replaces the stack's source and tags; a PATCH keeps what it does not give. */
export async function proposeUpdate(
  call: Call,
  stack: StackView,
  body: ValuesOf<typeof UPDATE>,
  { patch = call.request.method === 'PATCH' } = {},
): Promise<Proposed> {
  const options = optionsOf(body);
  const existing = patch ? await call.stacks.source(stack.id) : undefined;
  const given = await readSource(call, body, existing?.files);
  const patched =
    existing &&
    patchSource(existing, given, {
      limits: call.services.limits,
      cleared: body.clear_parameters,
      ignoreUndeclared: true,
    });
  const source = await completeSource(call, patched ?? given);
  const tags = options.tags ?? (existing ? stack.tags : []);
  return propose(call, stack.id, source, { ...options, tags, only: 'update', refresh: body.converge });
}
