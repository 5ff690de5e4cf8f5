import type { StackState, WorkerPool } from '../../engine/index.ts';
import type { OtherStacks } from '../../provider/other-stacks.ts';
import type { ProcessServices } from '../services.ts';
import { Session } from '../session.ts';
import { BrazierOrchestrator } from './brazier-orchestrator.ts';
import { isParentCredential, type ParentCredential } from './parent-credential.ts';

/** The other stacks as the resources of one root stack reach them. `askedBy` is as in `Caller`. */
export function otherStacksOf(
  services: ProcessServices,
  pool: WorkerPool,
  root: StackState,
  askedBy: readonly string[],
): OtherStacks {
  return {
    reach: (own, destination) => services.destinations.reach(own, destination),
    async brazierAt(cloud, destination, user) {
      // The Keystone that a tenant's secret names can claim any project id, and some records are kept by that id alone.
      if (services.tenancy && (await cloud.identity()).authUrl !== root.cloud) return undefined;
      const depth = (isParentCredential(root.credential) ? root.credential.depth : 0) + 1;
      const credential: ParentCredential = { kind: 'parent-stack', rootId: root.id, depth, destination };
      const policy = await services.tenancy?.policyFor(cloud);
      const session = new Session(services, pool, {
        cloud,
        credential: async () => credential,
        maxStacks: policy?.maxStacks,
        askedBy: [...askedBy, root.id],
      });
      return new BrazierOrchestrator(session, { root, depth, policy, user });
    },
  };
}
