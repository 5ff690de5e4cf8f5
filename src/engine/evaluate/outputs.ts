import { StoreError } from '../../store/contracts/store.ts';
import { encodeValue } from '../../template/value/plain.ts';
import { NULL, type Value } from '../../template/value/value.ts';
import type { StoredOutput } from '../state/stack-state.ts';
import type { StackNode } from '../state/tree.ts';
import { describeError } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { liveResources } from './attributes.ts';
import { evaluate } from './expression.ts';

export interface Output {
  readonly key: string;
  readonly description?: string;
  readonly value: Value;
  readonly error?: string;
}

/** As in Heat, an output that cannot be worked out has an error of its own and does not fail the stack. */
export function evaluateOutputs(run: StackReader, node: StackNode): Promise<Output[]> {
  const resources = liveResources(run, node);
  return Promise.all(
    Array.from(resources.bound().outputs.values(), async ({ name: key, description, value }) => {
      try {
        return { key, description, value: await evaluate(resources, value) };
      } catch (error) {
        if (error instanceof StoreError) throw error;
        return { key, description, value: NULL, error: describeError(run, error) };
      }
    }),
  );
}

/** The root's outputs for storing, or `undefined` if any of them can change before the next operation. */
export async function lastingOutputs(run: StackReader): Promise<StoredOutput[] | undefined> {
  const liveReads = run.attributes.liveReads;
  const outputs = await evaluateOutputs(run, run.tree.root);
  if (run.attributes.liveReads !== liveReads || outputs.some(({ error }) => error !== undefined)) return undefined;
  return outputs.map(({ key, description, value }) => ({ key, description, value: encodeValue(value) }));
}
