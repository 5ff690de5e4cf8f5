import { type Clock, steadyClock } from '../../runtime/clock.ts';
import { unlessAborted } from '../../runtime/promises.ts';
import type { Random } from '../../runtime/random.ts';
import { type HttpReply, type HttpRequest, isRead, type Transport } from '../../runtime/transport.ts';
import type { Guard, PendingRequest, ReplyShapes } from '../cloud.ts';
import { CloudError, type CloudErrorDetails, CredentialError, displayName, isOutage } from '../errors.ts';
import { watched } from '../guard.ts';
import { AdaptiveLimiter } from './adaptive-limiter.ts';
import { debugLine, shownUrl } from './debug-line.ts';
import { readErrorResponse } from './error-response.ts';
import { ReplyVerifier } from './reply-verifier.ts';

export interface SenderOptions {
  readonly clock: Clock;
  readonly random: Random;
  readonly transport: Transport;
  readonly debug?: (line: string) => void;
  /** Milliseconds allowed for one reply. */
  readonly timeout: number;
  /** Requests in flight per endpoint. */
  readonly concurrency: number;
}

export interface Call extends Omit<HttpRequest, 'signal'> {
  readonly service: string;
  readonly replies?: ReplyShapes;
  readonly temporaryError?: RegExp;
  readonly guard: Guard;
  /** True if it may be sent twice although it is not a read, as a sign-in may. */
  readonly repeatable?: boolean;
}

const RETRIES_AFTER_OUTAGE = 3;
const RETRIES_AFTER_RATE_LIMIT = 10;
const LONGEST_BACKOFF = 30_000;
const MOST_REDIRECTS = 3;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const TLS_FAULT = /CERT|^UNABLE_TO_|^ERR_(SSL|OSSL|TLS)_|^EPROTO$/;
/** Aborting with a reason saves building a `DOMException` for each request. */
const SETTLED = new Error('the request has ended');

/** Sends a request: paces it, times it out, and sends it again where that is safe. */
export class Sender {
  readonly #options: SenderOptions;
  readonly #clock: Clock;
  readonly #limiters = new Map<string, AdaptiveLimiter>();
  readonly #verifier = new ReplyVerifier();

  constructor(options: SenderOptions) {
    this.#options = options;
    this.#clock = steadyClock(options.clock);
  }

  /** Returns the service's successful reply. Anything else is a `CloudError`. */
  send(call: Call): Promise<HttpReply> {
    let lastAnswer: string | undefined;
    const describe = (): PendingRequest => {
      const what = `${displayName(call.service)} to answer ${call.method} ${shownUrl(call)}`;
      return { what: call.guard.redact?.(what) ?? what, lastAnswer };
    };
    const answer = this.#withRetries(call, (error) => {
      lastAnswer = error.message;
    });
    return watched(call.guard, describe, answer);
  }

  async #withRetries(call: Call, onOutage: (error: CloudError) => void): Promise<HttpReply> {
    const limiter = this.#limiterFor(call);
    let [outages, rateLimits] = [0, 0];
    for (;;) {
      try {
        return await limiter.through(call.guard.signal, () => this.#attempt(call, limiter, rateLimits));
      } catch (error) {
        if (!isOutage(error)) throw error;
        onOutage(error);
        if (error.status === 429) {
          if (++rateLimits > RETRIES_AFTER_RATE_LIMIT) throw error;
          continue;
        }
        const isSafe = isRead(call.method) || call.repeatable || error.details.neverSent;
        if (!isSafe || outages === RETRIES_AFTER_OUTAGE) throw error;
        await this.#clock.sleep(this.#backoff(200, outages++), call.guard.signal);
      }
    }
  }

  async #attempt(call: Call, limiter: AdaptiveLimiter, rateLimits: number): Promise<HttpReply> {
    // This comes last, because the caller may have lost its lease while the request waited for the limiter.
    if (!isRead(call.method)) await call.guard.beforeMutation?.();
    const reply = await this.#followingRedirects(call);
    const { status, headers } = reply;
    // Version documents come with 300.
    const succeeded = status <= 300;
    const objection = (succeeded || status === 404) && this.#verifier.objection(call, reply);
    if (objection) throw foreignReply(call, status, objection);
    if (succeeded) {
      limiter.speedUp();
      return reply;
    }
    if (status < 400)
      throw foreignReply(call, status, `and it redirects to ${headers.location?.split('?')[0] ?? 'nowhere'}`);
    const { rateLimited, retryAfter, ...response } = readErrorResponse(reply, this.#options.clock.now());
    if (isRead(call.method) && call.temporaryError?.test(response.reason))
      throw foreignReply(call, status, `with a temporary error: ${response.reason}`);
    if (!rateLimited) throw failure(call, { ...response, status });
    limiter.slowDown(retryAfter ?? this.#backoff(1000, rateLimits));
    throw failure(call, { ...response, status: 429, neverSent: true });
  }

  /** A token is never taken to another host, nor from https to http. */
  async #followingRedirects(call: Call, left = MOST_REDIRECTS): Promise<HttpReply> {
    const reply = await this.exchange(call);
    const { location } = reply.headers;
    const mayFollow = reply.status === 307 || reply.status === 308 || (isRead(call.method) && reply.status > 300);
    if (!mayFollow || reply.status >= 400 || !location || left === 0 || !URL.canParse(location, call.url)) return reply;
    const [from, to] = [new URL(call.url), new URL(location, call.url)];
    if (to.hostname !== from.hostname) return reply;
    const url = to.protocol === 'https:' ? to.href : from.origin + to.pathname + to.search;
    return this.#followingRedirects({ ...call, url }, left - 1);
  }

  /** One attempt, whose reply is returned whatever it is. For parties that are not OpenStack services. */
  async exchange(call: Call): Promise<HttpReply> {
    const { transport, timeout, debug } = this.#options;
    const { method, url, headers, body } = call;
    const { signal, redact } = call.guard;
    signal?.throwIfAborted();
    const [request, timer] = [new AbortController(), new AbortController()];
    const cancel = (): void => request.abort(signal?.reason);
    signal?.addEventListener('abort', cancel);
    this.#clock.sleep(timeout, timer.signal).then(
      () => request.abort(new Error(`no reply within ${timeout / 1000} s`)),
      () => undefined,
    );
    const started = this.#clock.now();
    const log = (outcome: HttpReply | string): void =>
      debug?.(debugLine(call, outcome, this.#clock.now() - started, redact));
    try {
      const reply = await unlessAborted(
        transport({ method, url, headers, body, signal: request.signal }),
        request.signal,
      );
      log(reply);
      return reply;
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof CredentialError) throw error;
      log((error as NodeJS.ErrnoException).code ?? 'no reply');
      throw unanswered(call, error as NodeJS.ErrnoException);
    } finally {
      timer.abort(SETTLED);
      signal?.removeEventListener('abort', cancel);
    }
  }

  #backoff(first: number, attempt: number): number {
    return Math.min(LONGEST_BACKOFF, first * 2 ** attempt) * (0.75 + this.#options.random.fraction() / 2);
  }

  #limiterFor({ service, url }: Call): AdaptiveLimiter {
    const key = `${service} ${url.split('/', 3)[2]}`;
    const limiter = this.#limiters.get(key) ?? new AdaptiveLimiter(this.#clock, this.#options.concurrency);
    this.#limiters.set(key, limiter);
    return limiter;
  }
}

const failure = (
  { service, method, url, guard }: Call,
  details: Omit<CloudErrorDetails, 'service' | 'method' | 'url'>,
): CloudError => new CloudError({ service, method, url, ...details }, guard.redact);

/** A reply that is not the service's answer counts as none: the request's outcome is unknown. */
export const foreignReply = (call: Call, foreignStatus: number, objection: string): CloudError =>
  failure(call, {
    status: 0,
    foreignStatus,
    reason: `${call.method} ${shownUrl(call)} got ${foreignStatus} ${objection}`,
  });

function unanswered(call: Call, error: NodeJS.ErrnoException): Error {
  const { code = '', message } = error;
  const { origin } = new URL(call.url);
  if (TLS_FAULT.test(code)) {
    return new CredentialError(
      `no trusted TLS connection to ${origin} (${code}); check the URL, and cacert, cert and key in clouds.yaml ` +
        'or OS_CACERT, OS_CERT and OS_KEY',
    );
  }
  if (/INVALID_(CHAR|HTTP_TOKEN|ARG)/.test(code))
    return new Error(`this request cannot be sent to ${origin}: ${message}`);
  // A host with several addresses gives one error for each.
  const attempts: NodeJS.ErrnoException[] = error instanceof AggregateError ? error.errors : [error];
  const neverSent = NEVER_CONNECTED.test(code) || attempts.every(({ syscall }) => syscall === 'connect');
  const cause = attempts.map((attempt) => attempt.message).join(', ') || code;
  return failure(call, { status: 0, reason: `${cause} (${origin})`, neverSent });
}
