import type { Clock } from '../../runtime/clock.ts';
import type { Random } from '../../runtime/random.ts';
import { type HttpReply, type HttpRequest, isRead, type Transport } from '../../runtime/transport.ts';
import type { Guard } from '../cloud.ts';
import { CloudError, type CloudErrorDetails, CredentialError, isOutage } from '../errors.ts';
import { unlessAborted } from '../shared-work.ts';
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
  /** It may be sent twice although it is not a read: signing in. */
  readonly repeatable?: boolean;
}

const RETRIES_AFTER_OUTAGE = 3;
const RETRIES_AFTER_RATE_LIMIT = 10;
const LONGEST_BACKOFF = 30_000;
const MOST_REDIRECTS = 3;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const TLS_FAULT = /CERT|^UNABLE_TO_|^ERR_(SSL|OSSL|TLS)_|^EPROTO$/;
const SETTLED = new Error('the request has ended');

/** Gets a request answered: paces it, times it out, and sends it again where that is safe. */
export class Sender {
  readonly #options: SenderOptions;
  readonly #gates = new Map<string, AdaptiveLimiter>();
  readonly #verifier = new ReplyVerifier();

  constructor(options: SenderOptions) {
    this.#options = options;
  }

  /** A successful reply. Anything else is a `CloudError`. */
  async send(call: Call, guard: Guard = {}): Promise<HttpReply> {
    const gate = this.#gateFor(call);
    let [outages, rateLimits] = [0, 0];
    for (;;) {
      try {
        return await gate.through(guard.signal, () => this.#attempt(call, guard, gate, rateLimits));
      } catch (error) {
        if (!isOutage(error)) throw error;
        if (error.status === 429) {
          if (++rateLimits > RETRIES_AFTER_RATE_LIMIT) throw error;
          continue;
        }
        const isSafe = isRead(call.method) || call.repeatable || error.details.neverSent;
        if (!isSafe || outages === RETRIES_AFTER_OUTAGE) throw error;
        await this.#options.clock.sleep(this.#backoff(200, outages++), guard.signal);
      }
    }
  }

  async #attempt(call: Call, guard: Guard, gate: AdaptiveLimiter, rateLimits: number): Promise<HttpReply> {
    // Asked last of all: the right to act may have lapsed while this request waited at the gate.
    if (!isRead(call.method)) await guard.beforeMutation?.();
    const reply = await this.#followingRedirects(call, guard.signal);
    // Version documents come with 300.
    const succeeded = reply.status <= 300;
    const objection = (succeeded || reply.status === 404) && this.#verifier.objection(call, reply);
    if (objection) throw foreignReply(call, reply.status, objection);
    if (reply.status < 400 && !succeeded) {
      throw foreignReply(
        call,
        reply.status,
        `and it redirects to ${reply.headers.location?.split('?')[0] ?? 'nowhere'}`,
      );
    }
    if (succeeded) {
      gate.speedUp();
      return reply;
    }
    const { rateLimited, retryAfter, ...refusal } = readErrorResponse(reply, this.#options.clock.now());
    if (rateLimited) {
      gate.slowDown(retryAfter ?? this.#backoff(1000, rateLimits));
      throw failure(call, { ...refusal, status: 429, neverSent: true });
    }
    throw failure(call, { ...refusal, status: reply.status });
  }

  /** A token is never taken to another host, nor from https to http. */
  async #followingRedirects(call: Call, signal: AbortSignal | undefined, left = MOST_REDIRECTS): Promise<HttpReply> {
    const reply = await this.#exchange(call, signal);
    const { location } = reply.headers;
    const mayFollow = reply.status === 307 || reply.status === 308 || (isRead(call.method) && reply.status > 300);
    if (!mayFollow || reply.status >= 400 || !location || left === 0 || !URL.canParse(location, call.url)) return reply;
    const [from, to] = [new URL(call.url), new URL(location, call.url)];
    if (to.hostname !== from.hostname) return reply;
    const url = to.protocol === 'https:' ? to.href : from.origin + to.pathname + to.search;
    return this.#followingRedirects({ ...call, url }, signal, left - 1);
  }

  async #exchange(call: Call, signal: AbortSignal | undefined): Promise<HttpReply> {
    const { clock, transport, timeout, debug } = this.#options;
    signal?.throwIfAborted();
    const [request, timer] = [new AbortController(), new AbortController()];
    const cancel = (): void => request.abort(signal?.reason);
    signal?.addEventListener('abort', cancel);
    clock.sleep(timeout, timer.signal).then(
      () => request.abort(new Error(`no reply within ${timeout / 1000} s`)),
      () => undefined,
    );
    const { method, url, headers, body } = call;
    const started = clock.now();
    try {
      const reply = await unlessAborted(
        transport({ method, url, headers, body, signal: request.signal }),
        request.signal,
      );
      debug?.(debugLine(call, reply, clock.now() - started));
      return reply;
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof CredentialError) throw error;
      debug?.(debugLine(call, (error as NodeJS.ErrnoException).code ?? 'no reply', clock.now() - started));
      throw unanswered(call, error as NodeJS.ErrnoException);
    } finally {
      timer.abort(SETTLED);
      signal?.removeEventListener('abort', cancel);
    }
  }

  #backoff(first: number, attempt: number): number {
    return Math.min(LONGEST_BACKOFF, first * 2 ** attempt) * (0.75 + this.#options.random.fraction() / 2);
  }

  #gateFor({ service, url }: Call): AdaptiveLimiter {
    const key = `${service} ${url.split('/', 3)[2]}`;
    const gate = this.#gates.get(key) ?? new AdaptiveLimiter(this.#options.clock, this.#options.concurrency);
    this.#gates.set(key, gate);
    return gate;
  }
}

type Addressed = Pick<Call, 'service' | 'method' | 'url'>;

export const failure = (
  { service, method, url }: Addressed,
  details: Omit<CloudErrorDetails, 'service' | 'method' | 'url'>,
): CloudError => new CloudError({ service, method, url, ...details });

/** A reply that is not the service's answer counts as none: the request's outcome is unknown. */
export const foreignReply = (call: Addressed, foreignStatus: number, objection: string): CloudError =>
  failure(call, {
    status: 0,
    foreignStatus,
    reason: `${call.method} ${shownUrl(call)} got ${foreignStatus} ${objection}`,
  });

function unanswered(call: Call, { code = '', message, syscall }: NodeJS.ErrnoException): Error {
  const { origin } = new URL(call.url);
  if (TLS_FAULT.test(code)) {
    return new CredentialError(
      `no trusted TLS connection to ${origin} (${code}); check the URL, and cacert, cert and key in clouds.yaml ` +
        'or OS_CACERT, OS_CERT and OS_KEY',
    );
  }
  if (/INVALID_(CHAR|HTTP_TOKEN|ARG)/.test(code))
    return new Error(`this request cannot be sent to ${origin}: ${message}`);
  const neverSent = NEVER_CONNECTED.test(code) || syscall === 'connect';
  return failure(call, { status: 0, reason: `${message || code} (${origin})`, neverSent });
}
