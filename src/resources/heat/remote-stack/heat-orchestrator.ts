import type { Cloud } from '../../../openstack/cloud.ts';
import { ignoreNotFound } from '../../../openstack/errors.ts';
import type { OtherStack, StackOrchestrator, StackRequest } from '../../../provider/other-stacks.ts';
import type { Json, JsonObject } from '../../../runtime/json.ts';
import { fromPlain, toPlain } from '../../../template/value/plain.ts';

interface ShownStack extends OtherStack {
  readonly outputs?: readonly {
    readonly output_key: string;
    readonly output_value: Json;
    readonly output_error?: string;
  }[];
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

const pathOf = ({ stack_name, id }: OtherStack): string => `/stacks/${encodeURIComponent(stack_name)}/${id}`;

const bodyOf = ({ files, environment, template, parameters, timeoutMinutes }: StackRequest): JsonObject => ({
  files,
  environment,
  template,
  parameters: toPlain(parameters),
  timeout_mins: timeoutMinutes,
  disable_rollback: true,
});

/** The orchestration service in a cloud's catalog. */
export function heatOrchestrator(cloud: Cloud): StackOrchestrator {
  const heat = cloud.service('heat');
  const show = async (stack: OtherStack): Promise<ShownStack> =>
    (await heat.get<{ stack: ShownStack }>(pathOf(stack))).stack;
  return {
    // A listing is used because showing a stack needs both its name and its id, and resolves all its outputs.
    async find(idOrName) {
      const query = { [UUID.test(idOrName) ? 'id' : 'name']: idOrName, show_hidden: true };
      const { stacks } = await heat.get<{ stacks: OtherStack[] }>('/stacks', { query });
      return stacks.find(
        ({ id, stack_name, stack_status }) => [id, stack_name].includes(idOrName) && stack_status !== 'DELETE_COMPLETE',
      );
    },
    show: (stack) => ignoreNotFound(show(stack)),
    async outputs(stack) {
      const { outputs = [] } = await show(stack);
      return new Map(
        outputs.map((each) => [each.output_key, { value: fromPlain(each.output_value), error: each.output_error }]),
      );
    },
    validate: ({ files, environment, template }) => heat.post('/validate', { files, environment, template }),

    async create(stack_name, request) {
      return (await heat.post<{ stack: OtherStack }>('/stacks', { stack_name, ...bodyOf(request) })).stack.id;
    },
    update: async (stack, request) => void (await heat.put(pathOf(stack), bodyOf(request))),
    perform: async (stack, verb) => void (await heat.post(`${pathOf(stack)}/actions`, { [verb]: null })),
    delete: async (stack) => void (await heat.delete(pathOf(stack))),
  };
}
