import { use, useMemo, useState } from 'react';
import type { CheckedDraft, Diagnostic, Draft, DraftFile, StoredDraft } from '../../src/api/dashboard/protocol.ts';
import { request } from '../lib/api.ts';
import { SessionContext } from '../lib/session.ts';
import { type Load, useLoad } from '../lib/use-load.ts';
import { drafts, type Edits } from './drafts.ts';

const TYPING_MILLISECONDS = 300;
const BLANK: readonly DraftFile[] = [{ name: 'template.yaml', role: 'template', text: '' }];

export interface DraftState {
  readonly draft: Draft;
  readonly edits: Edits;
  readonly isBlank: boolean;
  /** The stack's source has changed since the draft's files were taken from it. */
  readonly isStale: boolean;
  readonly check: Load<CheckedDraft>;
  readonly diagnostics: readonly Diagnostic[];
  edit(changes: Edits): void;
  discard(): void;
  /** Shows errors that only the plan could find, until the draft changes. */
  setPlanErrors(diagnostics: readonly Diagnostic[]): void;
}

/** A draft, checked by the server as it is typed. */
export function useDraft(stored: StoredDraft | undefined): DraftState {
  const stack = stored?.stack.id;
  const key = JSON.stringify([use(SessionContext), stack]);
  const [edits, setEdits] = useState(drafts.get(key) ?? {});
  const [planErrors, setPlanErrors] = useState<{ draft: Draft; diagnostics: readonly Diagnostic[] }>();
  const { files = stored?.files ?? BLANK, version = stored?.version, typed } = edits;
  const draft = useMemo(
    () => ({ stack, files, version, parameters: Object.fromEntries(typed ?? []) }),
    [stack, files, version, typed],
  );
  const isBlank = !files.some(({ role, text }) => role === 'template' && text.trim());

  const check: Load<CheckedDraft> = useLoad(
    draft,
    async (signal): Promise<CheckedDraft> => {
      if (isBlank) return { diagnostics: [] };
      const checked = await request<CheckedDraft>('check', { body: draft, signal });
      // The form stays while a half-typed line makes the template unreadable.
      return { ...checked, form: checked.form ?? check.value?.form };
    },
    TYPING_MILLISECONDS,
  );

  return {
    draft,
    edits,
    isBlank,
    isStale: !check.busy && (check.value?.version ?? version) !== version,
    check,
    diagnostics: (planErrors?.draft === draft ? planErrors : check.value)?.diagnostics ?? [],
    edit(changes) {
      // Read from the map, because adding files ends later than the render that began it.
      const next = { ...drafts.get(key), ...(changes.files && { version }), ...changes };
      drafts.set(key, next);
      setEdits(next);
    },
    discard: () => drafts.delete(key),
    setPlanErrors: (diagnostics) => setPlanErrors({ draft, diagnostics }),
  };
}
