import type { RequestOptions } from '../../openstack/cloud.ts';
import { type Entity, type EntityKind, listEntities } from '../../openstack/keystone.ts';
import { type Context, ResourceFailure } from '../../provider/context.ts';
import type { Assessment } from '../../provider/resource-type.ts';
import { inDescription, type Marker, type RestDeclaration } from '../../provider/rest/rest-resource.ts';
import { must, type Prop, prop } from '../../provider/schema-builders.ts';

/** Options for a property that names one of Keystone's objects. */
export const naming = (kind: EntityKind) =>
  ({ refersTo: `keystone.${kind}`, constraints: [must.be(`keystone.${kind}`)] }) as const;

export const nameOf = (kind: EntityKind): Prop<string | undefined> =>
  prop.string({ updatable: true, doc: `Name of the ${kind}; by default a generated one.` });

export const domainOf = (kind: EntityKind): Prop<string> =>
  prop.string({ default: 'default', updatable: true, ...naming('domain'), doc: `Domain that the ${kind} belongs to.` });

export const enabledFlag = (doc: string): Prop<boolean> => prop.boolean({ default: true, updatable: true, doc });

type EntityApi = Pick<
  RestDeclaration<unknown, Entity>,
  'service' | 'key' | 'updateMethod' | 'deletesAtOnce' | 'marker'
>;

/** Keystone stores a description on any object, and completes each request before it replies. */
export function entityApi(kind: EntityKind, marker: Marker = inDescription): EntityApi & { path: string } {
  return { service: 'keystone', path: `/${kind}s`, key: kind, updateMethod: 'PATCH', deletesAtOnce: true, marker };
}

/** Descriptions cannot be searched, so `query` narrows the list by other fields. */
export async function recoverByDescription(
  ctx: Context,
  kind: EntityKind,
  query: RequestOptions['query'],
): Promise<string[]> {
  const { entities, truncated } = await listEntities(ctx.cloud, kind, query);
  const ours = entities.filter(({ description }) => description === ctx.marker).map(({ id }) => id);
  if (ours.length > 0 || !truncated) return ours;
  throw new ResourceFailure(
    `Keystone cut its list of ${kind}s short, so one with the description ${ctx.marker} may exist unseen`,
  );
}

interface NameInDomain {
  readonly name?: string;
  readonly domain?: string;
}

/** A name is unique in its domain, whatever its case. */
export const holdsName =
  (kind: EntityKind) =>
  ({ name, domain = '' }: NameInDomain): string[] =>
    name === undefined ? [] : [`keystone-${kind}:${domain}:${name.toLowerCase()}`];

export const staysInDomain =
  (kind: EntityKind) =>
  ({ before, after }: { before: NameInDomain; after: NameInDomain }): Assessment =>
    after.domain === undefined || after.domain === before.domain
      ? {}
      : { refuse: `Keystone cannot move a ${kind} to another domain; rename the resource to get a new ${kind}` };

/** Fails the delete if the object has children, which Keystone would delete too and which the stack does not own. */
export async function refuseIfHasChildren(
  ctx: Context,
  parent: string,
  kinds: readonly EntityKind[],
  query: RequestOptions['query'],
): Promise<void> {
  const lists = await Promise.all(kinds.map((kind) => listEntities(ctx.cloud, kind, query)));
  const left = lists.flatMap(({ entities }, index) => entities.map(({ id, name }) => `${kinds[index]} ${name || id}`));
  if (left.length > 0) throw new ResourceFailure(`deleting ${parent} would also delete ${left.join(', ')}`);
}
