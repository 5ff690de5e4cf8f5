import type { DetailQuery, Proposal, Stacks, StartedView, WatchOptions } from '../../app/stacks.ts';
import type { EventView, ResourceDetail } from '../../app/views.ts';
import type { Failure } from './failures.ts';

// How the command line calls `Stacks` on a server. Each method has a route below this path, with the field `args`: its
// arguments as the text of a JSON list. `methods.ts` lists them, and `encoding.ts` says how values are written.
export const BASE_PATH = '/brazier/v1';

/** The body of every answer with status 200. Other statuses have the error body of Heat's API. */
export type Outcome =
  { readonly ok: true; readonly result: unknown } | { readonly ok: false; readonly failure: Failure };

/** A proposal as data. The client keeps the saved plan until it is approved, so any server can take the approval. */
export type SentProposal = Omit<Proposal, 'apply' | 'save'> & { readonly saved: string };

export interface EventBatch {
  readonly events: readonly EventView[];
  /** True once the operation has ended and all its events have been given. */
  readonly isOver: boolean;
}

/** `Stacks`, with the methods that wait without limit or take a function replaced by ones that fit a request. */
export interface ServedStacks extends Omit<Stacks, 'wait' | 'watch' | 'details' | 'source'> {
  apply(stack: string, saved: string, options?: Parameters<Proposal['apply']>[0]): Promise<StartedView>;
  /** The first batch that `watch` yields. It is empty if there was none for some seconds. */
  nextEvents(stack: string, options?: WatchOptions): Promise<EventBatch>;
  /** Each of `paths` is a resource's path, joined with slashes. */
  details(stack: string, paths: readonly string[], query: Omit<DetailQuery, 'select'>): Promise<ResourceDetail[]>;
}

export type MethodName = keyof ServedStacks;
