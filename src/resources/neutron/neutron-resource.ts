import type { Context, ObjectContext } from '../../provider/context.ts';
import type { Change, LeafType } from '../../provider/resource-type.ts';
import {
  inLabelledDescription,
  type Marker,
  type RestDeclaration,
  type RestDefinition,
  type RestObject,
  restResource,
} from '../../provider/rest/rest-resource.ts';
import type { Props, PropsOf } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { isInUse, isRace, withBlockersNamed } from './errors.ts';
import {
  removalRefusal,
  specsOf,
  withChangedSpecs,
  withObservedSpecs,
  withUncoveredProperties,
} from './value-specs.ts';

interface NeutronDeclaration<P, Live> extends Omit<RestDeclaration<P, Live>, 'service' | 'marker'> {
  readonly key: string;
  /** Where the marker is stored. By default, in the description. */
  readonly marker?: Marker;

  /** The object's tags, if they do not come from the property `tags`. */
  tags?(properties: P): readonly string[];
  /** Describes the objects that prevent deleting this object, for the error message. */
  blockers?(ctx: ObjectContext, properties: P): Promise<string[]>;
}

type NeutronDefinition<S extends Props, Live extends object> = Omit<RestDefinition<S, Live>, 'api'> & {
  readonly api: NeutronDeclaration<PropsOf<S>, Live>;
};

export const BUILT = { ready: ['ACTIVE', 'DOWN', 'N/A'], failed: ['ERROR', 'DEGRADED'] };

/** The shared lifecycle with Neutron's conventions: tags, `value_specs`, and what "in use" means. */
export function neutronResource<S extends Props, Live extends object = RestObject>(
  definition: NeutronDefinition<S, Live>,
): LeafType {
  type P = PropsOf<S>;
  const { blockers, ...api } = definition.api;
  const hasSpecs = 'value_specs' in definition.properties;
  const pathOf = async (ctx: Context, properties: P): Promise<string> =>
    `${typeof api.path === 'string' ? api.path : await api.path(properties, ctx)}/${(ctx as ObjectContext).id}`;

  const body: RestDeclaration<P, Live>['body'] = async ({ tags: _tags, ...mapped }, call) => {
    const { ctx, properties } = call;
    const change = call.change as Change<JsonObject> | undefined;
    const own = (await api.body?.(mapped, call)) ?? mapped;
    const specs = specsOf(properties as JsonObject);
    if (!change) return { ...own, ...specs };
    if (change.attempted.length === 0 && !change.changed.has('value_specs') && Object.keys(specs).length === 0)
      return own;
    const reply = await ctx.cloud.service('neutron').get<JsonObject>(await pathOf(ctx, properties));
    return withChangedSpecs(ctx, own, reply[api.key] as JsonObject, change);
  };

  const finish: RestDeclaration<P, Live>['finish'] = async (settled, call) => {
    const { ctx, properties, change } = call;
    const tags = [...new Set(api.tags?.(properties) ?? (properties as { tags?: string[] }).tags)];
    let live = settled;
    if (change ? change.changed.has('tags') : tags.length > 0) {
      await ctx.cloud.service('neutron').put(`${await pathOf(ctx, properties)}/tags`, { tags });
      live = { ...settled, tags };
    }
    return (await api.finish?.(live, call)) ?? live;
  };

  const type = restResource<S, Live>({
    ...definition,
    api: {
      service: 'neutron',
      marker: inLabelledDescription(),
      isRetryable: (error, verb) => (verb === 'delete' ? isInUse(error) : isRace(error)),
      ...api,
      fields: { ...api.fields, value_specs: false } as RestDeclaration<P, Live>['fields'],
      around(send, call) {
        if (call.verb === 'delete' && blockers)
          return withBlockersNamed(send, () => blockers(call.ctx as ObjectContext, call.properties));
        return api.around?.(send, call) ?? send();
      },
      body,
      finish,
    },
  });
  const observe: LeafType['observe'] = async (live, properties, ctx) =>
    withObservedSpecs((await type.observe?.(live, properties, ctx)) as JsonObject, live as JsonObject, properties);
  const assess: LeafType['assess'] = (change) => {
    const refuse = removalRefusal(type.properties, change as Parameters<typeof removalRefusal>[1]);
    const isReplaced = [...change.changed].some((name) => !type.properties[name]?.updatable);
    return { ...(!isReplaced && { refuse }), ...type.assess?.(change) };
  };
  const update: LeafType['update'] = async (ctx, change) =>
    type.update?.(ctx, withUncoveredProperties(type.properties, change));
  return hasSpecs ? { ...type, observe, assess, update } : type;
}
