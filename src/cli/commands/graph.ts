import { orThrow } from '../../template/diagnostics/diagnostic.ts';
import type { Context } from '../context.ts';
import { UsageError } from '../exit.ts';
import { type GraphNode, renderGraph } from '../render/graph.ts';
import type { InputOptions } from '../source.ts';
import { checkTemplate } from './validate.ts';

interface GraphOptions extends InputOptions {
  readonly template?: string;
  readonly format: 'mermaid' | 'dot' | 'json';
}

async function nodesOf(context: Context, name: string | undefined, options: GraphOptions): Promise<GraphNode[]> {
  const { template, environment, parameter, parameterFile, parameterEnv } = options;
  if (name === undefined && template !== undefined) {
    const changes = orThrow(await checkTemplate(context, template, options));
    return changes.map(({ path, type, dependsOn }) => ({ path, type, depends_on: dependsOn }));
  }
  if (name === undefined || (template ?? environment ?? parameter ?? parameterFile ?? parameterEnv) !== undefined) {
    throw new UsageError('Name either a stack, or a template and its inputs with -t FILE.');
  }
  const resources = await (await context.stacks()).resources(name, {
    nestedDepth: context.settings.limits.nestingDepth,
  });
  return resources.map(({ path, resource_type: type, depends_on, resource_status: status }) => ({
    path,
    type,
    depends_on,
    status,
  }));
}

export async function graph(context: Context, name: string | undefined, options: GraphOptions): Promise<void> {
  const nodes = await nodesOf(context, name, options);
  if (options.format === 'json') await context.printJson(nodes);
  else context.print(renderGraph(nodes, options.format));
}
