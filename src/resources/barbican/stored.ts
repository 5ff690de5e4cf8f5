import { type BarbicanCollection, barbicanPath, idInReference } from '../../openstack/barbican.ts';
import { hasStatus, LookupError } from '../../openstack/errors.ts';
import { looksLikeId } from '../../openstack/find.ts';
import { type Context, ResourceFailure } from '../../provider/context.ts';
import type { Awaitable, LeafType, Lookup } from '../../provider/resource-type.ts';
import { isMarker } from '../../provider/rest/markers.ts';
import {
  type Marker,
  type RestDeclaration,
  type RestDefinition,
  type RestObject,
  restResource,
} from '../../provider/rest/rest-resource.ts';
import type { Props, PropsOf } from '../../provider/schema-builders.ts';

type Noun = 'secret' | 'container' | 'order';

type SharedApi = Omit<RestDeclaration<object, RestObject>, 'marker' | 'body' | 'finish' | 'fields'>;

/** What secrets, containers and orders share. */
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
  hide: (live) => (isMarker(live.name) ? { name: null } : {}),
  query: (marker) => ({ name: marker }),
  carries: (live, marker) => live.name === marker,
};

const NAMESAKES = 'namesakes';

/** This user's objects of this name, less those that the stack has on record. */
async function namesakes(ctx: Context, noun: Noun, name: string): Promise<Map<string, RestObject>> {
  const collection: BarbicanCollection = `${noun}s`;
  const { userId } = await ctx.cloud.identity();
  const query = { name, limit: 100 };
  const listed = await ctx.cloud.service('barbican').list<RestObject>(`/${collection}`, collection, { query });
  const mine = listed.filter((live) => live.name === name && live.creator_id === userId);
  const entries = mine.map((live) => [live[`${noun}_ref`] as string, live] as const);
  return new Map(entries.filter(([reference]) => !ctx.peer(reference)));
}

type StoredDefinition<S extends Props> = Omit<RestDefinition<S, RestObject>, 'api' | 'override'> & {
  readonly api: Pick<RestDeclaration<PropsOf<S>, RestObject>, 'fields' | 'body'>;
  /** Whether this object holds what the properties say. */
  hasContent(live: RestObject, properties: PropsOf<S>, ctx: Context): Awaitable<boolean>;
};

/**
 * Declares a secret or a container. Their one free field is a name that cannot be changed, so the marker travels only
 * in those without a name. Otherwise the namesakes are noted before the request, and ours is the one
 * newcomer with our content.
 */
export function storedResource<S extends Props>(
  noun: Noun,
  { hasContent, ...definition }: StoredDefinition<S>,
): LeafType {
  const nameOf = (properties: PropsOf<S>): string | undefined => (properties as { name?: string }).name;
  return restResource<S>({
    ...definition,
    api: { ...barbicanApi(noun), marker: asMissingName, ...definition.api },
    override: (rest) => ({
      async create(ctx, properties) {
        const name = nameOf(properties);
        if (name) await ctx.memo.once(NAMESAKES, async () => [...(await namesakes(ctx, noun, name)).keys()]);
        return rest.create(ctx, properties);
      },
      async ready(ctx, properties) {
        // From here on, a newcomer is somebody else's.
        if (ctx.memo.get(NAMESAKES)) await ctx.memo.set(NAMESAKES, undefined);
        return rest.ready(ctx, properties);
      },
      async recover(ctx, properties) {
        const [name, earlier] = [nameOf(properties), ctx.memo.get<string[]>(NAMESAKES)];
        if (!name) return rest.recover(ctx, properties);
        if (!earlier) return [];
        const newcomers: string[] = [];
        for (const [reference, live] of await namesakes(ctx, noun, name))
          if (!earlier.includes(reference) && (await hasContent(live, properties, ctx))) newcomers.push(reference);
        if (newcomers.length <= 1) return newcomers;
        throw new ResourceFailure(
          `a request for the ${noun} "${name}" went unanswered, and several like it have appeared since; delete ` +
            `those that are not in use: ${newcomers.join(', ')}`,
        );
      },
    }),
  });
}
