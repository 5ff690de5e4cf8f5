import type { StackState, Verb } from '../../engine/index.ts';
import { approvalOf, obstacleTo, offerIsOpen, recheckGone } from '../../engine/index.ts';
import { refuseFor } from '../errors.ts';
import type { Session } from '../session.ts';
import type { Decided } from './proposal.ts';

/** Reads a stack's tree for planning, and takes the approval before anything in that copy is changed. */
export async function openForPlan(
  session: Session,
  state: StackState,
  verb: Verb | undefined,
): Promise<Pick<Decided, 'opened' | 'approval'>> {
  const opened = await session.open(state);
  const { tree } = opened.run;
  const approval = approvalOf(tree);
  if (verb) refuseFor(obstacleTo(verb, tree.root.state, opened.node.state) ?? offerIsOpen(tree.root.state));
  // What a running operation retains does not bind the one that follows it.
  tree.retain([]);
  await recheckGone(opened.run);
  return { opened, approval };
}
