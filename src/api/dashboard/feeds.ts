import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { admit } from '../auth/admit.ts';
import { enforce, type Principal, type Rule } from '../auth/policy.ts';
import { httpError } from '../http/api-error.ts';
import type { Services } from '../services.ts';
import { ReadBudgetError, withReadBudget } from '../threads/read-budget.ts';
import { type NextFrame, openFrames } from './frames.ts';

const PAUSE_MILLISECONDS = 400;
/** A feed takes no more than this share of the server's time, however large the stack. */
const BUSY_SHARE = 0.15;
const HEARTBEAT_MILLISECONDS = 10_000;
const MAX_FEEDS_PER_PROJECT = 50;

const asEvent = (frame: string | undefined): string => (frame ? `data: ${frame}\n\n` : ':\n\n');

type Begun = [first: string | undefined, next: NextFrame];

/**
 * Opens a feed and reads its first frame. A large one is computed on a worker thread. One that grows large later fails,
 * and gets a thread when the page opens it again.
 */
async function begin(
  services: Services,
  principal: Principal,
  request: FastifyRequest,
  over: AbortSignal,
): Promise<Begun> {
  const { stack } = request.params as { stack?: string };
  const { threads } = services.scheduler;
  const here = async (): Promise<Begun> => {
    const next = await openFrames(services, principal, stack);
    return [await next(), next];
  };
  if (!threads) return here();
  try {
    if (stack === undefined || !threads.isCostly(principal.projectId)) {
      const [first, next] = await withReadBudget(here);
      return [first, () => withReadBudget(next)];
    }
  } catch (error) {
    if (!(error instanceof ReadBudgetError)) throw error;
  }
  const next = await threads.openFrames(request, stack, over);
  return [await next(), next];
}

async function push({ clock }: Services, next: NextFrame, out: PassThrough, signal: AbortSignal): Promise<never> {
  for (let cost = 0, lastWrite = clock.now(); ; ) {
    await clock.sleep(Math.max(PAUSE_MILLISECONDS, cost / BUSY_SHARE), signal);
    const began = clock.now();
    const frame = await next();
    cost = Math.min(clock.now() - began, HEARTBEAT_MILLISECONDS * BUSY_SHARE);
    if (!frame && began - lastWrite < HEARTBEAT_MILLISECONDS) continue;
    lastWrite = began;
    if (!out.write(asEvent(frame))) await once(out, 'drain', { signal });
  }
}

/** Server-sent events. A feed that fails just ends: the page opens it again, and is then told why. */
export function mountFeeds(app: FastifyInstance, services: Services, base: string): void {
  const openFeeds = new Map<AbortController, string>();
  services.stopping.addEventListener('abort', () => {
    for (const feed of openFeeds.keys()) feed.abort();
  });

  const serve = (rule: Rule) =>
    async function handle(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
      const over = new AbortController();
      reply.raw.once('close', () => over.abort());
      const { principal } = await admit(services, request, rule);
      const [first, frames] = await begin(services, principal, request, over.signal);
      if ([...openFeeds.values()].filter((project) => project === principal.projectId).length >= MAX_FEEDS_PER_PROJECT)
        throw httpError(429, 'This project has too many dashboards open.', { 'retry-after': '5' });

      // The token and the policy are checked for each frame, so that a feed does not outlive either.
      const next: NextFrame = async () => {
        enforce(await services.authenticator.authenticate(request.headers), rule);
        return frames();
      };
      const out = new PassThrough();
      out.write(asEvent(first));
      openFeeds.set(over, principal.projectId);
      if (services.stopping.aborted) over.abort();
      push(services, next, out, over.signal).catch((err: unknown) => {
        if (!over.signal.aborted) request.log.info({ err }, 'a feed ended');
        openFeeds.delete(over);
        out.end();
      });
      return reply.headers({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' }).send(out);
    };

  const options = { exposeHeadRoute: false };
  app.get(`${base}/stacks`, options, serve('stacks:index'));
  app.get(`${base}/stacks/:stack`, options, serve('stacks:show'));
}
