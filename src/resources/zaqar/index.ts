import { LookupError } from '../../openstack/errors.ts';
import { isQueueName, QUEUE_NAME_RULE } from '../../openstack/zaqar.ts';
import type { Lookup, ResourceModule } from '../../provider/resource-type.ts';
import { queue } from './queue.ts';
import { signedQueueUrl } from './signed-url.ts';
import { mistralTrigger, subscription } from './subscriptions.ts';

/** Zaqar makes a queue when it is first used, so any valid name will do. */
const findQueue: Lookup = async (_cloud, name) => {
  if (isQueueName(name)) return name;
  throw new LookupError('missing', QUEUE_NAME_RULE);
};

export default {
  types: [queue, signedQueueUrl, subscription, mistralTrigger],
  lookups: { 'zaqar.queue': findQueue },
} satisfies ResourceModule;
