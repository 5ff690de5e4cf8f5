// A worker for the tests to kill: it leases a root for an hour, then commits until it cannot.
import { systemClock } from '../../src/runtime/clock.ts';
import { openStore } from '../../src/store/open.ts';
import { event, instance } from './records.ts';

const [location = '', keyFile, rootId = ''] = process.argv.slice(2);
const store = await openStore({ location, keyFile, clock: systemClock });
const lease = await store.acquire(rootId, 240_000);
try {
  for (let number = 1; lease; number++) {
    const id = `${rootId}-${number}`;
    const body = { padding: 'x'.repeat(4_000) };
    await store.commit(lease, { instances: [instance(id, { rootId, body })], events: [event(id, { rootId })] });
    console.log(`committed ${id}`);
    await systemClock.sleep(2);
  }
} catch (error) {
  console.log(String(error));
}
