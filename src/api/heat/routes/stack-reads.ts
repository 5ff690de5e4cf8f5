import { Exact } from '../../../provider/resource-type.ts';
import { ApiError } from '../../http/api-error.ts';
import { flag, withDefault } from '../../http/fields.ts';
import { type Route, route } from '../../http/route.ts';
import { listOf, OBJECT, shape } from '../../http/shapes.ts';
import { formatOutput, formatStack, OUTPUT, STACK } from '../stack-format.ts';
import { anyStack, liveStack, readStackInPath, STACK_PATH } from './stack-path.ts';

export const stackReadRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: STACK_PATH,
    rule: 'stacks:show',
    summary: 'Show a stack',
    query: { resolve_outputs: withDefault(flag('Include the outputs.'), true) },
    reply: shape({ stack: STACK }),
    async handle(call) {
      const stack = await readStackInPath(call, (id) => call.stacks.show(id, { outputs: call.query.resolve_outputs }));
      const { region } = await call.principal.caller.cloud.identity();
      return { stack: formatStack(call.links, stack, region) };
    },
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/template`,
    rule: 'stacks:template',
    summary: "Get a stack's template",
    reply: OBJECT,
    handle: async (call) => new Exact(await call.stacks.template((await anyStack(call)).id)),
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/environment`,
    rule: 'stacks:environment',
    summary: "Get a stack's merged environment",
    reply: OBJECT,
    handle: async (call) => new Exact(await call.stacks.environment((await anyStack(call)).id)),
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/files`,
    rule: 'stacks:files',
    summary: "Get a stack's files",
    reply: OBJECT,
    handle: async (call) => Object.fromEntries((await call.stacks.source((await anyStack(call)).root_stack_id)).files),
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/outputs`,
    rule: 'stacks:list_outputs',
    summary: "List a stack's outputs, without their values",
    reply: shape({ outputs: listOf(OUTPUT) }),
    async handle(call) {
      const outputs = await call.stacks.outputs((await liveStack(call)).id);
      return { outputs: outputs.map(({ output_key, description }) => ({ output_key, description })) };
    },
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/outputs/:output_key`,
    rule: 'stacks:show_output',
    summary: 'Show one output',
    reply: shape({ output: OUTPUT }),
    async handle(call) {
      const key = call.params.output_key;
      const outputs = await call.stacks.outputs((await liveStack(call)).id);
      const output = outputs.find(({ output_key }) => output_key === key);
      if (!output) throw new ApiError(404, 'NotFound', `Specified output key ${key} not found.`);
      return { output: formatOutput(output) };
    },
  }),
];
