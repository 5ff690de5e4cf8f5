import { heatStatusOf, type Instance } from '../../engine/index.ts';
import { type Environment, environmentToValue } from '../../template/environment/environment.ts';
import type { StackSource } from '../../template/model/model.ts';
import { fromPlain, maskSecrets } from '../../template/value/plain.ts';
import { list, type MapValue, map, NULL, string, type Value } from '../../template/value/value.ts';
import { Refusal } from '../errors.ts';
import { bindingOf, type Opened, type Session } from '../session.ts';

// What a stack was made from, and all that is needed to take it over elsewhere.

export async function source(session: Session, stack: string): Promise<StackSource> {
  const root = await session.rootOf(await session.get(stack));
  const parsedSource = await session.services.sources.get(root.definitionId);
  if (!parsedSource) throw new Refusal('not-found', `The stack ${root.name} has no stored template.`);
  return parsedSource.source;
}

export async function template(session: Session, stack: string): Promise<Value> {
  const opened = await session.openTemplate(await session.get(stack));
  // A generated template has values written into it, secrets among them.
  return maskSecrets(bindingOf(opened)?.stack.template.document ?? map());
}

const environmentValue = (environment: Environment | undefined): MapValue =>
  environment ? environmentToValue(environment) : map();

export async function environment(session: Session, stack: string): Promise<Value> {
  return maskSecrets(environmentValue(bindingOf(await session.openTemplate(await session.get(stack)))?.environment));
}

/** Files under their keys, and also under the names that templates write for them, which is how Heat finds them. */
function filesOf({ run }: Opened): MapValue {
  const { files, links } = run.parsedSource?.source ?? {};
  const written = [...(links?.values() ?? [])].flatMap((names) => [...names]);
  const texts = [...written.map(([name, key]) => [name, files?.get(key)] as const), ...(files ?? [])];
  return map(texts.flatMap(([name, text]) => (text === undefined ? [] : [[name, string(text)] as const])));
}

function resourceEntry({ run }: Opened, instance: Instance, withPrivate: boolean): MapValue {
  const { name, type, physicalId, metadata, memo } = instance;
  const { action, status } = heatStatusOf(instance);
  const child = run.tree.childOf(instance);
  const own = fromPlain({
    name,
    type,
    action,
    status,
    resource_id: physicalId ?? null,
    resource_data: withPrivate ? memo : {},
  });
  return map([
    ...(child ? exported({ run, node: child }, withPrivate).entries : []),
    ...(own as MapValue).entries,
    ['metadata', metadata.kind === 'null' ? map() : metadata],
  ]);
}

/** In the shape of Heat's abandon data. */
export function exported(opened: Opened, withPrivate: boolean): MapValue {
  const { node } = opened;
  const { name, id, action, status, projectId, tags } = node.state;
  const binding = bindingOf(opened);
  const instances = node.instances().filter(({ current }) => current);
  const data = map([
    ...Object.entries({ name, id, action, status, project_id: projectId }).map(
      ([key, text]) => [key, string(text)] as const,
    ),
    ['stack_user_project_id', NULL],
    ['tags', list(tags.map(string))],
    ['template', binding?.stack.template.document ?? map()],
    ['environment', environmentValue(binding?.environment)],
    ['files', node.parent ? map() : filesOf(opened)],
    ['resources', map(instances.map((instance) => [instance.name, resourceEntry(opened, instance, withPrivate)]))],
  ]);
  return withPrivate ? data : (maskSecrets(data) as MapValue);
}
