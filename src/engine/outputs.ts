import { StoreError } from '../store/store.ts';
import { encodeValue } from '../template/plain.ts';
import { NULL, type Value } from '../template/value.ts';
import { liveResources } from './attributes.ts';
import { evaluate } from './evaluate.ts';
import type { Run } from './run.ts';
import type { StoredOutput } from './stack-state.ts';
import { describe } from './status.ts';
import type { StackNode } from './tree.ts';

export interface Output {
  readonly key: string;
  readonly description?: string;
  readonly value: Value;
  readonly error?: string;
}

/** As in Heat, an output that cannot be worked out has an error of its own and does not fail the stack. */
export function evaluateOutputs(run: Run, node: StackNode): Promise<Output[]> {
  const resources = liveResources(run, node);
  return Promise.all(
    Array.from(resources.bound().outputs.values(), async ({ name: key, description, value }) => {
      try {
        return { key, description, value: await evaluate(resources, value) };
      } catch (error) {
        if (error instanceof StoreError) throw error;
        return { key, description, value: NULL, error: describe(run, error) };
      }
    }),
  );
}

/** The root's outputs, if they will stay as they are until its next operation. */
export async function lastingOutputs(run: Run): Promise<StoredOutput[] | undefined> {
  const liveReads = run.liveReads;
  const outputs = await evaluateOutputs(run, run.tree.root);
  if (run.liveReads !== liveReads || outputs.some(({ error }) => error !== undefined)) return undefined;
  return outputs.map(({ key, description, value }) => ({ key, description, value: encodeValue(value) }));
}
