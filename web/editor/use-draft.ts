import { useEffect, useMemo, useState } from 'react';
import type { CheckedDraft, Diagnostic, Draft, DraftFile, Form } from '../../src/api/dashboard/wire.ts';
import { request } from '../lib/api.ts';
import { type Load, useLoad } from '../lib/use-load.ts';
import type { Typed } from './parameter-form.tsx';

const TYPING_MILLISECONDS = 300;

export interface DraftState {
  readonly draft: Draft;
  readonly typed: Typed;
  readonly isBlank: boolean;
  readonly check: Load<unknown>;
  readonly form?: Form;
  readonly diagnostics: readonly Diagnostic[];
  setFiles(files: readonly DraftFile[]): void;
  setTyped(typed: Typed): void;
  /** Faults that only the cloud could show. They stand until the draft changes. */
  setFaults(diagnostics: readonly Diagnostic[]): void;
}

/** A draft, checked by the server as it is typed. */
export function useDraft(stack: string | undefined, initial: readonly DraftFile[]): DraftState {
  const [files, setFiles] = useState(initial);
  const [typed, setTyped] = useState<Typed>(new Map());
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

  const isEdited = files !== initial || typed.size > 0;
  useEffect(() => {
    if (!isEdited) return;
    const warn = (event: Event): void => event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, [isEdited]);

  return {
    ...{ draft, typed, isBlank, check, setFiles, setTyped },
    form: check.value?.form,
    diagnostics: (faults?.draft === draft ? faults : check.value)?.diagnostics ?? [],
    setFaults: (diagnostics) => setFaults({ draft, diagnostics }),
  };
}
