/**
 * Hands root stacks out among the processes that share a state. An offer only says "look at this stack": what is to be
 * done is in the state, and leases keep two workers from doing it. So an offer may be lost or doubled without harm.
 */
export interface Dispatcher {
  offer(rootId: string): Promise<void>;
  /** Takes this process's share of the offers from now on. */
  serve(take: (rootId: string) => void): Promise<void>;
  close(): Promise<void>;
}
