import type { Cloud } from '../../../openstack/cloud.ts';
import { ZAQAR } from '../../../openstack/zaqar.ts';
import { type Host, NOT_LISTENING } from '../../../provider/host.ts';
import type { Problem } from '../../../provider/resource-type.ts';

export const SIGNAL_TRANSPORTS = ['CFN_SIGNAL', 'TEMP_URL_SIGNAL', 'HEAT_SIGNAL', 'NO_SIGNAL', 'ZAQAR_SIGNAL'] as const;

const NEEDS: Readonly<Record<string, 'listener' | 'user' | 'swift' | 'zaqar'>> = {
  CFN_SIGNAL: 'listener',
  TOKEN_SIGNAL: 'listener',
  POLL_SERVER_CFN: 'listener',
  HEAT_SIGNAL: 'user',
  POLL_SERVER_HEAT: 'user',
  TEMP_URL_SIGNAL: 'swift',
  POLL_TEMP_URL: 'swift',
  ZAQAR_SIGNAL: 'zaqar',
  ZAQAR_MESSAGE: 'zaqar',
};

export interface TransportContext {
  readonly cloud: Cloud;
  readonly host: Host;
}

/** The reason why this process or cloud cannot serve the transport, if there is one. */
export async function whyUnavailable(
  { cloud, host }: TransportContext,
  transport: string,
): Promise<string | undefined> {
  const [need, { listening, stackDomain }] = [NEEDS[transport], host.guests];
  if (need === 'listener' && !listening) {
    const throughSwift = transport === 'POLL_SERVER_CFN' ? 'POLL_TEMP_URL' : 'TEMP_URL_SIGNAL';
    return `with ${transport}, ${NOT_LISTENING} (${throughSwift} needs no listener)`;
  }
  if (need === 'zaqar' && !(await cloud.has(ZAQAR))) return `${transport} needs Zaqar, and the cloud has none`;
  if ((need === 'user' || need === 'zaqar') && !stackDomain)
    return `${transport} needs a server that has a stack_domain for its guests' users`;
  if (need === 'swift' && !(await cloud.has('swift'))) return `${transport} needs Swift, and the cloud has none`;
  return undefined;
}

export async function transportProblems(world: TransportContext, name: string, transport?: string): Promise<Problem[]> {
  const message = transport && (await whyUnavailable(world, transport));
  return message ? [{ path: [name], message }] : [];
}

/** A hint for the description of a wait, if this process cannot receive the awaited signal. */
export const listenerHint = ({ host }: TransportContext): string =>
  host.guests.listening ? '' : ', which cannot come without --signal-url';

export const listenerProblems = async ({ host }: TransportContext): Promise<Problem[]> =>
  host.guests.listening ? [] : [{ message: NOT_LISTENING }];
