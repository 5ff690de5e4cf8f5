import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Stacks } from '../../app/stacks.ts';
import { admit } from '../auth/admit.ts';
import type { Rule } from '../auth/policy.ts';
import { httpError } from '../http/api-error.ts';
import type { Services } from '../services.ts';
import { type FrameSource, listFrames, stackFrames } from './frames.ts';

const PAUSE_MILLISECONDS = 400;
/** A feed takes no more than this share of the server's time, however large the stack. */
const BUSY_SHARE = 0.15;
const HEARTBEAT_MILLISECONDS = 10_000;
const MAX_FEEDS_PER_PROJECT = 50;

interface Feed {
  readonly rule: Rule;
  open(stacks: Stacks, params: Record<string, string>): Promise<FrameSource<object>>;
}

const asEvent = (frame: object | undefined): string => (frame ? `data: ${JSON.stringify(frame)}\n\n` : ':\n\n');

async function push(
  { clock }: Services,
  next: () => Promise<object | undefined>,
  out: PassThrough,
  signal: AbortSignal,
): Promise<never> {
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

  const serve = ({ rule, open }: Feed) =>
    async function handle(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
      const over = new AbortController();
      reply.raw.once('close', () => over.abort());
      const { principal, stacks } = await admit(services, request, rule);
      const frames = await open(stacks, request.params as Record<string, string>);
      const first = await frames(stacks);
      if ([...openFeeds.values()].filter((project) => project === principal.projectId).length >= MAX_FEEDS_PER_PROJECT)
        throw httpError(429, 'This project has too many dashboards open.', { 'retry-after': '5' });

      // The token is checked for each frame, so that a feed does not outlive it.
      const next = async (): Promise<object | undefined> => {
        await services.authenticator.authenticate(request.headers);
        return frames(stacks);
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
  app.get(`${base}/stacks`, options, serve({ rule: 'stacks:index', open: async () => listFrames(services) }));
  app.get(
    `${base}/stacks/:stack`,
    options,
    serve({
      rule: 'stacks:show',
      open: async (stacks, { stack = '' }) => stackFrames(services, (await stacks.get(stack)).root_stack_id),
    }),
  );
}
