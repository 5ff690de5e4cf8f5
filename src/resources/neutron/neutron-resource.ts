import { isDeepStrictEqual } from 'node:util';
import type { Context, ObjectContext } from '../../provider/context.ts';
import type { Change, LeafType } from '../../provider/resource-type.ts';
import {
  type Body,
  inLabelledDescription,
  type Marker,
  type RestDeclaration,
  type RestDefinition,
  type RestObject,
  restResource,
} from '../../provider/rest/rest-resource.ts';
import type { Props, PropsOf } from '../../provider/schema-builders.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { isInUse, isRace, withBlockersNamed } from './errors.ts';
import { respelled } from './fields.ts';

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

const specsOf = ({ value_specs: specs }: JsonObject): JsonObject => (isJsonObject(specs) ? specs : {});

const isSame = (wanted: Json | undefined, seen: Json | undefined): boolean =>
  typeof seen === 'object'
    ? isDeepStrictEqual(wanted, seen)
    : String(wanted).toLowerCase() === String(seen).toLowerCase();

/** Neutron refuses a field that is read-only or an administrator's even when its value stays the same. */
function withoutNoOps(body: Body, live: JsonObject, { before }: Change<JsonObject>): Body {
  const known = { ...specsOf(before), ...live };
  const isNoOp = (field: string, value: Json | undefined): boolean =>
    typeof known[field] === 'string' ? value === known[field] : field in known && isSame(value, known[field]);
  return Object.fromEntries(Object.entries(body).filter(([field, value]) => !isNoOp(field, value)));
}

/** Adds the live `value_specs` to the observed properties. An entry overrides the property of the same name. */
function withObservedSpecs(observed: JsonObject, live: JsonObject, properties: JsonObject): JsonObject {
  const specs = specsOf(properties);
  const seen = Object.entries(specs).map(([field, wanted]) => {
    const comparable = field in live && typeof wanted !== 'object';
    return [field, comparable && !isSame(wanted, respelled(live[field], wanted) as Json) ? live[field] : wanted];
  });
  const others = Object.entries(observed).filter(([name]) => !Object.hasOwn(specs, name));
  return { ...Object.fromEntries(others), value_specs: Object.fromEntries(seen) };
}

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
    const specs = !change || change.changed.has('value_specs') ? specsOf(properties as JsonObject) : {};
    const own = { ...((await api.body?.(mapped, call)) ?? mapped), ...specs };
    if (!change) return own;
    const read = async (): Promise<JsonObject> =>
      (await ctx.cloud.service('neutron').get<JsonObject>(await pathOf(ctx, properties)))[api.key] as JsonObject;

    const mayRepeat = change.attempted.length > 0 || change.changed.has('value_specs');
    return mayRepeat ? withoutNoOps(own, await read(), change) : own;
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
  return hasSpecs ? { ...type, observe } : type;
}
