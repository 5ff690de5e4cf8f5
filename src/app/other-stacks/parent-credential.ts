import type { Destination } from '../../provider/other-stacks.ts';
import type { JsonObject } from '../../runtime/json.ts';

/**
 * The credential source of a stack that an `OS::Heat::Stack` resource runs. It holds no credential: it names the root
 * stack whose current one is used, so it stays valid when that is replaced, and needs no release.
 */
export type ParentCredential = {
  readonly kind: 'parent-stack';
  readonly rootId: string;
  /** How many stacks run one another above this one. */
  readonly depth: number;
  readonly destination: Destination;
};

export const isParentCredential = (credential: JsonObject | undefined): credential is ParentCredential =>
  credential?.kind === 'parent-stack';
