import type { Json } from '../runtime/json.ts';
import type { Cloud, ServiceDefinition } from './cloud.ts';

export const ZAQAR: ServiceDefinition = {
  name: 'zaqar',
  types: ['message', 'messaging'],
  version: 'v2',
  // Zaqar hides a client's own messages from it unless asked, so any fixed id will do.
  headers: { 'client-id': 'b7a21e70-5c1d-4f0e-9a53-6272617a6965' },
  replies: {
    fields: [
      'versions',
      'queues',
      'subscriptions',
      'subscriber',
      'subscription_id',
      'messages',
      'resources',
      'signature',
      '_default_message_ttl',
    ],
    notFound: /does not exist/,
  },
};

export const LONGEST_QUEUE_NAME = 64;
const DEFAULT_MESSAGE_TTL = 3600;

export const isQueueName = (name: string): boolean => /^[\w.-]{1,64}$/.test(name) && !/^\.\.?$/.test(name);

export const QUEUE_NAME_RULE = 'a queue name has 1 to 64 ASCII letters, digits, dots, dashes or underscores';

/** A valid name from a generated one. Its end is kept, because that is the random part. */
export const asQueueName = (generated: string): string => generated.replace(/[^\w.-]/g, '-').slice(-LONGEST_QUEUE_NAME);

export function queuePath(name: string): string {
  if (!isQueueName(name)) throw new Error(QUEUE_NAME_RULE);
  return `/queues/${name}`;
}

export interface Message {
  readonly id: string;
  readonly body: Json;
}

/** Zaqar creates the queue if it is missing. */
export async function postMessage(cloud: Cloud, queue: string, body: Json, ttl = DEFAULT_MESSAGE_TTL): Promise<void> {
  await cloud.service(ZAQAR).post(`${queuePath(queue)}/messages`, { messages: [{ body, ttl }] });
}

/** Oldest first. They stay in the queue. */
export const listMessages = (cloud: Cloud, queue: string): Promise<Message[]> =>
  cloud.service(ZAQAR).list(`${queuePath(queue)}/messages`, 'messages', { query: { echo: true } });

export const deleteMessage = (cloud: Cloud, queue: string, id: string): Promise<void> =>
  cloud.service(ZAQAR).delete(`${queuePath(queue)}/messages/${encodeURIComponent(id)}`);
