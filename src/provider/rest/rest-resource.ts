import type { JsonObject } from '../../runtime/json.ts';
import {
  type Attribute,
  type AttributeSchema,
  defineResource,
  type LeafDefinition,
  type LeafType,
} from '../resource-type.ts';
import type { Props, PropsOf } from '../schema-builders.ts';
import type { RestDeclaration, RestObject } from './declaration.ts';
import { RestLifecycle } from './lifecycle.ts';

export type { RestDeclaration, RestObject } from './declaration.ts';
export type { Body, Field, Fields } from './fields.ts';
export type { RestLifecycle } from './lifecycle.ts';
export {
  asId,
  byName,
  inDescription,
  inLabelledDescription,
  inLabelledTags,
  inMap,
  inMetadata,
  inTags,
  inText,
  type Marker,
  naturalKey,
} from './markers.ts';
export { recoveryByName } from './recovery-by-name.ts';

/** An attribute without `get` is the live object's field `from`, or else the field with the attribute's name. */
export type RestAttribute<P, Live> = AttributeSchema & Partial<Attribute<P, Live>> & { readonly from?: string };

type Handlers<S extends Props, Live> = Partial<Omit<LeafDefinition<S, Live>, 'properties' | 'attributes'>>;

export interface RestDefinition<S extends Props, Live extends object> extends Handlers<S, Live> {
  readonly type: string;
  readonly doc: string;
  readonly properties: S;
  readonly attributes?: Readonly<Record<string, RestAttribute<PropsOf<S>, Live>>>;
  readonly api: RestDeclaration<PropsOf<S>, Live>;
  /** Replaces handlers with ones that call the standard handlers. Other handlers can be given directly in the definition. */
  override?(rest: RestLifecycle<PropsOf<S>, Live>): Handlers<S, Live>;
}

/** Declares a type whose lifecycle is "POST, wait, PUT, DELETE". */
export function restResource<S extends Props, Live extends object = RestObject>(
  definition: RestDefinition<S, Live>,
): LeafType {
  const { api, attributes = {}, override, ...declared } = definition;
  const rest = new RestLifecycle(definition.properties, api);
  return defineResource<S, Live>({
    service: api.service,
    naturalKey: api.marker.naturalKey,
    attributes: Object.fromEntries(Object.entries(attributes).map(([name, each]) => [name, withGetter(name, each)])),
    recover: (ctx, properties) => rest.recover(ctx, properties),
    create: (ctx, properties) => rest.create(ctx, properties),
    ready: (ctx, properties) => rest.ready(ctx, properties),
    update: (ctx, change) => rest.update(ctx, change),
    delete: (ctx, properties) => rest.delete(ctx, properties),
    read: (ctx, properties) => rest.read(ctx, properties),
    observe: (live, properties, ctx) => rest.observe(live, properties, ctx),
    unhealthy: (live) => rest.unhealthy(live),
    relabel: api.marker.relabel && ((ctx, properties, label) => rest.relabel(ctx, properties, label)),
    readLabel: api.marker.relabel && ((ctx, properties) => rest.readLabel(ctx, properties)),
    ...declared,
    ...override?.(rest),
  });
}

function withGetter<P, Live>(name: string, { from = name, ...attribute }: RestAttribute<P, Live>): Attribute<P, Live> {
  return { get: async ({ read }) => ((await read()) as JsonObject)[from], ...attribute };
}
