import type { Stacks } from '../app/stacks.ts';

/** Follows a path such as `workers/0/server` to the nested stack that has the resource. */
export async function findResource(
  stacks: Stacks,
  name: string,
  path: string,
): Promise<[stack: string, resource: string]> {
  const nestedDepth = path.split('/').length - 1;
  const members = nestedDepth > 0 ? await stacks.resources(name, { nestedDepth }) : [];
  const found = members.find((member) => member.path.join('/') === path);
  // An unknown path is passed on, so that the application layer gives the usual error for it.
  return found ? [found.stack_id, found.resource_name] : [name, path];
}
