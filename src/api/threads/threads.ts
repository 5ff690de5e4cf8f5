import type { FastifyReply, FastifyRequest } from 'fastify';
import { ExpiringCache } from '../../app/credentials/expiring-cache.ts';
import { ForeignStackError } from '../../app/model.ts';
import { withoutWorkBudget } from '../../runtime/work-budget.ts';
import type { CoreServices } from '../core-services.ts';
import type { NextFrame } from '../dashboard/frames.ts';
import { shrinkHeapWhenIdle } from './idle-memory.ts';
import { shareNotices } from './notices.ts';
import type { ThreadMessage, ThreadSetup } from './protocol.ts';
import { RequestThread } from './request-thread.ts';
import { Thread } from './thread.ts';

const REQUEST_HEAP_MEGABYTES = 1024;
const CLOSE_MILLISECONDS = 10_000;

/** A project counts as costly for an hour after one of its requests has computed for this long. */
const COSTLY_MILLISECONDS = 1000;
const COSTLY_FOR = 3_600_000;
const COSTLY_PROJECTS = 10_000;

/** These describe one connection, and not the request or reply that it carries. */
const CONNECTION_HEADERS = new Set(['connection', 'content-length', 'transfer-encoding', 'expect', 'date']);

const endToEnd = <Headers extends object>(headers: Headers): Headers =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !CONNECTION_HEADERS.has(name))) as Headers;

export interface ThreadsOptions {
  setup(): Omit<ThreadSetup, 'channel'>;
  writeLog(line: string): void;
  readonly debug?: (line: string) => void;
}

/**
 * The server's worker threads. Requests run on a few of them, each project's on a thread of its own while there are
 * enough. Operations run on one more, and those of costly projects on another, so that they delay nobody else's.
 */
export class Threads {
  readonly #services: CoreServices;
  readonly #options: ThreadsOptions;
  readonly #channel: string;
  readonly #notices: { close(): void };
  readonly #costly: ExpiringCache<true>;
  readonly #requests: readonly RequestThread[];
  readonly #operations: Thread;
  readonly #costlyOperations: Thread;
  readonly #feeds: Thread;
  readonly #stopShrinking = shrinkHeapWhenIdle();
  #isClosed = false;

  constructor(services: CoreServices, options: ThreadsOptions) {
    const { settings, clock, random } = services;
    this.#services = services;
    this.#options = options;
    this.#channel = `brazier-${random.uuid()}`;
    this.#notices = shareNotices(this.#channel, services);
    this.#costly = new ExpiringCache(clock, COSTLY_PROJECTS);
    this.#requests = Array.from(
      { length: settings.worker_threads },
      () => new RequestThread(this.#thread(false, REQUEST_HEAP_MEGABYTES), settings.max_request_seconds),
    );
    this.#operations = this.#thread(true);
    this.#costlyOperations = this.#thread(true);
    this.#feeds = this.#thread(false);
  }

  isCostly(projectId: string): boolean {
    return this.#costly.get(projectId) ?? false;
  }

  markCostly(projectId: string): void {
    this.#costly.set(projectId, true, this.#services.clock.now() + COSTLY_FOR);
  }

  /** Has a worker thread answer a request that has been admitted, and sends its reply. */
  async forward(projectId: string, request: FastifyRequest, body: string | undefined, reply: FastifyReply) {
    // A guest has signed the URL as it arrived.
    const { method, originalUrl: url, protocol, host, id } = request;
    const headers = {
      ...endToEnd(request.headers),
      'x-forwarded-proto': protocol,
      'x-forwarded-host': host,
      'request-id': id,
    };
    const forwarded = { method, url, headers, body, rules: this.#services.policy.rules };
    const answer = await this.#threadFor(projectId).answer(projectId, forwarded, (spent) => {
      if (spent > COSTLY_MILLISECONDS) this.markCostly(projectId);
    });
    return reply
      .code(answer.status)
      .headers(endToEnd(answer.headers))
      .send(answer.body.length > 0 ? answer.body : undefined);
  }

  /** Runs a root stack's worker on a thread, until it has nothing left to do. */
  async operate(rootId: string): Promise<void> {
    // A request may have asked for this, but others wait for it too.
    const root = await withoutWorkBudget(() => this.#services.store.getStack(rootId));
    if (this.#isClosed) return;
    const thread = root && this.isCostly(root.projectId) ? this.#costlyOperations : this.#operations;
    if (!(await withoutWorkBudget(() => thread.run('operate', rootId))))
      throw new ForeignStackError(`The stack ${root?.name} belongs to another cloud, region or project.`);
  }

  /** Computes a dashboard's frames on a thread, until `over` is aborted. */
  async openFrames(request: FastifyRequest, stack: string | undefined, over: AbortSignal): Promise<NextFrame> {
    const feeds = this.#feeds;
    const release = feeds.hold();
    const { id, headers } = request;
    const close = (): void => {
      if (!this.#isClosed) feeds.run('closeFeed', id).catch(() => undefined);
      release();
    };
    try {
      await feeds.run('openFeed', { id, headers, stack, rules: this.#services.policy.rules });
    } finally {
      if (over.aborted) close();
      else over.addEventListener('abort', close);
    }
    return () => feeds.run('nextFrame', id);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#stopShrinking();
    const all = [...this.#requests.map(({ thread }) => thread), this.#operations, this.#costlyOperations, this.#feeds];
    await Promise.all(all.map((thread) => thread.close(CLOSE_MILLISECONDS)));
    this.#notices.close();
  }

  #threadFor(projectId: string): RequestThread {
    const own = this.#requests.find((each) => each.serves(projectId));
    const [leastLoaded] = this.#requests.toSorted(
      (a, b) => a.load - b.load || Number(b.thread.isStarted) - Number(a.thread.isStarted),
    );
    return own ?? (leastLoaded as RequestThread);
  }

  #thread(runsOperations: boolean, heapMegabytes?: number): Thread {
    return new Thread({
      heapMegabytes,
      workerData: () => ({ ...this.#options.setup(), channel: this.#channel, runsOperations }),
      onMessage: (message) => withoutWorkBudget(() => this.#receive(message)),
      onError: (err) => this.#services.log.error({ err }, 'a worker thread failed'),
    });
  }

  #receive(message: ThreadMessage): void {
    const { brazier, metrics } = this.#services;
    // The pool reports a failure to dispatch, and looks for unfinished stacks again later.
    if (message.kind === 'dispatch') brazier.dispatch(message.rootId).catch(() => undefined);
    else if (message.kind === 'counts') metrics.addCounts(message.counts);
    else if (message.kind === 'log') this.#options.writeLog(message.line);
    else this.#options.debug?.(message.line);
  }
}
