import { createContext, use } from 'react';
import type { Session } from '../../src/api/dashboard/protocol.ts';

export const SessionContext = createContext<Session | undefined>(undefined);

export const useMayChange = (): boolean => use(SessionContext)?.mayChange ?? false;
