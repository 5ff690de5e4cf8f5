import type { DraftFile, TypedValue } from '../../src/api/dashboard/protocol.ts';
import { onSignOut } from '../lib/token.ts';

export type Typed = ReadonlyMap<string, TypedValue>;

/** Everything that the user has entered in the editor. What is absent is as the stack has it now. */
export interface Edits {
  readonly files?: readonly DraftFile[];
  /** The version of the stack's source that `files` were edited from. */
  readonly version?: string;
  readonly typed?: Typed;
  readonly name?: string;
  readonly timeout?: string;
  readonly rollback?: boolean;
}

/** Drafts outlast a stray click and an expired token. They may hold passwords, so they are kept in memory only. */
export const drafts = new Map<string, Edits>();

onSignOut(() => drafts.clear());

addEventListener('beforeunload', (event) => {
  if (drafts.size > 0) event.preventDefault();
});
