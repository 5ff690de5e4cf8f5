import { Session } from 'node:inspector';
import { performance } from 'node:perf_hooks';
import { getHeapStatistics } from 'node:v8';

const CHECK_MILLISECONDS = 5000;
const IDLE_UTILIZATION = 0.02;
const WORTH_BYTES = 8 * 1024 * 1024;

/**
 * V8 keeps the heap that a burst of requests has grown, which is tens of megabytes. This has it collect and shrink that
 * once the thread is idle. Returns how to stop.
 */
export function shrinkHeapWhenIdle(): () => void {
  let [since, shrunkTo] = [performance.eventLoopUtilization(), 0];
  const size = (): number => getHeapStatistics().total_physical_size;
  const timer = setInterval(() => {
    const isIdle = performance.eventLoopUtilization(since).utilization < IDLE_UTILIZATION;
    since = performance.eventLoopUtilization();
    if (!isIdle || size() < shrunkTo + WORTH_BYTES) return;
    // This session is inside the process, and opens no port.
    const session = new Session();
    session.connect();
    session.post('HeapProfiler.collectGarbage', () => {
      shrunkTo = size();
      setImmediate(() => session.disconnect());
    });
  }, CHECK_MILLISECONDS).unref();
  return () => clearInterval(timer);
}
