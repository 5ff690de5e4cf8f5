import type { Cloud } from '../openstack/cloud.ts';
import type { JsonObject } from '../runtime/json.ts';

/** On whose behalf stacks are read and changed. */
export interface Caller {
  readonly cloud: Cloud;
  /**
   * The credential source to store with a root stack, given the one it has. The engine does not look inside: it hands it
   * to `BrazierOptions.connect` whenever it works on that stack.
   */
  credential(stored: JsonObject | undefined, rootId: string): Promise<JsonObject>;
  /** An administrator, who reaches other projects' stacks by id and may list them. */
  readonly allProjects?: boolean;
  /** The most root stacks that the caller's project may have. Default: no limit. */
  readonly maxStacks?: number;
  /** The root stacks through whose resources this caller came, outermost first. It is how a cycle is noticed. */
  readonly askedBy?: readonly string[];
}
