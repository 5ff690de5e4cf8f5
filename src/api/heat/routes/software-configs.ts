import { deploymentsOf } from '../../../app/guests/deployments.ts';
import type { SoftwareConfig } from '../../../provider/host.ts';
import { deploymentInterface, storedInput, UNGROUPED } from '../../../resources/heat/configs/stored-config.ts';
import { isoTime } from '../../../runtime/clock.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { orThrow } from '../../../template/diagnostics/diagnostic.ts';
import { checkProperties } from '../../../template/schema/properties.ts';
import { toPlain } from '../../../template/value/plain.ts';
import { type MapValue, map } from '../../../template/value/value.ts';
import { enforce } from '../../auth/policy.ts';
import { ApiError, badRequest, limitExceeded } from '../../http/api-error.ts';
import { field, flag, mapping, text, withDefault } from '../../http/fields.ts';
import { type Call, type Route, route } from '../../http/route.ts';
import { ANY, listOf, OBJECT, shape, TEXT, TIME } from '../../http/shapes.ts';
import { PAGING } from './stack-list.ts';

const SUMMARY = { id: TEXT, name: TEXT, group: TEXT, creation_time: TIME };
const CONFIG = shape({
  software_config: shape({ ...SUMMARY, config: ANY, inputs: listOf(OBJECT), outputs: listOf(OBJECT), options: OBJECT }),
});

const summaryOf = ({ id, name, group, createdAt }: SoftwareConfig): JsonObject => ({
  id,
  name,
  group,
  creation_time: isoTime(createdAt),
});

const detailOf = (found: SoftwareConfig): JsonObject => {
  const { config, inputs, outputs, options } = found;
  return { software_config: { ...summaryOf(found), config, inputs, outputs, options } };
};

const declarations = (description: string) =>
  field({ type: 'array', items: OBJECT, description }, (value, name): readonly MapValue[] => {
    if (value.kind === 'list' && value.items.every((item) => item.kind === 'map')) return value.items;
    throw badRequest(`"${name}" must be a list of objects.`);
  });

/** Checked as a template's are. An input may also bring its value, as those derived for a deployment do. */
function checked({ services }: Call, kind: 'inputs' | 'outputs', given: readonly MapValue[] = []): JsonObject[] {
  const schemas = deploymentInterface[kind].items?.fields ?? {};
  return given.map(({ entries }) => {
    const declared = map([...entries].filter(([key]) => kind === 'outputs' || key !== 'value'));
    const context = { typeName: `a software config's ${kind}`, limits: services.limits };
    const plain = toPlain(orThrow(checkProperties(schemas, declared, context))) as JsonObject;
    const value = entries.get('value');
    return kind === 'inputs' ? { ...storedInput(plain), ...(value && { value: toPlain(value) }) } : plain;
  });
}

async function configOf({ services, principal }: Call, id: string): Promise<SoftwareConfig> {
  const found = await services.brazier.configs(principal.projectId).get(id);
  if (!found) throw new ApiError(404, 'NotFound', `Software config with id ${id} not found`);
  return found;
}

export const softwareConfigRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/software_configs',
    rule: 'software_configs:index',
    heavy: true,
    summary: 'List software configs',
    query: { ...PAGING, global_tenant: flag("Every project's; for administrators.") },
    reply: shape({ software_configs: listOf(shape({ ...SUMMARY, 'project?': TEXT })) }),
    async handle({ services, principal, query: { limit, marker, global_tenant } }) {
      if (global_tenant) enforce(principal, 'software_configs:global_index');
      const allProjects = global_tenant;
      const configs = await services.brazier.configs(principal.projectId).list({ limit, marker, allProjects });
      return {
        software_configs: configs.map((each) => ({
          ...summaryOf(each),
          project: allProjects ? each.projectId : undefined,
        })),
      };
    },
  }),
  route({
    method: 'POST',
    path: '/software_configs',
    rule: 'software_configs:create',
    summary: 'Create a software config',
    heavy: true,
    body: {
      name: withDefault(text('Its name.', 255), ''),
      group: withDefault(text('Which hook on the server applies it.', 255), UNGROUPED),
      config: field({ anyOf: [TEXT, OBJECT], description: 'A script, or structured data.' }, (value) => {
        if (value.kind === 'string' || value.kind === 'map') return toPlain(value) as SoftwareConfig['config'];
        throw badRequest('"config" must be a string or an object.');
      }),
      inputs: declarations('The values that a deployment passes in.'),
      outputs: declarations('The values that the server reports back.'),
      options: mapping('Settings for the tool that applies it.'),
    },
    reply: CONFIG,
    async handle(call) {
      const { services, principal, body } = call;
      const configs = services.brazier.configs(principal.projectId);
      const most = services.settings.max_software_configs_per_project;
      if (most > 0 && (await configs.count()) >= most)
        throw limitExceeded(`You have reached the maximum software configs per tenant, ${most}.`);
      const config = {
        id: services.random.uuid(),
        name: body.name,
        group: body.group,
        config: body.config ?? '',
        inputs: checked(call, 'inputs', body.inputs),
        outputs: checked(call, 'outputs', body.outputs),
        options: toPlain(body.options ?? map()) as JsonObject,
        createdAt: services.clock.now(),
      };
      await configs.put(config);
      return detailOf(config);
    },
  }),
  route({
    method: 'GET',
    path: '/software_configs/:config_id',
    rule: 'software_configs:show',
    summary: 'Show a software config',
    reply: CONFIG,
    handle: async (call) => detailOf(await configOf(call, call.params.config_id)),
  }),
  route({
    method: 'DELETE',
    path: '/software_configs/:config_id',
    rule: 'software_configs:delete',
    summary: 'Delete a software config',
    status: 204,
    async handle(call) {
      const { id } = await configOf(call, call.params.config_id);
      const deployments = await deploymentsOf(call.services.store, call.principal.projectId).list();
      if (deployments.some(({ configId }) => configId === id)) {
        const message = `Software config with id ${id} can not be deleted as it is referenced.`;
        throw new ApiError(400, 'InvalidRestrictedAction', message);
      }
      await call.services.brazier.configs(call.principal.projectId).delete(id);
    },
  }),
];
