// This module runs in a worker thread. It opens a server of its own on the same state, which does not listen.

import { parentPort, workerData } from 'node:worker_threads';
import type { InjectOptions } from 'fastify';
import { ForeignStackError } from '../../app/model.ts';
import { once } from '../../runtime/promises.ts';
import { type NextFrame, openFrames } from '../dashboard/frames.ts';
import { openServices } from '../open-services.ts';
import { shareNotices } from './notices.ts';
import type { Tasks, ThreadMessage, ThreadSetup } from './protocol.ts';

const COUNT_MILLISECONDS = 1000;

const setup: ThreadSetup & { runsOperations: boolean } = workerData;
const tell = (message: ThreadMessage): void => parentPort?.postMessage(message);

async function openTasks(): Promise<Tasks> {
  const opened = await openServices(
    setup.settings,
    {
      ...setup.options,
      logTo: { write: (line) => tell({ kind: 'log', line }) },
      debug: setup.debug ? (line) => tell({ kind: 'debug', line }) : undefined,
    },
    {
      globalFiles: setup.globalFiles,
      runElsewhere: setup.runsOperations ? undefined : async (rootId) => tell({ kind: 'dispatch', rootId }),
    },
  );
  const { services } = opened;
  opened.guests.listensAt = setup.listensAt;
  const notices = shareNotices(setup.channel, services);

  async function reportCounts(): Promise<void> {
    const counts = await services.metrics.takeCounts();
    if (counts.length > 0) tell({ kind: 'counts', counts });
  }
  const counting = setInterval(reportCounts, COUNT_MILLISECONDS);

  const app = once(async () => (await import('../app.ts')).buildThreadApp(services));
  const feeds = new Map<string, NextFrame>();

  return {
    async prepare() {
      await (await app()).ready();
    },
    async answer({ method, url, headers, body, rules }) {
      services.policy.rules = rules;
      const reply = await (await app()).inject({
        method: method as InjectOptions['method'],
        url,
        headers,
        payload: body,
      });
      // A small `Buffer` shares its memory with others, all of which would be sent along.
      return { status: reply.statusCode, headers: reply.headers, body: new Uint8Array(reply.rawPayload) };
    },
    async operate(rootId) {
      // The pool has logged any other error, and the main thread finds the stack unfinished again.
      const failure = await services.brazier.work(rootId).catch((error: unknown) => error);
      await reportCounts();
      return !(failure instanceof ForeignStackError);
    },
    async openFeed({ id, headers, stack, rules }) {
      services.policy.rules = rules;
      feeds.set(id, await openFrames(services, await services.authenticator.authenticate(headers), stack));
    },
    nextFrame: (id) => (feeds.get(id) as NextFrame)(),
    closeFeed: async (id) => void feeds.delete(id),
    async close({ deliver }) {
      if (deliver) await opened.sinks.settled();
      await opened.stopWork();
      await opened.close();
      clearInterval(counting);
      await reportCounts();
      notices.close();
    },
  };
}

/** If the state cannot be opened, the task fails and the next one tries again. */
const tasks = once(openTasks);

export default async function runTask<Name extends keyof Tasks>([name, input]: [
  Name,
  Parameters<Tasks[Name]>[0],
]): Promise<unknown> {
  return ((await tasks())[name] as (given: typeof input) => unknown)(input);
}
