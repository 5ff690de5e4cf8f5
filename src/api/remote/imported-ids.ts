import { Refusal } from '../../app/errors.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import type { Call } from '../http/route.ts';

function stackIdsIn({ id, resources }: JsonObject): string[] {
  const members = isJsonObject(resources) ? Object.values(resources).filter(isJsonObject) : [];
  return [...(id === undefined ? [] : [String(id)]), ...members.flatMap(stackIdsIn)];
}

/**
 * An imported stack keeps the ids that it and its nested stacks have in Heat. A tenant who could choose ids could
 * overwrite another's records, so each must be unused here, and one that Heat shows in the tenant's own project.
 */
export async function checkImportedIds({ principal, services }: Call, adoption: JsonObject): Promise<void> {
  // If the root's id has been used already, the adoption keeps no ids.
  if (principal.accessLevel === 'admin' || (await services.store.getStack(String(adoption.id)))) return;
  const { cloud } = principal.caller;
  const isInHeat = async (id: string): Promise<boolean> => {
    if (!(await cloud.has('heat'))) return false;
    const query = { id, show_nested: true };
    const { stacks } = await cloud.service('heat').get<{ stacks: { id: string }[] }>('/stacks', { query });
    return stacks.some((stack) => stack.id === id);
  };
  for (const id of stackIdsIn(adoption)) {
    if ((await isInHeat(id)) && !(await services.store.getStack(id))) continue;
    throw new Refusal(
      'not-supported',
      `An import keeps the stack's ids, and the server cannot confirm that ${id} is yours: the Heat in its catalog ` +
        'does not show it, or it is in use here. Have an administrator import the stack, or use "abandon" and "adopt".',
    );
  }
}
