import { type Clock, steadyClock } from '../runtime/clock.ts';
import { isRenewable, type Prompter } from './auth.ts';
import type { Guard } from './cloud.ts';
import type { CloudConfig } from './config.ts';
import { isOutage } from './errors.ts';
import { RequestTracker } from './guard.ts';
import type { Sender } from './http/sender.ts';
import { type IssuedToken, SignIn } from './sign-in/sign-in.ts';

export interface Token extends IssuedToken {
  /** By our clock, which need not agree with Keystone's. */
  readonly renewAt: number;
}

const RENEWAL_MARGIN = 5 * 60_000;

/** Keeps one valid token for all requests. */
export class Session {
  readonly #signIn: SignIn;
  readonly #isRenewable: boolean;
  readonly #clock: Clock;
  readonly #requests = new RequestTracker();
  #token: Token | undefined;
  #signingIn: Promise<Token> | undefined;

  constructor(config: CloudConfig, sender: Sender, clock: Clock, prompter?: Prompter) {
    this.#signIn = new SignIn({ config, sender, clock, prompter, guard: { watch: this.#requests.watch } });
    this.#isRenewable = isRenewable(config.auth);
    this.#clock = steadyClock(clock);
  }

  async token(guard: Guard): Promise<Token> {
    const held = this.#token;
    if (held && this.#clock.now() < held.renewAt) return held;
    return this.#requests.waitFor(this.#renewed(), guard);
  }

  async #renewed(): Promise<Token> {
    this.#signingIn ??= this.#obtain().finally(() => {
      this.#signingIn = undefined;
    });
    try {
      this.#token = await this.#signingIn;
      return this.#token;
    } catch (error) {
      // Renewal is early, so the old token may well outlast Keystone's trouble.
      if (this.#token && isOutage(error)) return this.#token;
      throw error;
    }
  }

  /** A token other than the one that a service has just refused. All who were refused share one renewal. */
  async replace(refused: Token, guard: Guard): Promise<Token> {
    this.#signIn.checkRepeatable();
    if (this.#token === refused) this.#token = undefined;
    return this.token(guard);
  }

  async #obtain(): Promise<Token> {
    const token = await this.#signIn.run();
    const { expires_at, issued_at } = token.details;
    const now = this.#clock.now();
    const life = Date.parse(expires_at) - (issued_at ? Date.parse(issued_at) : now);
    const renewsEarly = this.#isRenewable && life > 0;
    return { ...token, renewAt: renewsEarly ? now + life - Math.min(RENEWAL_MARGIN, life / 5) : Infinity };
  }
}
