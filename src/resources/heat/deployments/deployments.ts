import { isDeepStrictEqual } from 'node:util';
import { type Host, NOT_LISTENING } from '../../../provider/host.ts';
import {
  type Attribute,
  defineResource,
  type LeafType,
  type Problem,
  type Siblings,
} from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import { isJsonObject, type JsonObject } from '../../../runtime/json.ts';
import { shownIn } from '../../adopted.ts';
import { idOf } from '../configs/stored-config.ts';
import { closeQueue } from '../guest-access/guest-queue.ts';
import { adoptSlots } from '../guest-access/swift-slot.ts';
import { SIGNAL_TRANSPORTS, transportProblems } from '../guest-access/transports.ts';
import { deploy, OFFERED, REPLACING_INPUTS, ROUND, SIGNALS, withdraw } from './deploy.ts';
import { readOutput, refuseOutputs, takeOutputs } from './deployment-outputs.ts';
import type { DeploymentProperties } from './derived-config.ts';
import { deploymentView } from './feed.ts';

/** The properties that a deployment and a deployment group have in common. */
export const deploymentProperties = {
  config: prop.string({ updatable: true, doc: 'The id of the config to apply.' }),
  input_values: prop.map({ updatable: true, doc: "Values for the config's inputs." }),
  actions: prop.list({
    updatable: true,
    default: ['CREATE', 'UPDATE'],
    constraints: [must.oneOf('CREATE', 'UPDATE', 'DELETE', 'SUSPEND', 'RESUME')],
    doc: 'When the config is applied. A software component names its own actions instead.',
  }),
  name: prop.string({ updatable: true, doc: 'A server applies its deployments in the order of their names.' }),
  signal_transport: prop.string({
    default: 'CFN_SIGNAL',
    constraints: [must.oneOf(...SIGNAL_TRANSPORTS)],
    doc: 'How the server sends its outputs. With NO_SIGNAL nothing is waited for.',
  }),
};

export const structuredProperties = {
  input_key: prop.string({ default: 'get_input', doc: 'A map with just this key stands for the input that it names.' }),
  input_values_validate: prop.string({
    default: 'LAX',
    constraints: [must.oneOf('LAX', 'STRICT')],
    doc: 'Whether an input that does not exist is null (LAX) or an error (STRICT).',
  }),
};

const output = (name: string, doc: string): Attribute<DeploymentProperties, JsonObject> => ({
  type: 'string',
  doc,
  get: ({ ctx, properties }) => readOutput(ctx, properties.config, name),
});

/** Refuses a deployment to a server that will never fetch it, which would otherwise end in a time-out. */
function serverProblems(server: ReturnType<Siblings['peer']>, host: Host | undefined): Problem[] {
  if (server?.type !== 'OS::Nova::Server') return [];
  const { user_data_format: format = 'SOFTWARE_CONFIG', software_config_transport: transport } = server.properties;
  if (format !== 'SOFTWARE_CONFIG') {
    const message =
      "its server's property user_data_format should be set to SOFTWARE_CONFIG since there are software deployments on it";
    return [{ path: ['server'], message }];
  }
  const isCutOff = transport === 'POLL_SERVER_CFN' && host?.guests.listening === false;
  return isCutOff ? [{ path: ['server'], message: `its server has ${transport}, and ${NOT_LISTENING}` }] : [];
}

const lifecycle: Omit<LeafType<DeploymentProperties, JsonObject>, 'kind' | 'type' | 'doc' | 'properties'> = {
  attributes: {
    deploy_stdout: output('deploy_stdout', 'What the config wrote to standard output.'),
    deploy_stderr: output('deploy_stderr', 'What it wrote to standard error.'),
    deploy_status_code: output('deploy_status_code', 'Its exit status.'),
  },
  otherAttribute: (ctx, { config }, name) => readOutput(ctx, config, name),
  relate: ({ server }, { peer, host }) => serverProblems(peer(server), host),
  preflight: (world, { signal_transport }) => transportProblems(world, 'signal_transport', signal_transport),

  create: idOf,
  recover: async (ctx) => [idOf(ctx)],
  ready: (ctx, properties) => deploy(ctx, properties, 'CREATE'),
  assess({ before, after, changed, memo }) {
    const names = changed.has('input_values') ? ((memo[REPLACING_INPUTS] as string[] | undefined) ?? []) : [];
    const name = names.find((each) => !isDeepStrictEqual(before.input_values?.[each], after.input_values?.[each]));
    return name === undefined ? {} : { replace: `the input ${name} changes, and has replace_on_change` };
  },
  update: (ctx, { after }) => deploy(ctx, after, 'UPDATE'),
  suspension: {
    suspend: (ctx, properties) => deploy(ctx, properties, 'SUSPEND'),
    resume: (ctx, properties) => deploy(ctx, properties, 'RESUME'),
  },
  async delete(ctx, properties) {
    await deploy(ctx, properties, 'DELETE');
    await withdraw(ctx, properties);
    await closeQueue(ctx);
  },
  // A deployment has no record until one of its actions has run, and that is not drift.
  async read({ host, id, memo }) {
    const deployment = await host.deployments.get(id);
    if (deployment) return deploymentView(deployment);
    return memo.get(OFFERED) ? undefined : {};
  },
  isDormant: (memo) => memo[OFFERED] === undefined && memo[ROUND] !== undefined,
  imported: ['show'],
  async adopt(ctx, { server: serverId, config: configId = '', input_values: inputValues = {} }, entry) {
    await adoptSlots(ctx);
    const shown = shownIn<JsonObject>(entry, 'show');
    if (!shown?.status) return;
    await ctx.memo.set(OFFERED, true);
    const outcome = {
      action: String(shown.action),
      status: String(shown.status),
      statusReason: String(shown.status_reason),
    };
    const outputValues = isJsonObject(shown.output_values) ? shown.output_values : undefined;
    await ctx.host.deployments.put({
      id: ctx.id,
      serverId,
      configId,
      inputValues,
      outputValues,
      createdAt: ctx.clock.now(),
      ...outcome,
    });
  },

  signals: {
    inAnyState: true,
    refuse: refuseOutputs,
    async receive(ctx, _properties, { payload }) {
      const text = await takeOutputs(ctx, payload);
      await ctx.memo.set(SIGNALS, (ctx.memo.get<number>(SIGNALS) ?? 0) + 1);
      return `Signal: ${text}`;
    },
  },
};

const properties = { server: prop.string({ required: true, doc: 'The id of the server.' }), ...deploymentProperties };

export const softwareDeployment = defineResource<typeof properties, JsonObject>({
  type: 'OS::Heat::SoftwareDeployment',
  doc: "Has a server apply a config, and waits until it has. Each of the config's outputs is an attribute.",
  properties,
  ...lifecycle,
});

export const structuredDeployment: LeafType = {
  ...softwareDeployment,
  type: 'OS::Heat::StructuredDeployment',
  doc: "A software deployment that first puts the inputs' values into a structured config.",
  properties: { ...properties, ...structuredProperties },
};
