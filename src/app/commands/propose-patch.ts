import type { Limits } from '../../template/limits.ts';
import { patchSource } from '../source-loader/patch-source.ts';
import type { Stacks } from '../stacks.ts';

/** Builds `proposePatch` on these two methods, so that whatever a server adds to them applies to it too. */
export function patchProposer(stacks: Pick<Stacks, 'source' | 'propose'>, limits: Limits): Stacks['proposePatch'] {
  return async (stack, given, options) =>
    stacks.propose(stack, patchSource(await stacks.source(stack), given, { limits }), options);
}
