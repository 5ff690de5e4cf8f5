// Makes images in a sandbox file until it is killed, printing the name of each once its request has been answered.
import { systemClock } from '../../src/runtime/clock.ts';
import { systemRandom } from '../../src/runtime/random.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { createImage, signIn } from './raw-client.ts';

const [file, prefix] = process.argv.slice(2);
const send = await signIn(await openSandbox({ file, clock: systemClock, random: systemRandom }));
for (let count = 0; count < 5000; count++) {
  const { status } = await createImage(send, `${prefix}-${count}`);
  if (status !== 201) throw new Error(`the sandbox answered ${status}`);
  console.log(`${prefix}-${count}`);
  await systemClock.sleep(1);
}
