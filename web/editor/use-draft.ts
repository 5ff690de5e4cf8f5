import { use, useEffect, useMemo, useState } from 'react';
import type { CheckedDraft, Diagnostic, Draft, DraftFile, Form } from '../../src/api/dashboard/protocol.ts';
import { request } from '../lib/api.ts';
import { SessionContext } from '../lib/session.ts';
import { type Load, useLoad } from '../lib/use-load.ts';
import type { Typed } from './parameter-form.tsx';

const TYPING_MILLISECONDS = 300;

/** Drafts outlast a stray click and an expired sign-in. They may hold passwords, so they are in memory only. */
const unsent = new Map<string, { files: readonly DraftFile[]; typed: Typed }>();

addEventListener('beforeunload', (event) => {
  if (unsent.size > 0) event.preventDefault();
});

export interface DraftState {
  readonly draft: Draft;
  readonly typed: Typed;
  readonly isBlank: boolean;
  readonly check: Load<unknown>;
  readonly form?: Form;
  readonly diagnostics: readonly Diagnostic[];
  setFiles(files: readonly DraftFile[]): void;
  setTyped(typed: Typed): void;
  forget(): void;
  /** Faults that only the cloud could show. They stand until the draft changes. */
  setFaults(diagnostics: readonly Diagnostic[]): void;
}

/** A draft, checked by the server as it is typed. */
export function useDraft(stack: string | undefined, initial: readonly DraftFile[]): DraftState {
  const key = JSON.stringify([use(SessionContext), stack]);
  const [files, setFiles] = useState(unsent.get(key)?.files ?? initial);
  const [typed, setTyped] = useState<Typed>(unsent.get(key)?.typed ?? new Map());
  const [faults, setFaults] = useState<{ draft: Draft; diagnostics: readonly Diagnostic[] }>();
  const draft = useMemo(() => ({ stack, files, parameters: Object.fromEntries(typed) }), [stack, files, typed]);
  const isBlank = !files.some(({ role, text }) => role === 'template' && text?.trim());

  const check: Load<CheckedDraft> = useLoad(
    draft,
    async (signal): Promise<CheckedDraft> => {
      if (isBlank) return { diagnostics: [] };
      const { form, diagnostics } = await request<CheckedDraft>('check', { body: draft, signal });
      // The form stays while a half-typed line makes the template unreadable.
      return { form: form ?? check.value?.form, diagnostics };
    },
    TYPING_MILLISECONDS,
  );

  useEffect(() => {
    if (files !== initial || typed.size > 0) unsent.set(key, { files, typed });
  }, [key, initial, files, typed]);

  return {
    draft,
    typed,
    isBlank,
    check,
    setFiles,
    setTyped,
    forget: () => unsent.delete(key),
    form: check.value?.form,
    diagnostics: (faults?.draft === draft ? faults : check.value)?.diagnostics ?? [],
    setFaults: (diagnostics) => setFaults({ draft, diagnostics }),
  };
}
