import { inProgress, isBusy } from '../../engine/index.ts';
import { notSupported, refuseFor } from '../errors.ts';
import type { Session } from '../session.ts';
import type { ProtectOptions } from '../stacks.ts';
import { parsePath, requireInstances } from './reorganise/requests.ts';
import { send } from './stack-watcher.ts';

export async function protect(
  session: Session,
  stack: string,
  { paths = [], isProtected, message }: ProtectOptions,
): Promise<void> {
  const state = await session.live(stack);
  if (state.parentId !== undefined) throw notSupported('Protecting a nested stack directly');
  // Refusing here avoids starting a worker, which would continue the stack's work.
  if (isBusy(state)) refuseFor(inProgress(state));
  const { tree } = (await session.open(state)).run;
  for (const path of paths) requireInstances(tree, path);
  const { userName: user } = await session.caller.cloud.identity();
  await send(session, state.id, { kind: 'protect', paths: paths.map(parsePath), isProtected, user, message });
}
