import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Stacks } from '../../stacks/stacks.ts';
import { admit } from '../auth/admit.ts';
import type { Rule } from '../auth/policy.ts';
import { httpError } from '../http/api-error.ts';
import type { Services } from '../services.ts';
import { type Frames, listFrames, stackFrames } from './frames.ts';

const PAUSE_MILLISECONDS = 400;
/** A feed takes no more than this share of the server's time, however large the stack. */
const BUSY_SHARE = 0.15;
const HEARTBEAT_MILLISECONDS = 10_000;
const MOST_FEEDS_PER_PROJECT = 50;

interface Feed {
  readonly rule: Rule;
  open(stacks: Stacks, params: Record<string, string>): Promise<Frames<object>>;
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
  const openFeeds = new Map<string, number>();
  const count = (project: string, step: number): void => {
    const total = (openFeeds.get(project) ?? 0) + step;
    if (total > 0) openFeeds.set(project, total);
    else openFeeds.delete(project);
  };

  const serve = ({ rule, open }: Feed) =>
    async function handle(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
      const over = new AbortController();
      const stop = (): void => over.abort();
      reply.raw.once('close', stop);
      const { principal, stacks } = await admit(services, request, rule);
      const frames = await open(stacks, request.params as Record<string, string>);
      const first = await frames(stacks);
      if ((openFeeds.get(principal.projectId) ?? 0) >= MOST_FEEDS_PER_PROJECT)
        throw httpError(429, 'This project has too many dashboards open.', { 'retry-after': '5' });

      // The token is checked for each frame, so that a feed does not outlive it.
      const next = async (): Promise<object | undefined> => {
        await services.authenticator.authenticate(request.headers);
        return frames(stacks);
      };
      const out = new PassThrough();
      out.write(asEvent(first));
      count(principal.projectId, 1);
      services.stopping.addEventListener('abort', stop, { signal: over.signal });
      if (services.stopping.aborted) stop();
      push(services, next, out, over.signal).catch((err: unknown) => {
        if (!over.signal.aborted) request.log.info({ err }, 'a feed ended');
        count(principal.projectId, -1);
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
