import type { CloudState } from '../kit/index.ts';
import { type Assignment, assignments, memberships, type Role, roles } from './tables.ts';

const IMPLIED_ROLES = new Map([
  ['admin', ['member', 'reader']],
  ['member', ['reader']],
]);

export type Grant = Omit<Assignment, 'id'>;

export const grantId = ({ actor_id, target_id, role_id }: Grant): string => `${target_id}/${actor_id}/${role_id}`;

export function grant(cloud: CloudState, assignment: Grant): void {
  assignments(cloud).put({ id: grantId(assignment), ...assignment });
}

/** What the user was granted, directly or through a group. */
export function assignmentsOf(cloud: CloudState, userId: string): Assignment[] {
  const joined = memberships(cloud).where('user_id', userId);
  return [userId, ...joined.map(({ group_id }) => group_id)].flatMap((id) => assignments(cloud).where('actor_id', id));
}

export function withImpliedRoles(cloud: CloudState, roleIds: readonly string[]): Role[] {
  const direct = roleIds.flatMap((id) => roles(cloud).get(id) ?? []);
  const implied = direct.flatMap(({ name }) => IMPLIED_ROLES.get(name) ?? []);
  const all = new Set([...direct, ...implied.flatMap((name) => roles(cloud).where('name', name))]);
  // A domain's own roles never appear in tokens.
  return [...all].filter(({ domain_id }) => domain_id === null);
}

/** The user's roles on a project or a domain. */
export function rolesOn(cloud: CloudState, userId: string, targetId: string): Role[] {
  const granted = assignmentsOf(cloud, userId).filter(({ target_id }) => target_id === targetId);
  return withImpliedRoles(
    cloud,
    granted.map(({ role_id }) => role_id),
  );
}
