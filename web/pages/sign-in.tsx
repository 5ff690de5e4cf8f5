import { type ReactNode, type SyntheticEvent, useState } from 'react';
import type { SignInMethod } from '../../src/api/dashboard/protocol.ts';
import { ErrorNotice, Loaded } from '../components/states.tsx';
import { RequestError, request } from '../lib/api.ts';
import { useTitle } from '../lib/route.ts';
import { setToken, tokenWasRefused } from '../lib/token.ts';
import { useLoad, useTask } from '../lib/use-load.ts';

interface Input {
  readonly name: string;
  readonly label: string;
  readonly type?: 'password';
  readonly autoComplete?: string;
  readonly defaultValue?: string;
  readonly placeholder?: string;
  readonly required?: false;
}

const KEYSTONE_METHODS: Readonly<Record<string, readonly Input[]>> = {
  Password: [
    { name: 'user', label: 'User', autoComplete: 'username' },
    { name: 'password', label: 'Password', type: 'password', autoComplete: 'current-password' },
    { name: 'project', label: 'Project', required: false, placeholder: 'Your default project' },
    { name: 'domain', label: 'Domain', defaultValue: 'Default' },
  ],
  Token: [{ name: 'token', label: 'Token', type: 'password' }],
};

const SECRET: readonly Input[] = [{ name: 'token', label: 'Secret', type: 'password' }];

async function signIn(body: Record<string, string>, refusal: string): Promise<void> {
  const token = body.token?.trim() ?? (await request<{ token: string }>('sign-in', { body })).token;
  if (!/^[!-~]+$/.test(token)) throw new Error(refusal);
  await request('session', { token }).catch((error: unknown) => {
    throw error instanceof RequestError && error.status === 401 ? new Error(refusal) : error;
  });
  setToken(token);
}

function SignInForm({ auth }: SignInMethod): ReactNode {
  const [method, setMethod] = useState('Password');
  const task = useTask();
  const isPersonal = auth === 'personal';
  const submit = (event: SyntheticEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const body = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
    task.run(() =>
      signIn(body, isPersonal ? "That is not this server's secret." : 'Keystone does not know this token.'),
    );
  };
  return (
    <form className="card sign-in" onSubmit={submit}>
      <h1>{isPersonal ? 'Sign in' : 'Sign in to OpenStack'}</h1>
      {isPersonal ? (
        <p className="muted">
          Paste the secret that <code>brazier serve</code> printed when it started.
        </p>
      ) : (
        <label>
          Method
          <select value={method} onChange={({ target }) => setMethod(target.value)}>
            {Object.keys(KEYSTONE_METHODS).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      {(isPersonal ? SECRET : KEYSTONE_METHODS[method])?.map(({ label, ...input }) => (
        <label key={input.name}>
          {label}
          <input required spellCheck={false} {...input} />
        </label>
      ))}
      <ErrorNotice error={task.error ?? (tokenWasRefused() ? 'Your sign-in is no longer valid.' : undefined)} />
      <button type="submit" className="primary" aria-busy={task.busy}>
        Sign in
      </button>
    </form>
  );
}

export function SignIn(): ReactNode {
  useTitle('Sign in');
  const offer = useLoad('offer', (signal) => request<SignInMethod>('sign-in', { signal }));
  return <Loaded load={offer}>{({ auth }) => <SignInForm auth={auth} />}</Loaded>;
}
