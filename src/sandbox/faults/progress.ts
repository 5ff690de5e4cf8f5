import { type CloudState, defineTable, type Row } from '../kit/index.ts';
import type { Progress } from './faults.ts';

const storedProgress = defineTable<Row & { readonly progress: Progress }>('sandbox.fault', { internal: true });

/** Runs `work` with each fault's progress kept in a table, so that "the third boot" is counted across commands. */
export function withStoredProgress<T>(cloud: CloudState, work: () => T): T {
  const table = storedProgress(cloud);
  const tracked = cloud.faults.all.map((fault, index) => {
    const id = `${index} ${JSON.stringify(fault.spec)}`;
    fault.progress = table.get(id)?.progress ?? fault.progress;
    return { id, fault, before: fault.progress };
  });
  const result = work();
  for (const { id, fault, before } of tracked)
    if (fault.progress !== before) table.put({ id, progress: fault.progress });
  return result;
}
