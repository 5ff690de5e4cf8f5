import { deploymentsOf } from '../../../app/guests/deployments.ts';
import type { Deployment, Host } from '../../../provider/host.ts';
import { deployedConfigs, deploymentView, publish } from '../../../resources/heat/deployments/feed.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { toPlain } from '../../../template/value/plain.ts';
import type { MapValue } from '../../../template/value/value.ts';
import { ApiError, limitExceeded } from '../../http/api-error.ts';
import { mapping, required, text } from '../../http/fields.ts';
import { type Call, type Route, route } from '../../http/route.ts';
import { listOf, OBJECT, orNull, shape, TEXT, TIME } from '../../http/shapes.ts';

const DEPLOYMENT = shape({
  id: TEXT,
  server_id: TEXT,
  config_id: TEXT,
  action: TEXT,
  status: TEXT,
  status_reason: TEXT,
  input_values: OBJECT,
  output_values: orNull(OBJECT),
  creation_time: TIME,
  'updated_time?': TIME,
});
const ONE = shape({ software_deployment: DEPLOYMENT });
const PATH = '/software_deployments/:deployment_id';

const FIELDS = {
  config_id: text('The config that the server is to apply.', 255),
  input_values: mapping('The values that it was given.'),
  action: text('`CREATE`, `UPDATE` and so on.', 255),
  status: text('`IN_PROGRESS`, `COMPLETE` or `FAILED`.', 255),
  status_reason: text('Why.', 65_535),
};

const recordsOf = ({ services, principal: { projectId } }: Call): Pick<Host, 'configs' | 'deployments'> => ({
  configs: services.brazier.configs(projectId),
  deployments: deploymentsOf(services.store, projectId),
});

const plain = (values: MapValue | undefined): JsonObject | undefined => values && (toPlain(values) as JsonObject);

async function deploymentOf(call: Call, id: string): Promise<Deployment> {
  const found = await recordsOf(call).deployments.get(id);
  if (!found) throw new ApiError(404, 'NotFound', `Deployment with id ${id} not found`);
  return found;
}

const announce = (call: Call, { serverId }: Deployment): Promise<void> =>
  publish(call.principal.caller.cloud, recordsOf(call), serverId, call.services.guests.stackDomain);

async function save(call: Call, deployment: Deployment, earlier?: Deployment): Promise<JsonObject> {
  const { configs, deployments } = recordsOf(call);
  const isNew = deployment.configId !== earlier?.configId;
  if (isNew && !(await configs.get(deployment.configId))) {
    throw new ApiError(404, 'NotFound', `Software config with id ${deployment.configId} not found`);
  }
  await deployments.put(deployment);
  if (isNew) await announce(call, deployment);
  return { software_deployment: deploymentView(deployment) };
}

export const deploymentRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/software_deployments',
    rule: 'software_deployments:index',
    heavy: true,
    summary: 'List software deployments',
    query: { server_id: text("Only this server's.") },
    reply: shape({ software_deployments: listOf(DEPLOYMENT) }),
    handle: async (call) => ({
      software_deployments: (await recordsOf(call).deployments.list(call.query.server_id)).map(deploymentView),
    }),
  }),
  route({
    method: 'GET',
    path: '/software_deployments/metadata/:server_id',
    rule: 'software_deployments:metadata',
    summary: 'List the configs that are deployed to a server',
    reply: shape({ metadata: listOf(OBJECT) }),
    handle: async (call) => ({ metadata: await deployedConfigs(recordsOf(call), call.params.server_id) }),
  }),
  route({
    method: 'POST',
    path: '/software_deployments',
    rule: 'software_deployments:create',
    summary: 'Deploy a config to a server',
    body: { ...FIELDS, config_id: required(FIELDS.config_id), server_id: required(text('The server.', 255)) },
    reply: ONE,
    async handle(call) {
      const { services, body } = call;
      const most = services.settings.max_software_configs_per_project;
      if (most > 0 && (await recordsOf(call).deployments.count()) >= most)
        throw limitExceeded(`You have reached the maximum software deployments per tenant, ${most}.`);
      return save(call, {
        id: services.random.uuid(),
        serverId: body.server_id,
        configId: body.config_id,
        action: body.action ?? 'INIT',
        status: body.status ?? 'COMPLETE',
        statusReason: body.status_reason ?? '',
        inputValues: plain(body.input_values) ?? {},
        createdAt: services.clock.now(),
      });
    },
  }),
  route({
    method: 'GET',
    path: PATH,
    rule: 'software_deployments:show',
    summary: 'Show a software deployment',
    reply: ONE,
    handle: async (call) => ({
      software_deployment: deploymentView(await deploymentOf(call, call.params.deployment_id)),
    }),
  }),
  route({
    method: 'PUT',
    path: PATH,
    rule: 'software_deployments:update',
    summary: 'Change a software deployment',
    body: { ...FIELDS, output_values: mapping('The values that the server reported.') },
    reply: ONE,
    async handle(call) {
      const { body } = call;
      const earlier = await deploymentOf(call, call.params.deployment_id);
      const changed = {
        configId: body.config_id || earlier.configId,
        inputValues: plain(body.input_values) ?? earlier.inputValues,
        outputValues: plain(body.output_values) ?? earlier.outputValues,
        action: body.action || earlier.action,
        status: body.status || earlier.status,
        statusReason: body.status_reason || earlier.statusReason,
      };
      return save(call, { ...earlier, ...changed, updatedAt: call.services.clock.now() }, earlier);
    },
  }),
  route({
    method: 'DELETE',
    path: PATH,
    rule: 'software_deployments:delete',
    summary: 'Delete a software deployment',
    status: 204,
    async handle(call) {
      const deployment = await deploymentOf(call, call.params.deployment_id);
      await recordsOf(call).deployments.delete(deployment.id);
      await announce(call, deployment);
    },
  }),
];
