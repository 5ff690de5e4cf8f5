import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { SoftwareConfig } from '../../../provider/host.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../runtime/json.ts';
import { UNGROUPED } from '../configs/stored-config.ts';
import { openQueue } from '../guest-access/guest-queue.ts';
import { openUser } from '../guest-access/stack-user.ts';
import { openSlot, temporaryUrl } from '../guest-access/swift-slot.ts';

export interface DeploymentProperties {
  readonly server: string;
  readonly config: string | undefined;
  readonly name: string | undefined;
  readonly actions: readonly Json[];
  readonly input_values: JsonObject | undefined;
  readonly signal_transport: string;
  /** Only a structured deployment has these. */
  readonly input_key?: string;
  readonly input_values_validate?: string;
}

type Inputs = Readonly<Record<string, readonly [value: Json, description: string]>>;

async function signalInputs(ctx: ObjectContext, transport: string): Promise<Inputs> {
  const byUrl = (url: string, verb: string): Inputs => ({
    deploy_signal_id: [url, 'The URL that takes the outputs'],
    deploy_signal_verb: [verb, 'The HTTP method for that URL'],
  });
  if (transport === 'CFN_SIGNAL') return byUrl(await ctx.host.guests.signalUrl(ctx, 'cfn'), 'POST');
  if (transport === 'TEMP_URL_SIGNAL') {
    const slot = await openSlot(ctx, { container: ctx.physicalName, object: 'signal' });
    return byUrl(await temporaryUrl(ctx, slot, 'PUT'), 'PUT');
  }
  if (transport !== 'HEAT_SIGNAL' && transport !== 'ZAQAR_SIGNAL') return {};
  const user = await openUser(ctx);
  const names = ['auth_url', 'username', 'user_id', 'password', 'project_id', 'region_name'] as const;
  const credentials: Inputs = Object.fromEntries(
    names.map((name) => [`deploy_${name}`, [user[name], 'For signing in to send the outputs']]),
  );
  if (transport === 'HEAT_SIGNAL') return credentials;
  return { ...credentials, deploy_queue_id: [await openQueue(ctx), 'The Zaqar queue that takes the outputs'] };
}

async function inputsOf(
  ctx: ObjectContext,
  { server, input_values = {}, signal_transport }: DeploymentProperties,
  declared: readonly JsonObject[],
  action: string,
): Promise<JsonObject[]> {
  const given = new Map(Object.entries(input_values));
  const filled = declared.map((input) => {
    const name = input.name as string;
    const value = given.has(name) ? given.get(name) : input.default;
    given.delete(name);
    return { ...input, value: value ?? null };
  });
  const ours: Inputs = {
    deploy_server_id: [server, 'The server that this is deployed to'],
    deploy_action: [action, 'What is being done to the deployment'],
    deploy_stack_id: [`${ctx.stack.name}/${ctx.stack.id}`, "The deployment's stack"],
    deploy_resource_name: [ctx.name, "The deployment's name in that stack"],
    deploy_signal_transport: [signal_transport, 'How the outputs are to be sent'],
    ...(await signalInputs(ctx, signal_transport)),
  };
  return [
    ...filled,
    ...Array.from(given, ([name, value]) => ({ name, type: 'String', value })),
    ...Object.entries(ours).map(([name, [value, description]]) => ({ name, description, type: 'String', value })),
  ];
}

/** Puts each input's value where a structured config has `{get_input: NAME}`. */
function withInputs(config: Json, properties: DeploymentProperties, inputs: readonly JsonObject[]): Json {
  const values = new Map(inputs.map(({ name, value }) => [name, value]));
  const fill = (node: Json | undefined): Json => {
    if (Array.isArray(node)) return node.map(fill);
    if (!isJsonObject(node)) return node ?? null;
    const entries = Object.entries(node);
    const [key, name] = entries[0] ?? [];
    if (entries.length !== 1 || key !== properties.input_key || typeof name !== 'string') {
      return Object.fromEntries(entries.map(([each, item]) => [each, fill(item)]));
    }
    if (values.has(name) || properties.input_values_validate !== 'STRICT') return values.get(name) ?? null;
    throw new ResourceFailure(`The Parameter (${name}) was not provided.`);
  };
  return fill(config);
}

/** The config that one server applies for one action: with its inputs' values, and the means to send outputs. */
export async function deriveConfig(
  ctx: ObjectContext,
  properties: DeploymentProperties,
  source: SoftwareConfig | undefined,
  { id, action }: { id: string; action: string },
): Promise<SoftwareConfig> {
  const inputs = await inputsOf(ctx, properties, source?.inputs ?? [], action);
  const isStructured = properties.input_key !== undefined;
  const config = isStructured ? withInputs(source?.config || {}, properties, inputs) : (source?.config ?? '');
  return {
    id,
    name: properties.name || source?.name || ctx.physicalName,
    group: source?.group || UNGROUPED,
    config: config as SoftwareConfig['config'],
    inputs,
    outputs: source?.outputs ?? [],
    options: source?.options ?? {},
    createdAt: ctx.clock.now(),
  };
}
