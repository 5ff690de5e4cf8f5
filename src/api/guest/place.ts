import type { FastifyReply, FastifyRequest } from 'fastify';
import { once } from '../../runtime/promises.ts';
import { readText } from '../http/body.ts';
import { ReadBudgetError, withReadBudget } from '../threads/read-budget.ts';
import type { GuestServices } from './request.ts';

/** A deployment's outputs hold all that its script printed. */
const MAX_SIGNAL_BYTES = 4 * 1024 * 1024;

/**
 * Answers a guest's request on this thread, or on a worker thread if it turns out to be large. `answer` must verify the
 * access key before it reads the state or the body, so that only real guests reach a thread.
 */
export async function placeGuestRequest(
  { threads, guestAuthenticator }: GuestServices,
  request: FastifyRequest,
  reply: FastifyReply,
  access: string,
  answer: (readBody: () => Promise<string>) => Promise<FastifyReply>,
): Promise<FastifyReply> {
  const readBody = once(() => readText(request.raw, MAX_SIGNAL_BYTES));
  if (!threads) return answer(readBody);
  try {
    return await withReadBudget(() => answer(readBody));
  } catch (error) {
    if (!(error instanceof ReadBudgetError)) throw error;
  }
  const projectId = await guestAuthenticator.projectOf(access);
  return threads.forward(projectId ?? access, request, request.method === 'GET' ? undefined : await readBody(), reply);
}
