import { isAtOrBelow, type ResourcePath } from './path.ts';

// The records of moves, within a root stack and between two of them.

export interface Move {
  readonly from: ResourcePath;
  readonly to: ResourcePath;
}

/** Moves that happen at the same time, so two resources can exchange their names. */
export type MoveBatch = readonly Move[];

/** Where the resource at this path is after the moves. The innermost move that covers it counts. */
export function pathAfter(path: ResourcePath, batch: MoveBatch): ResourcePath {
  const [move] = batch.filter(({ from }) => isAtOrBelow(path, from)).sort((a, b) => b.from.length - a.from.length);
  return move ? [...move.to, ...path.slice(move.from.length)] : path;
}

export const reversed = (batch: MoveBatch): MoveBatch => batch.map(({ from, to }) => ({ from: to, to: from }));

/** What a root stack remembers of a move, so that going back to an earlier revision can reverse it. */
export interface MoveLogEntry {
  readonly revision: number;
  readonly moves: MoveBatch;
  /** Set for a move between stacks, which cannot be reversed: the name of the other stack. */
  readonly otherStack?: string;
  /** It reverses an earlier entry. */
  readonly isReversal?: boolean;
}

/** Resources that an operation takes from another root stack. */
export interface Transfer {
  readonly id: string;
  /** The other stack, as the plan saw it. */
  readonly from: { readonly id: string; readonly name: string; readonly revision: number };
  readonly moves: MoveBatch;
}

/** Resources that a root stack has offered to another's operation. It changes nothing until that is settled. */
export interface Offer {
  /** The id of the transfer. */
  readonly id: string;
  readonly to: { readonly id: string; readonly name: string };
  readonly operationId: string;
  readonly moves: MoveBatch;
  readonly user?: string;
}

/** A resource that the stack's stored template still has, but that was forgotten or moved to another stack. */
export interface Departure {
  readonly path: ResourcePath;
  /** Where it went, as `STACK:PATH`. */
  readonly to?: string;
}

/** Where a resource is, as its guests and the URLs that they hold name it. */
export interface ResourceAddress {
  readonly stackId: string;
  readonly stackName: string;
  readonly name: string;
}
