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
  hide: (live) => (isMarker(live.name) ? { name: null } : {}),
  query: (marker) => ({ name: marker }),
  carries: (live, marker) => live.name === marker,
};

const NAMESAKES = 'namesakes';

/** The caller's objects with this name, except those that belong to a resource of the stack. */
async function sameNamed(ctx: Context, noun: Noun, name: string): Promise<Map<string, RestObject>> {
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
 * Declares a secret or a container. Their only free field is the name, which cannot be changed, so only unnamed ones
 * carry a marker. For a named one, the objects with that name are recorded before the request, and recovery takes the
 * one new object that has the wanted content.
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
        if (name) await ctx.memo.once(NAMESAKES, async () => [...(await sameNamed(ctx, noun, name)).keys()]);
        return rest.create(ctx, properties);
      },
      async ready(ctx, properties) {
        // The id is stored, so any later object with this name belongs to somebody else.
        if (ctx.memo.get(NAMESAKES)) await ctx.memo.set(NAMESAKES, undefined);
        return rest.ready(ctx, properties);
      },
      async recover(ctx, properties) {
        const [name, earlier] = [nameOf(properties), ctx.memo.get<string[]>(NAMESAKES)];
        if (!name) return rest.recover(ctx, properties);
        if (!earlier) return [];
        const candidates: string[] = [];
        for (const [reference, live] of await sameNamed(ctx, noun, name))
          if (!earlier.includes(reference) && (await hasContent(live, properties, ctx))) candidates.push(reference);
        if (candidates.length <= 1) return candidates;
        throw new ResourceFailure(
          `a request for the ${noun} "${name}" went unanswered, and several like it have appeared since; delete ` +
            `those that are not in use: ${candidates.join(', ')}`,
        );
      },
    }),
  });
}
