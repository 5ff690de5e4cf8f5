import { memoized } from '../../runtime/promises.ts';
import type { Prompter } from '../auth.ts';
import { CredentialError } from '../errors.ts';

/** Asks for the secrets that the settings leave out. Each is asked for once, so renewing a token needs nobody. */
export class SecretPrompts {
  readonly #prompter: Prompter | undefined;
  readonly #answers = new Map<string, Promise<string>>();

  constructor(prompter: Prompter | undefined) {
    this.#prompter = prompter;
  }

  ask(secret: 'Password' | 'Passcode', user: string | undefined): Promise<string> {
    return memoized(this.#answers, secret, async () => {
      const answer = await this.#prompter?.askSecret?.(`${secret} for ${user}: `);
      if (answer) return answer;
      const why = this.#prompter?.askSecret ? 'none was entered' : 'there is no terminal to ask for it on';
      throw new CredentialError(`signing in as ${user} needs a ${secret.toLowerCase()}, and ${why}`);
    });
  }
}
