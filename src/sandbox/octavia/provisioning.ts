import { type CloudState, conflict, defineTransition } from '../kit/index.ts';
import { deletePort } from '../neutron/devices.ts';
import { ports } from '../neutron/tables.ts';
import { balancers, listeners, members, monitors, policies, pools, rules } from './tables.ts';

const BUILD_TIME = 1500;
const CHANGE_TIME = 500;

/** Parents come before their children. */
const TABLES = [balancers, listeners, pools, members, monitors, policies, rules];

const finishChange = defineTransition<string>('octavia.finishChange', (cloud, id) => {
  const balancer = balancers(cloud).require(id);
  const fails = cloud.faults.take('fail-load-balancer', { id, name: String(balancer.name) }) !== undefined;
  const gone = new Set<string | null>();
  for (const table of TABLES) {
    for (const part of table(cloud).where('balancer', id)) {
      if (!fails && (part.provisioning_status === 'PENDING_DELETE' || gone.has(part.parent))) {
        gone.add(part.id);
        table(cloud).delete(part.id);
      } else if (part.provisioning_status.startsWith('PENDING')) {
        const operating_status = part.admin_state_up && !fails ? 'ONLINE' : 'OFFLINE';
        table(cloud).update(part.id, { provisioning_status: fails ? 'ERROR' : 'ACTIVE', operating_status });
      }
    }
  }
  for (const { id: listener, default_pool_id: pool } of listeners(cloud).where('balancer', id))
    if (gone.has(pool as string)) listeners(cloud).update(listener, { default_pool_id: null });
  if (gone.has(id) && ports(cloud).get(balancer.vip_port_id as string))
    deletePort(cloud, balancer.vip_port_id as string);
});

export const beginBuild = (cloud: CloudState, id: string): void => finishChange(cloud, BUILD_TIME, id);

/** Locks the load balancer for one change to it or under it. */
export function beginChange(cloud: CloudState, id: string, allowedFrom: readonly string[] = ['ACTIVE']): void {
  if (!allowedFrom.includes(balancers(cloud).require(id).provisioning_status))
    throw conflict(`Load Balancer ${id} is immutable and cannot be updated.`);
  balancers(cloud).update(id, { provisioning_status: 'PENDING_UPDATE' });
  finishChange(cloud, CHANGE_TIME, id);
}
