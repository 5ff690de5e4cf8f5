import type { Clock } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Changes, Store } from '../../store/contracts/store.ts';
import type { ParsedSource } from '../source/parsed-source.ts';
import type { StackState } from '../state/stack-state.ts';
import type { StackServices } from '../step/stack-reader.ts';

/** What workers need from the process that they run in. */
export interface EngineServices {
  readonly store: Store;
  readonly clock: Clock;
  /** The services for one root stack. Their cloud signs in with the root's stored credential when it is first used. */
  forWorker(root: StackState): Promise<StackServices>;
  parsedSource(definitionId: string): Promise<ParsedSource | undefined>;

  committed(root: StackState, changes: Changes): void;
  /** Ends a credential that no stack needs any more. */
  release(credential: JsonObject | undefined, rootId: string): Promise<void>;
  failed(error: unknown, rootId: string | undefined): void;
}
