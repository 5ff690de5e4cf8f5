import type { ChildView } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import type { ResourceType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import { map, NULL, string, type Value } from '../../template/value/value.ts';
import type { LiveReads } from '../step/read-cache.ts';
import { evaluate, type Resources } from './expression.ts';
import { MembersReader } from './members-reader.ts';

export const SHOW = 'show';

export function childView(
  stack: { readonly id: string; readonly name: string; readonly projectId: string },
  resourceName: string,
  resources: Resources,
  memo: JsonObject,
  counter: LiveReads = { liveReads: 0 },
): ChildView {
  const bound = resources.bound();
  const readers = new WeakMap<readonly string[], MembersReader>();
  return {
    id: stack.id,
    name: stack.name,
    projectId: stack.projectId,
    memo,
    members: [...bound.resources.keys()],
    outputNames: [...bound.outputs.keys()],
    isFailed: (member) => resources.isFailed(member),
    reference: (member) => resources.reference(member),
    attribute: async (member, path) => resources.attribute(member, path),
    attributeOfEach(members, path) {
      const reader = readers.get(members) ?? new MembersReader(resources, members, counter);
      readers.set(members, reader);
      return reader.read(path);
    },
    async output(name) {
      try {
        return await evaluate(resources, bound.outputs.get(name)?.value ?? NULL);
      } catch (error) {
        if (!(error instanceof TemplateError || error instanceof ResourceFailure)) throw error;
        throw new ResourceFailure(`Error in ${resourceName} output ${name}: ${error.message}`);
      }
    },
  };
}

/** What `get_attr` gives when it names only the resource. */
export async function allAttributes(
  names: readonly string[],
  read: (path: readonly Value[]) => Value | Promise<Value>,
): Promise<Value> {
  return map(await Promise.all(names.map(async (name) => [name, await read([string(name)])] as const)));
}

/** Whether the type certainly has no attribute of this name. */
export function lacksAttribute(type: ResourceType, name: string): boolean {
  if (name === SHOW || type.acceptsAnything || Object.hasOwn(type.attributes, name)) return false;
  return type.kind === 'leaf' ? !type.otherAttribute : !type.openAttributes;
}

export const noSuchAttribute = (resource: string, name: string): string =>
  `The Referenced Attribute (${resource} ${name}) is incorrect.`;
