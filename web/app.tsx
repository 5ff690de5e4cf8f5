import type { ReactNode } from 'react';
import type { Session } from '../src/api/dashboard/protocol.ts';
import { ErrorBoundary, Loaded } from './components/states.tsx';
import { ThemeSwitch } from './components/theme-switch.tsx';
import { EditorPage } from './editor/editor-page.tsx';
import { request } from './lib/api.ts';
import { useRoute } from './lib/route.ts';
import { SessionContext } from './lib/session.ts';
import { setToken, useToken } from './lib/token.ts';
import { useLoad } from './lib/use-load.ts';
import { SignIn } from './pages/sign-in.tsx';
import { StackList } from './pages/stack-list.tsx';
import { StackPage } from './stack/stack-page.tsx';

function Page(): ReactNode {
  const route = useRoute();
  return (
    <ErrorBoundary key={`${route.page} ${'stack' in route && route.stack}`}>
      {route.page === 'list' && <StackList />}
      {route.page === 'editor' && <EditorPage stack={route.stack} />}
      {route.page === 'stack' && <StackPage route={route} />}
    </ErrorBoundary>
  );
}

function Frame({ session, children }: { session?: Session; children: ReactNode }): ReactNode {
  return (
    <>
      <header className="top">
        <a className="brand" href="#/">
          <img src="icon.svg" alt="" width={22} height={22} />
          Brazier
        </a>
        {session && (
          <span className="muted clip">
            {session.user} in <b>{session.project}</b>
            {session.region && ` · ${session.region}`}
            {!session.mayChange && ' · read-only'}
          </span>
        )}
        <ThemeSwitch />
        {useToken() && (
          <button type="button" className="quiet" onClick={() => setToken(undefined)}>
            Sign out
          </button>
        )}
      </header>
      <main>{children}</main>
    </>
  );
}

function SignedIn(): ReactNode {
  const load = useLoad('session', (signal) => request<Session>('session', { signal }));
  return (
    <Frame session={load.value}>
      <Loaded load={load}>
        {(session) => (
          <SessionContext value={session}>
            <Page />
          </SessionContext>
        )}
      </Loaded>
    </Frame>
  );
}

export function App(): ReactNode {
  const token = useToken();
  if (token) return <SignedIn key={token} />;
  return (
    <Frame>
      <SignIn />
    </Frame>
  );
}
