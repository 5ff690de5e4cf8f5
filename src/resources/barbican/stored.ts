import { type BarbicanCollection, barbicanPath, idInReference } from '../../openstack/barbican.ts';
import { hasStatus, LookupError } from '../../openstack/errors.ts';
import { looksLikeId } from '../../openstack/find.ts';
import type { Context } from '../../provider/context.ts';
import { isOwnText } from '../../provider/labels.ts';
import type { Awaitable, LeafType, Lookup } from '../../provider/resource-type.ts';
import {
  type Marker,
  type RestDeclaration,
  type RestDefinition,
  type RestObject,
  recoveryByName,
  restResource,
} from '../../provider/rest/rest-resource.ts';
import type { Props, PropsOf } from '../../provider/schema-builders.ts';

type Noun = 'secret' | 'container' | 'order';

type SharedApi = Omit<RestDeclaration<object, RestObject>, 'marker' | 'body' | 'finish' | 'fields'>;

/** The REST conventions of secrets, containers and orders. */
export const barbicanApi = (noun: Noun): SharedApi => ({
  service: 'barbican',
  path: `/${noun}s`,
  noun,
  idField: `${noun}_ref`,
  idInPath: idInReference,
  generatesName: false,
  deletesAtOnce: true,
  status: { ready: ['ACTIVE'], failed: ['ERROR'], reason: (live) => live.error_reason as string | undefined },
});

export const referenceLookup =
  (noun: Noun): Lookup =>
  async (cloud, reference) => {
    const missing = new LookupError('missing', `there is no Barbican ${noun} with the reference "${reference}"`);
    if (!looksLikeId(idInReference(reference))) throw missing;
    try {
      const live = await cloud.service('barbican').get<RestObject>(barbicanPath(`${noun}s`, reference));
      return live[`${noun}_ref`] as string;
    } catch (error) {
      throw hasStatus(error, 403, 404) ? missing : error;
    }
  };

const asMissingName: Marker = {
  mark: (body, marker) => ({ name: body.name || marker }),
  hide: (live) => (isOwnText(live.name) ? { name: null } : {}),
  query: (marker) => ({ name: marker }),
  carries: (live, marker) => live.name === marker,
};

/** The references of the caller's objects with this name. */
async function sameNamed(ctx: Context, noun: Noun, name: string | undefined): Promise<string[]> {
  const collection: BarbicanCollection = `${noun}s`;
  const { userId } = await ctx.cloud.identity();
  const query = { name, limit: 100 };
  const listed = await ctx.cloud.service('barbican').list<RestObject>(`/${collection}`, collection, { query });
  return listed.flatMap((live) =>
    live.name === name && live.creator_id === userId ? [live[`${noun}_ref`] as string] : [],
  );
}

type StoredDefinition<S extends Props> = Omit<RestDefinition<S, RestObject>, 'api' | 'override'> & {
  readonly api: Pick<RestDeclaration<PropsOf<S>, RestObject>, 'fields' | 'body'>;
  /** Whether this object holds what the properties say. */
  hasContent(live: RestObject, properties: PropsOf<S>, ctx: Context): Awaitable<boolean>;
};

/** Declares a secret or a container. Their only free field is the name, which cannot be changed, so only unnamed ones carry a marker. */
export function storedResource<S extends Props>(
  noun: Noun,
  { hasContent, ...definition }: StoredDefinition<S>,
): LeafType {
  return restResource<S>({
    ...definition,
    api: { ...barbicanApi(noun), marker: asMissingName, ...definition.api },
    override: (rest) =>
      recoveryByName(rest, {
        find: (ctx, properties) => sameNamed(ctx, noun, (properties as { name?: string }).name),
        async matches(ctx, properties, reference) {
          const live = await ctx.cloud.service('barbican').get<RestObject>(barbicanPath(`${noun}s`, reference));
          return hasContent(live, properties, ctx);
        },
      }),
  });
}
