import { Refusal } from '../../app/errors.ts';
import { CredentialError } from '../../openstack/errors.ts';
import { type Clock, steadyClock } from '../../runtime/clock.ts';
import { isJsonObject, type Json } from '../../runtime/json.ts';
import type { HttpReply, HttpRequest, Transport } from '../../runtime/transport.ts';
import { decode, encode } from './encoding.ts';
import { errorOf, ServerError } from './failures.ts';
import { METHODS, usesGet } from './methods.ts';
import { BASE_PATH, type MethodName, type Outcome } from './protocol.ts';

/** How long a server that has answered before is waited for, which is enough for a restart. */
const PATIENCE_MILLISECONDS = 60_000;
const RETRY_MILLISECONDS = 500;
const REQUEST_MILLISECONDS = 600_000;

export interface SignIn {
  readonly token: string;
  /** The server refuses the request if it keeps the stacks of another region. */
  readonly region?: string;
}

export interface ConnectionOptions {
  /** Without a trailing slash. */
  readonly url: string;
  readonly clock: Clock;
  readonly transport: Transport;
  readonly signIn: () => Promise<SignIn>;
  readonly debug?: (line: string) => void;
  readonly warn?: (message: string) => void;
}

/** A request that got no answer from Brazier, for a reason that may pass. */
interface Outage {
  readonly cause: string;
  /** True if the request certainly had no effect. */
  readonly wasRefused: boolean;
}

function parseBody({ body }: HttpReply): Json | undefined {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** Calls methods on a server, and throws what they threw there. */
export class ServerConnection {
  readonly #options: ConnectionOptions;
  readonly #closing = new AbortController();
  #hasAnswered = false;

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** A change is sent again only if it certainly had no effect. */
  async call(name: MethodName, args: readonly unknown[], signal?: AbortSignal): Promise<unknown> {
    const { url, warn } = this.#options;
    const clock = steadyClock(this.#options.clock);
    let failingSince: number | undefined;
    for (;;) {
      const outcome = await this.#attempt(name, args, signal);
      if ('failure' in outcome) throw errorOf(outcome.failure);
      if ('ok' in outcome) return outcome.result;

      const problem = `The server at ${url} did not answer (${outcome.cause}).`;
      if (METHODS[name].kind === 'change' && !outcome.wasRefused)
        throw new ServerError(`${problem} It may have accepted the request: look at the stack before you try again.`);
      if (!this.#hasAnswered || clock.now() - (failingSince ?? clock.now()) >= PATIENCE_MILLISECONDS)
        throw new ServerError(problem);
      // The progress display asks `why` beside the command's own request, and one warning is enough.
      if (failingSince === undefined && name !== 'why') warn?.(`${problem} Trying again.`);
      failingSince ??= clock.now();
      await this.pause(signal);
    }
  }

  /** Waits before asking again. */
  pause(signal?: AbortSignal): Promise<void> {
    return this.#options.clock.sleep(RETRY_MILLISECONDS, this.#stopper(signal));
  }

  /** Ends the requests that are under way. What the server has accepted goes on. */
  close(): void {
    this.#closing.abort();
  }

  #stopper(...signals: (AbortSignal | undefined)[]): AbortSignal {
    return AbortSignal.any([this.#closing.signal, ...signals.filter((signal) => signal !== undefined)]);
  }

  async #request(name: MethodName, args: readonly unknown[]): Promise<HttpRequest> {
    const { token, region = '' } = await this.#options.signIn();
    const fields = { args: JSON.stringify(encode(args)), region };
    const url = `${this.#options.url}${BASE_PATH}/${name}`;
    const headers = { 'x-auth-token': token };
    if (usesGet(METHODS[name])) return { method: 'GET', url: `${url}?${new URLSearchParams(fields)}`, headers };
    return {
      method: 'POST',
      url,
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify(fields),
    };
  }

  async #attempt(name: MethodName, args: readonly unknown[], signal?: AbortSignal): Promise<Outcome | Outage> {
    const { clock, transport, debug } = this.#options;
    const request = await this.#request(name, args);
    const late = new AbortController();
    const end = (): void => late.abort();
    clock.sleep(REQUEST_MILLISECONDS, late.signal).then(end, end);
    let reply: HttpReply;
    try {
      reply = await clock.during(transport({ ...request, signal: this.#stopper(signal, late.signal) }));
    } catch (error) {
      this.#stopper(signal).throwIfAborted();
      const { code, message } = error as NodeJS.ErrnoException;
      return {
        cause: late.signal.aborted ? 'timed out' : message || String(code),
        wasRefused: code === 'ECONNREFUSED',
      };
    } finally {
      end();
    }
    // The query is left out, because it holds the arguments.
    debug?.(`${request.method} ${request.url.split('?', 1)[0]} ${reply.status}`);
    return this.#read(name, reply);
  }

  #read(name: MethodName, reply: HttpReply): Outcome | Outage {
    const { status, headers } = reply;
    const { url } = this.#options;
    const body = parseBody(reply);
    if (status === 200 && isJsonObject(body) && typeof body.ok === 'boolean') {
      this.#hasAnswered = true;
      return decode(body) as Outcome;
    }
    const error = isJsonObject(body) && isJsonObject(body.error) ? body.error : undefined;
    const message = String(error?.message ?? `status ${status}, in an answer that is not from Brazier`);
    if (status === 413) throw new Refusal('limit', `The request is too large for a proxy in front of ${url}.`);
    if (status === 429 || status > 500 || (!error && this.#hasAnswered))
      return { cause: message, wasRefused: status === 429 };
    if (status === 500) throw new ServerError(`${url}: ${message} Request id: ${headers['x-openstack-request-id']}.`);
    if (!error || status === 404 || status === 405)
      throw new Refusal(
        'not-supported',
        `${url} is not a Brazier server, or is too old for "${name}" (status ${status}).`,
      );
    if (status === 401) {
      const isPersonal = !headers['www-authenticate']?.startsWith('Keystone');
      const advice = isPersonal
        ? 'It is in personal mode: set BRAZIER_SECRET to the secret that it printed.'
        : 'It takes Keystone credentials: name its cloud with --os-cloud, and unset BRAZIER_SECRET.';
      throw new CredentialError(`The server at ${url} did not accept the credentials. ${advice}`);
    }
    if (status === 403 || error.type === 'MissingCredentialError') throw new CredentialError(message);
    throw new Refusal(error.type === 'RequestLimitExceeded' ? 'limit' : 'invalid', message);
  }
}
