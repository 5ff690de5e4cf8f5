import { ignoreNotFound, isConflict } from '../../openstack/errors.ts';
import { type Context, type ObjectContext, pending, ResourceFailure } from '../../provider/context.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import type { Statuses, Verb } from '../../provider/rest/declaration.ts';
import {
  inLabelledTags,
  type RestDeclaration,
  type RestDefinition,
  type RestObject,
  restResource,
} from '../../provider/rest/rest-resource.ts';
import type { Props, PropsOf } from '../../provider/schema-builders.ts';
import { prop } from '../../provider/schema-builders.ts';

export const provisioning: Statuses<RestObject> = {
  field: 'provisioning_status',
  ready: ['ACTIVE'],
  failed: ['ERROR'],
  deleting: ['PENDING_DELETE'],
  gone: ['DELETED'],
};

export const nameProp = prop.string({ updatable: true, doc: 'Name to show. By default, a generated one.' });
export const descriptionProp = prop.string({ updatable: true, default: '', doc: 'Free text about it.' });
export const adminStateProp = prop.boolean({ updatable: true, default: true, doc: 'Whether it is switched on.' });

/**
 * True for a 409 that says that the load balancer is busy, and for any 409 on a delete. A duplicate is a permanent 409.
 */
export const isBusy = (error: unknown, verb: Verb): boolean =>
  isConflict(error) && (verb === 'delete' || /immutable|invalid state/i.test(error.reason));

export const balancerLockKey = (balancerId: string): string => `load-balancer:${balancerId}`;

/** The load balancer's status once no change is under way; `DELETED` if it is gone. */
export function settledStatus(ctx: Context, balancerId: string): Promise<string> {
  return ctx.until(`load balancer ${balancerId} to finish a change`, async () => {
    const reply = await ignoreNotFound(
      ctx.cloud.service('octavia').get<{ loadbalancer: RestObject }>(`/lbaas/loadbalancers/${balancerId}`),
    );
    const status = String(reply?.loadbalancer.provisioning_status ?? 'DELETED');
    return status.startsWith('PENDING') ? pending(`it is ${status}`) : status;
  });
}

export interface Parent {
  readonly kind: 'loadbalancer' | 'listener' | 'pool' | 'l7policy';
  readonly id: string;
}

const BALANCER = 'balancer';

/** The id of the load balancer that `parent` belongs to, or `undefined` if the parent is gone. */
async function balancerAbove(ctx: Context, { kind, id }: Parent): Promise<string | undefined> {
  if (kind === 'loadbalancer') return id;
  const remembered = ctx.peer(id)?.memo.get<string>(BALANCER);
  if (remembered) return remembered;
  type Linked = Record<string, { listener_id: string; loadbalancers: { id: string }[] }>;
  const path = `/lbaas/${kind === 'l7policy' ? 'l7policies' : `${kind}s`}/${id}`;
  const parent = (await ignoreNotFound(ctx.cloud.service('octavia').get<Linked>(path)))?.[kind];
  if (parent && kind === 'l7policy') return balancerAbove(ctx, { kind: 'listener', id: parent.listener_id });
  return parent?.loadbalancers[0]?.id;
}

async function balancerOf(ctx: Context, parent: Parent): Promise<string | undefined> {
  const remembered = ctx.memo.get<string>(BALANCER);
  const found = remembered ?? (await balancerAbove(ctx, parent));
  if (found !== remembered) await ctx.memo.set(BALANCER, found);
  return found;
}

class BalancerInError extends ResourceFailure {
  readonly balancerId: string;

  constructor(balancerId: string) {
    super(
      `load balancer ${balancerId} is in ERROR, and Octavia accepts no change to it until it is failed over or deleted`,
    );
    this.balancerId = balancerId;
  }
}

/** Runs `work` under the load balancer's lock, once it is idle. Octavia accepts only one change to it at a time. */
export async function whenBalancerIdle<T>(ctx: Context, parent: Parent, work: () => Promise<T>): Promise<T> {
  const balancerId = await balancerOf(ctx, parent);
  if (!balancerId) return work();
  return ctx.withLock(balancerLockKey(balancerId), async () => {
    if ((await settledStatus(ctx, balancerId)) === 'ERROR') throw new BalancerInError(balancerId);
    return work();
  });
}

type PartDefinition<S extends Props> = Omit<RestDefinition<S, RestObject>, 'api' | 'override'> & {
  readonly api: Omit<RestDeclaration<PropsOf<S>, RestObject>, 'service' | 'marker'>;
  parent(properties: PropsOf<S>): Parent;
};

/** Declares something that lives under a load balancer. A step ends when the load balancer is ACTIVE again. */
export function balancerPart<S extends Props>({ parent, api, ...definition }: PartDefinition<S>): LeafType {
  const afterChange = (ctx: ObjectContext, properties: PropsOf<S>): Promise<void> =>
    whenBalancerIdle(ctx, parent(properties), async () => undefined);
  return restResource<S>({
    ...definition,
    api: {
      service: 'octavia',
      marker: inLabelledTags,
      status: provisioning,
      isRetryable: isBusy,
      around: (send, { ctx, properties, verb }) =>
        whenBalancerIdle(ctx, parent(properties), async () => {
          const reply = await send();
          // A create waits in `ready` instead, so that its id is stored first.
          if (verb !== 'create') await afterChange(ctx as ObjectContext, properties);
          return reply;
        }),
      ...api,
    },
    override: (rest) => ({
      async ready(ctx, properties) {
        await afterChange(ctx, properties);
        return rest.ready(ctx, properties);
      },
      async delete(ctx, properties) {
        try {
          await rest.delete(ctx, properties);
        } catch (error) {
          if (!(error instanceof BalancerInError && ctx.peer(error.balancerId)?.outgoing)) throw error;
          ctx.note(`left to be deleted with load balancer ${error.balancerId}, which is in ERROR`);
        }
      },
    }),
  });
}
