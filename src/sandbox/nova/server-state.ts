import {
  type CloudState,
  conflict,
  defineTransition,
  HttpError,
  owns,
  preciseTimestamp,
  type Request,
} from '../kit/index.ts';
import { type Server, servers, type VmState } from './tables.ts';

export const HOST_DELAY = 100;

const BY_STATE: Record<VmState, string> = {
  building: 'BUILD',
  active: 'ACTIVE',
  stopped: 'SHUTOFF',
  paused: 'PAUSED',
  suspended: 'SUSPENDED',
  resized: 'VERIFY_RESIZE',
  rescued: 'RESCUE',
  shelved: 'SHELVED',
  shelved_offloaded: 'SHELVED_OFFLOADED',
  error: 'ERROR',
  'soft-delete': 'SOFT_DELETED',
};

const BY_TASK: Readonly<Record<string, string>> = {
  rebooting: 'REBOOT',
  rebooting_hard: 'HARD_REBOOT',
  updating_password: 'PASSWORD',
  rebuilding: 'REBUILD',
  resize_prep: 'RESIZE',
  resize_reverting: 'REVERT_RESIZE',
};

export const statusOf = ({ held, task_state, vm_state }: Server): string =>
  held ?? BY_TASK[task_state ?? ''] ?? BY_STATE[vm_state];

export const isInDownCell = (cloud: CloudState, server: Server): boolean =>
  cloud.faults.take('down-cell', server) !== undefined;

export const ownServer = ({ cloud, caller, params }: Request<'id'>): Server =>
  servers(cloud).require(params.id, (server) => owns(caller, server));

export function findServer(request: Request<'id'>): Server {
  const server = ownServer(request);
  if (isInDownCell(request.cloud, server)) throw new HttpError(500, 'Unexpected API Error. The cell does not answer.');
  return server;
}

export function requireUnlocked({ cloud, caller }: Request, server: Server): void {
  if ((server.locked && !caller.admin) || cloud.faults.take('lock-server', server)) {
    throw conflict(`Instance ${server.id} is locked`);
  }
}

export function requireState(server: Server, action: string, states: readonly VmState[]): void {
  if (server.held || !states.includes(server.vm_state)) {
    throw conflict(
      `Cannot '${action}' instance ${server.id} while it is in vm_state ${server.held?.toLowerCase() ?? server.vm_state}`,
    );
  }
}

/** The check before most changes: the server is not locked, is in one of these states, and has no task. */
export function requireReady(request: Request, server: Server, action: string, states: readonly VmState[]): void {
  requireUnlocked(request, server);
  requireIdle(server, action, states);
}

export function requireIdle(server: Server, action: string, states: readonly VmState[]): void {
  requireState(server, action, states);
  if (server.task_state)
    throw conflict(`Cannot '${action}' instance ${server.id} while it is in task_state ${server.task_state}`);
  if (!server.launched_at) throw conflict(`Instance ${server.id} is in an invalid state for '${action}'`);
}

const endHold = defineTransition<string>('nova.endHold', (cloud, id) => {
  if (servers(cloud).get(id)) servers(cloud).update(id, { held: undefined });
});

/** Applies a `hold-server` fault, which imitates an operator who acts on the server while a client waits for it. */
export function applyHoldFault(cloud: CloudState, server: Server): void {
  const fault = cloud.faults.take('hold-server', server);
  if (!fault) return;
  servers(cloud).update(server.id, { held: String(fault.spec.status) });
  endHold(cloud, fault.by, server.id);
}

const finishTask = defineTransition<{ id: string; task: string; changes: Partial<Server> }>(
  'nova.finishTask',
  (cloud, { id, task, changes }) => {
    if (servers(cloud).get(id)?.task_state !== task) return;
    servers(cloud).update(id, { task_state: null, ...changes });
    if (task === 'rebuilding' || task === 'resize_prep')
      applyHoldFault(cloud, servers(cloud).update(id, { launched_at: preciseTimestamp(cloud) }));
  },
);

/** Sets the task state now. After `HOST_DELAY`, clears it and applies `changes`. */
export function startTask(cloud: CloudState, { id }: Server, task: string, changes: Partial<Server> = {}): void {
  servers(cloud).update(id, { task_state: task });
  finishTask(cloud, HOST_DELAY, { id, task, changes });
}
